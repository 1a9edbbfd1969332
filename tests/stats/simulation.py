"""Runs the real gate on made-up runs. `python -m tests.stats.simulation` prints the figures."""

import functools
import random

from pytest_ifevalcode.stats.gate import GateRules, decide
from tests.runs.support import BOTH, record, run_of, scores

ACCURACY = 0.35
FLIPS = 0.10


@functools.cache
def _record(sample, check, passed):
    return record(sample, "P" if passed else "F", check, case_checks=BOTH)


@functools.cache
def _headline_scores(correct, followed):
    records = [_record(0, "correctness", correct), _record(0, "instruction", followed)]
    return [score for score in scores(records) if not score.metric.startswith("python_")]


def _scorer(records):
    """The default scores, worked out once for each of the four outcomes."""
    return _headline_scores(records[0].verdict.passed, records[1].verdict.passed)


def red_share(samples: int, drop: float, trials: int) -> float:
    """How often the gate fails. Both checks are noisy, and only correctness really drops."""
    rng = random.Random(f"{samples} {drop}")
    red = 0
    for _ in range(trials):
        before, after = [], []
        for sample in range(samples):
            for check in BOTH:
                old = rng.random() < ACCURACY
                # As many verdicts break as are fixed, so noise leaves the accuracy where it was.
                new = old != (rng.random() < FLIPS / 2 / (ACCURACY if old else 1 - ACCURACY))
                if check == "correctness" and rng.random() < drop / ACCURACY:
                    new = False
                before.append(_record(sample, check, old))
                after.append(_record(sample, check, new))
        red += not decide(run_of(after), _scorer, GateRules(), run_of(before)).holds
    return red / trials


if __name__ == "__main__":
    for samples in (100, 200, 810):
        alarms, caught = (red_share(samples, drop, 1000) for drop in (0, 0.05))
        print(f"{samples} samples: {alarms:.1%} false alarms, {caught:.1%} of 5-point drops caught")
