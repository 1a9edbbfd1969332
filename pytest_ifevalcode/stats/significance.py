"""An exact one-sided test, stratified by sample: how often would noise alone do as badly?

If nothing changed, a sample's draws could have fallen to either run. With one draw of pass or fail
in each run this is McNemar's test, with one of any other score a test of flipped signs, and with
one sample Fisher's.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from fractions import Fraction
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Draws = tuple[Sequence[float], Sequence[float]]
"""One sample's scores before and after. More is better."""
# Dropping the far tails is what keeps thousands of samples quick.
_NEGLIGIBLE = 1e-18
_GRID = 40_000


class Pool(NamedTuple):
    """A sample's draws as whole numbers from 0. The last `taken` are the new run's."""

    values: tuple[int, ...]
    taken: int


class _Chances(NamedTuple):
    """Of each whole number from `lowest` on."""

    lowest: int
    each: NDArray[np.float64]


class Deals:
    """All the ways to deal each sample's draws to the two runs, by the new run's sum."""

    def __init__(self, samples: Mapping[str, Draws]) -> None:
        self._mixed = {
            name: pair for name, pair in samples.items() if len({*pair[0], *pair[1]}) > 1
        }
        weighted = {name: _weighted(*pair) for name, pair in self._mixed.items()}
        sizes = _whole_numbers([value for pool in weighted.values() for value in pool])
        self.pools = {
            name: Pool(tuple(sizes[value] for value in pool), len(samples[name][1]))
            for name, pool in weighted.items()
        }
        """Only the samples whose draws differ, as the others add the same to every deal."""
        self._observed = sum(sum(values[-taken:]) for values, taken in self.pools.values())

    @property
    def as_dealt(self) -> float:
        """The chance of so low a sum as the new run got."""
        return float(self.at_most(np.array(self._observed)))

    @functools.cached_property
    def p_value(self) -> float:
        if all(len(before) == len(after) for before, after in self._mixed.values()):
            return self.as_dealt
        # Deals take the noise from both runs together. If the samples changed and the mean did
        # not, that understates it when the run with fewer draws is the noisier.
        if all(min(map(len, pair)) == 1 for pair in self._mixed.values()):
            return max(self.as_dealt, self._of_means.p_value)
        expected = math.fsum(sum(pool) * taken / len(pool) for pool, taken in self.pools.values())
        shrunk = self._observed + (expected - self._observed) * (1 - 1 / self._excess)
        return float(self.at_most(np.array(math.ceil(shrunk - 1e-6))))

    def at_most(self, sums: NDArray[np.int64]) -> NDArray[np.float64]:
        """The chance of each sum, or of a lower one."""
        lowest, below = self._cumulative
        chances: NDArray[np.float64] = below[np.clip(sums - lowest + 1, 0, len(below) - 1)]
        return chances

    @property
    def least_p_value(self) -> float:
        """That of the worst deal."""
        return float(self._cumulative.each[1])

    @functools.cached_property
    def _cumulative(self) -> _Chances:
        kinds = Counter((tuple(sorted(values)), taken) for values, taken in self.pools.values())
        total = _Chances(0, np.ones(1))
        for (values, taken), count in sorted(kinds.items()):
            total = _add(total, _times(_hand(values, taken), count))
        return _Chances(total.lowest, np.minimum(np.cumsum([0, *total.each]), 1))

    @property
    def _of_means(self) -> Deals:
        """A single draw tells nothing of its own noise, so each sample counts once."""
        pairs = self._mixed.items()
        return Deals(
            {name: ([round(fmean(old), 12)], [round(fmean(new), 12)]) for name, (old, new) in pairs}
        )

    @property
    def _excess(self) -> float:
        """How much more widely than the deals the result may scatter while the mean stays put.

        Each run's noise is counted on its own, as dealing counts it for equal numbers of draws.
        """
        dealt = apart = 0.0
        for before, after in self._mixed.values():
            n, m = len(before), len(after)
            dealt += squares([*before, *after]) / (n + m - 1) * (1 / n + 1 / m)
            apart += (sum(after) / m - sum(before) / n) ** 2 / (2 * min(n, m) - 1)
            apart += sum(
                2 * squares(run) / (len(run) * (2 * len(run) - 1)) for run in (before, after)
            )
        return math.sqrt(max(1, apart / dealt))


def squares(values: Sequence[float]) -> float:
    """The sum of squares about the mean."""
    mean = sum(values) / len(values)
    return sum((value - mean) ** 2 for value in values)


def mcnemar(broke: int, fixed: int) -> float:
    """The chance of so few fixes if each changed sample were a coin toss."""
    tosses = broke + fixed
    ways = itertools.accumulate(range(fixed), lambda n, k: n * (tosses - k) // (k + 1), initial=1)
    return sum(ways) / (1 << tosses)


@functools.cache
def fisher(before: tuple[int, int], after: tuple[int, int]) -> float:
    """The chance of so few passes after, given (passes, draws) for one check in each run."""
    old, new = ([1] * passes + [0] * (draws - passes) for passes, draws in (before, after))
    return Deals({"": (old, new)}).as_dealt


def _weighted(before: Sequence[float], after: Sequence[float]) -> list[float]:
    """So that the sum after moves as the difference of the two means does."""
    least, weight = min(*before, *after), 1 / len(before) + 1 / len(after)
    return [(value - least) * weight for value in (*before, *after)]


def _whole_numbers(values: Sequence[float]) -> dict[float, int]:
    """A whole number for each value, in proportion; rounded if that would take too fine a grid.

    Rounding does not look at which run a value favours, so the test stays exact.
    """
    finest = max(12, _GRID // max(len(values), 1))
    largest = max(values, default=1)
    steps = 1
    for value in set(values):
        steps = math.lcm(steps, Fraction(value / largest).limit_denominator(10**5).denominator)
        if steps > finest:
            steps = finest
            break
    return {value: round(value / largest * steps) for value in set(values)}


@functools.lru_cache(maxsize=1024)
def _hand(pool: Sequence[int], taken: int) -> _Chances:
    """The chance of each sum of `taken` values from the sorted pool."""
    width = sum(pool[-taken:]) + 1
    ways = np.zeros((taken + 1, width))
    ways[0, 0] = 1
    for value in pool:
        ways[1:, value:] += ways[:-1, : width - value].copy()
    return _trimmed(0, ways[taken] / ways[taken].sum())


def _times(term: _Chances, count: int) -> _Chances:
    if count == 1:
        return term
    half = _times(term, count // 2)
    return functools.reduce(_add, [half, half, *[term] * (count % 2)])


def _add(first: _Chances, second: _Chances) -> _Chances:
    return _trimmed(first.lowest + second.lowest, np.convolve(first.each, second.each))


def _trimmed(lowest: int, each: NDArray[np.float64]) -> _Chances:
    likely = np.flatnonzero(each > _NEGLIGIBLE)
    return _Chances(lowest + int(likely[0]), each[likely[0] : likely[-1] + 1])
