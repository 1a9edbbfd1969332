"""Tests whether a few samples broke outright, which a whole suite's noise would hide.

A sample is a candidate if its first draw did worse than the baseline's first. Only the later draws
of both runs are evidence, or the luck that chose the sample would count twice. They are set against
the noisiest samples that there could be, so the test holds whichever candidates were drawn again.
"""

from __future__ import annotations

import functools
import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING

from ..core.scores import Record
from ..runs.run import Run
from .arrays import np
from .metrics import Scorer

if TYPE_CHECKING:
    from numpy.typing import NDArray

TrialScores = Mapping[str, float]
"""The gated scores of one sample in one epoch. More is better."""
PLAIN_MOVE = 0.75
"""A sample counts as broken or fixed if its share of good draws moved this far."""
_STEPS = 20  # a loss is counted in twentieths, so that its chances can be convolved


def trials_of(run: Run, scorer: Scorer, gated: Collection[str]) -> dict[str, list[TrialScores]]:
    """List each sample's trials in the order of their epochs."""
    grouped: dict[tuple[str, int], list[Record]] = {}
    for record in run.records:
        grouped[record.sample, record.epoch] = []
    for record in run.decided:
        grouped[record.sample, record.epoch].append(record)
    trials: dict[str, list[TrialScores]] = defaultdict(list)
    for (sample, _), records in sorted(grouped.items()):
        trial: dict[str, float] = defaultdict(float)
        scores = scorer(records) if records else ()
        for score in scores:
            if score.metric in gated and score.possible:
                sign = 1 if score.higher_is_better else -1
                trial[score.metric] += sign * score.earned / score.possible
        trials[sample].append(dict(trial))
    return trials


def lost_scores(before: TrialScores, after: TrialScores) -> TrialScores:
    """The scores that fell, each with the value that it had."""
    return {name: value for name, value in before.items() if after.get(name, value) < value}


def later_loss(before: Sequence[TrialScores], after: Sequence[TrialScores]) -> float:
    """How much less often the later draws reach the scores that the first draw lost."""
    lost = lost_scores(before[0], after[0])
    return _share_reaching(before[1:], lost) - _share_reaching(after[1:], lost)


def _share_reaching(trials: Sequence[TrialScores], scores: TrialScores) -> float:
    return sum(not lost_scores(scores, trial) for trial in trials) / len(trials)


def p_value(losses: Sequence[float], candidates: int, draws: tuple[int, int]) -> float:
    """The most that the chance of such losses could be, if no candidate had changed.

    `draws` are the numbers of later draws in the baseline and in the run.
    """
    observed = sum(_steps(loss) for loss in losses)
    chances: NDArray[np.float64] = np.ones(1)
    for _ in range(candidates):
        chances = np.convolve(chances, _worst_chances(*draws))[: observed + 1]
    return max(0.0, 1 - float(chances[:observed].sum()))


def _steps(loss: float) -> int:
    return round(loss * _STEPS) if loss >= PLAIN_MOVE else 0


@functools.cache
def _worst_chances(before: int, after: int) -> NDArray[np.float64]:
    """The chance of each loss, such that no pass rate gives large losses more often."""
    rates = np.linspace(0, 1, 201)
    at_least = np.zeros((_STEPS + 2, len(rates)))
    for old in range(before + 1):
        for new in range(after + 1):
            chance = _binomial(before, old, rates) * _binomial(after, new, rates)
            at_least[: _steps(old / before - new / after) + 1] += chance
    tails = np.asarray(at_least.max(axis=1), dtype=np.float64)
    return tails[:-1] - tails[1:]


def _binomial(draws: int, passes: int, rates: NDArray[np.float64]) -> NDArray[np.float64]:
    one_order: NDArray[np.float64] = rates**passes * (1 - rates) ** (draws - passes)
    chances: NDArray[np.float64] = math.comb(draws, passes) * one_order
    return chances
