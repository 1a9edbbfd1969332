"""Runs the real gate on made-up runs. `python -m tests.stats.simulation` prints the figures."""

import functools
import random

from pytest_ifevalcode.benchmarks.ifevalcode import IFEvalCode
from pytest_ifevalcode.config.settings import GateSettings
from pytest_ifevalcode.core.checks import Origin
from pytest_ifevalcode.samples.scoring import scorer
from pytest_ifevalcode.stats.gate import decide
from tests.runs.support import BOTH, record, run_of

ACCURACY = 0.35
FLIPS = 0.10

GOOD, BAD, FLAKY = 0.97, 0.03, 0.5
SUITE = [GOOD] * 21 + [BAD] * 4 + [FLAKY] * 5
THREE_BREAK = [BAD] * 3 + SUITE[3:]
# The samples change, and the mean stays where it was.
THREE_SWAP = [BAD] * 3 + SUITE[3:21] + [GOOD] * 3 + SUITE[24:]
LEVELLED = [sum(SUITE) / len(SUITE)] * len(SUITE)
FOLLOWED = [GOOD] * len(SUITE)


@functools.cache
def _record(sample, epoch, check, passed):
    """The instruction is a rule of the team's, so that there are five headline metrics."""
    rule = {"rule": "rule", "origin": Origin.SAMPLE} if check == "instruction" else {}
    counts = {"case_checks": BOTH, "case_rules": {Origin.SAMPLE: 1}}
    return record(sample, "P" if passed else "F", check, epoch=epoch, **rule, **counts)


@functools.cache
def _headline_scores(correct, followed):
    records = [_record(0, 1, "correctness", correct), _record(0, 1, "instruction", followed)]
    return [score for score in scorer(IFEvalCode())(records) if score.label.headline]


def _scorer(records):
    """The default scores, worked out once for each of the four outcomes."""
    return _headline_scores(records[0].verdict.passed, records[1].verdict.passed)


def _is_red(before, after):
    return not decide(run_of(after), _scorer, GateSettings(), run_of(before)).holds


def red_share(samples: int, drop: float, trials: int) -> float:
    """With one epoch. Both checks are noisy, and only correctness really drops."""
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
                before.append(_record(sample, 1, check, old))
                after.append(_record(sample, 1, check, new))
        red += _is_red(before, after)
    return red / trials


def draw(rng, rates, epochs, followed=FOLLOWED):
    """`rates` are each sample's chances to be correct."""
    return [
        _record(sample, epoch, check, rng.random() < chance)
        for sample, chances in enumerate(zip(rates, followed, strict=True))
        for epoch in range(1, epochs + 1)
        for check, chance in zip(BOTH, chances, strict=True)
    ]


def small_red_share(rates, epochs, trials, followed=FOLLOWED) -> float:
    """From `SUITE` to `rates`. `epochs` are the baseline's and the run's."""
    rng = random.Random(f"{rates} {epochs}")
    runs = (
        (draw(rng, SUITE, epochs[0], followed), draw(rng, rates, epochs[1], followed))
        for _ in range(trials)
    )
    return sum(_is_red(*pair) for pair in runs) / trials


if __name__ == "__main__":
    for samples in (100, 200, 810):
        # With 1,000 trials, chance alone moves a rate of 4% by a point.
        alarms, caught = red_share(samples, 0, 5000), red_share(samples, 0.05, 1000)
        print(f"{samples} samples: {alarms:.1%} false alarms, {caught:.1%} of 5-point drops caught")
    for epochs in ((1, 1), (3, 3), (5, 5), (1, 5), (5, 2), (10, 2)):
        shares = (
            f"{small_red_share(rates, epochs, 500):.1%}"
            for rates in (SUITE, THREE_SWAP, LEVELLED, THREE_BREAK)
        )
        print(f"30 samples, epochs {epochs}: no change, swapped, levelled, 3 break:", *shares)
