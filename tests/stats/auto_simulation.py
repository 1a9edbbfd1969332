"""Runs the real gate with `--ifevalcode-epochs=auto` on the made-up suite of `simulation.py`.

`python -m tests.stats.auto_simulation [TRIALS [CASE...]]` prints the figures.
"""

import random
import sys
from dataclasses import dataclass
from statistics import fmean

from pytest_ifevalcode.config.settings import GateSettings
from pytest_ifevalcode.stats.gate import decide
from pytest_ifevalcode.stats.metrics import measure
from pytest_ifevalcode.stats.sequential import MOST_DRAWS
from tests.runs.support import run_of

from .simulation import FLAKY, GOOD, LEVELLED, SUITE, THREE_BREAK, THREE_SWAP, _scorer, draw

NOISY = [GOOD] * 15 + [FLAKY] * 15
# The score loses 15 points, all of them in the 21 good samples.
SPREAD_DROP = [GOOD - 0.15 * len(SUITE) / 21] * 21 + SUITE[21:]
CASES = {
    "no change": (SUITE, SUITE),
    "swapped": (SUITE, THREE_SWAP),
    "levelled": (SUITE, LEVELLED),
    "noisy": (NOISY, NOISY),
    "three break": (SUITE, THREE_BREAK),
    "spread drop": (SUITE, SPREAD_DROP),
}
AGAINST = None
"""In place of a baseline's epochs: it is drawn along with the run."""


@dataclass
class Figures:
    red: float
    draws: float
    bias: float
    """How far the mean score lies from the true one, where 0.01 is a point."""


def every_draw(rng, old_rates, new_rates, stored):
    """Make a baseline, and a run with all that the gate could ask for. It reads only its pick.

    `stored` is the number of the baseline's epochs, or `AGAINST`.
    """
    before = draw(rng, old_rates, stored or MOST_DRAWS)
    after = draw(rng, new_rates, MOST_DRAWS)
    if stored:
        return run_of(before), run_of(after, epochs=1, auto="run")
    return run_of(before, epochs=1, auto="both"), run_of(after, epochs=1, auto="both")


def simulate(old_rates, new_rates, stored, trials, **options) -> Figures:
    rng = random.Random(f"{old_rates} {new_rates} {stored}")
    red, draws, scores = [], [], []
    for _ in range(trials):
        baseline, run = every_draw(rng, old_rates, new_rates, stored)
        decision = decide(run, _scorer, GateSettings(**options), baseline)
        red.append(not decision.holds)
        draws.append(sum(decision.sequential.used.values()))
        scores.append(measure(run, _scorer)["correctness"].value)
    return Figures(fmean(red), fmean(draws), fmean(scores) - fmean(new_rates))


if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 1000
    for title, stored in (("a baseline of 5 epochs", 5), ("--ifevalcode-against", AGAINST)):
        for name in sys.argv[2:] or CASES:
            figures = simulate(*CASES[name], stored, trials)
            print(
                f"{title}, {name}: {figures.red:.1%} red, {figures.draws:.0f} draws, "
                f"score off by {100 * figures.bias:+.1f}",
                flush=True,
            )
