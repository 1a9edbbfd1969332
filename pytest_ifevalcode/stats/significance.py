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
from typing import TYPE_CHECKING, NamedTuple

from .arrays import np

if TYPE_CHECKING:
    from numpy.typing import NDArray

PairedScores = tuple[Sequence[float], Sequence[float]]
"""One sample's scores before and after. More is better."""
# Dropping the far tails is what keeps thousands of samples quick.
_NEGLIGIBLE = 1e-18
# About how many steps all the scores together may be rounded to.
_GRID = 40_000


class PooledDraws(NamedTuple):
    """A sample's draws as whole numbers from 0. The last `new_draws` of them are the new run's."""

    values: tuple[int, ...]
    new_draws: int


class _Distribution(NamedTuple):
    """The chance of each whole number from `lowest` on."""

    lowest: int
    chances: NDArray[np.float64]


class PermutationTest:
    """Sets the new run's sum against every way to split each sample's draws between the runs."""

    def __init__(self, samples: Mapping[str, PairedScores]) -> None:
        # A sample whose draws are all alike adds the same to every permutation, and is left out.
        self._mixed: dict[str, PairedScores] = {}
        weighted = {}
        for name, (before, after) in samples.items():
            if len({*before, *after}) > 1:
                self._mixed[name] = (before, after)
                weighted[name] = _weighted_draws(before, after)
        whole = _whole_numbers(list(itertools.chain.from_iterable(weighted.values())))
        self.pools: dict[str, PooledDraws] = {}
        for name, (_, after) in self._mixed.items():
            values = tuple(whole[value] for value in weighted[name])
            self.pools[name] = PooledDraws(values, new_draws=len(after))
        self._observed = sum(sum(values[-new_draws:]) for values, new_draws in self.pools.values())

    @property
    def raw_p_value(self) -> float:
        """The chance of a sum as low as the new run's, with no allowance for unequal draws."""
        return float(self.at_most(np.array(self._observed)))

    @functools.cached_property
    def p_value(self) -> float:
        if all(len(before) == len(after) for before, after in self._mixed.values()):
            return self.raw_p_value
        # Permutations take the noise from both runs together. If the samples changed and the mean
        # did not, that understates it when the run with fewer draws is the noisier.
        if all(len(before) == 1 or len(after) == 1 for before, after in self._mixed.values()):
            return max(self.raw_p_value, self._test_of_means().p_value)
        expected = math.fsum(
            sum(pool) * new_draws / len(pool) for pool, new_draws in self.pools.values()
        )
        shrunk = self._observed + (expected - self._observed) * (1 - 1 / self._excess_spread())
        return float(self.at_most(np.array(math.ceil(shrunk - 1e-6))))

    def at_most(self, sums: NDArray[np.int64]) -> NDArray[np.float64]:
        """Return the chance of each sum, or of a lower one."""
        lowest, below = self._cumulative
        chances: NDArray[np.float64] = below[np.clip(sums - lowest + 1, 0, len(below) - 1)]
        return chances

    @property
    def least_p_value(self) -> float:
        """The p-value of the worst permutation."""
        return float(self._cumulative.chances[1])  # the first is the 0 below the lowest sum

    @functools.cached_property
    def _cumulative(self) -> _Distribution:
        kinds = Counter(
            (tuple(sorted(values)), new_draws) for values, new_draws in self.pools.values()
        )
        total = _Distribution(0, np.ones(1))
        for (values, new_draws), count in sorted(kinds.items()):
            one_sample = _sums_of(values, new_draws)
            total = _add(total, _times(one_sample, count))
        below = np.cumsum([0, *total.chances])
        return _Distribution(total.lowest, np.minimum(below, 1))

    def _test_of_means(self) -> PermutationTest:
        """Test each sample's mean once, as a single draw tells nothing of its own noise."""
        means = {}
        for name, (before, after) in self._mixed.items():
            means[name] = ([round(fmean(before), 12)], [round(fmean(after), 12)])
        return PermutationTest(means)

    def _excess_spread(self) -> float:
        """Find how much more widely than the permutations a result scatters if the mean stays put.

        Each run's noise is counted on its own, as the test counts it for equal numbers of draws.
        """
        pooled = 0.0
        separate = 0.0
        for before, after in self._mixed.values():
            pooled += pooled_variance(before, after)
            gain = sum(after) / len(after) - sum(before) / len(before)
            separate += gain**2 / (2 * min(len(before), len(after)) - 1)
            separate += _own_noise(before) + _own_noise(after)
        return math.sqrt(max(1, separate / pooled))


def pooled_variance(before: Sequence[float], after: Sequence[float]) -> float:
    """Estimate the variance of the difference of two means, if both have one distribution."""
    both = [*before, *after]
    return sum_of_squares(both) / (len(both) - 1) * (1 / len(before) + 1 / len(after))


def sum_of_squares(values: Sequence[float]) -> float:
    mean = sum(values) / len(values)
    return sum((value - mean) ** 2 for value in values)


def mcnemar(broke: int, fixed: int) -> float:
    """Return the chance of so few fixes if each changed sample were a coin toss."""
    tosses = broke + fixed
    ways = 1
    ways_so_far = 1
    for heads in range(fixed):
        ways = ways * (tosses - heads) // (heads + 1)
        ways_so_far += ways
    return ways_so_far / (1 << tosses)


@functools.cache
def fisher(before: tuple[int, int], after: tuple[int, int]) -> float:
    """Return the chance of so few passes after, given (passes, draws) for one check in each run."""
    return PermutationTest({"": (_ones_and_zeros(*before), _ones_and_zeros(*after))}).raw_p_value


def _ones_and_zeros(passes: int, draws: int) -> list[int]:
    return [1] * passes + [0] * (draws - passes)


def _own_noise(draws: Sequence[float]) -> float:
    return 2 * sum_of_squares(draws) / (len(draws) * (2 * len(draws) - 1))


def _weighted_draws(before: Sequence[float], after: Sequence[float]) -> list[float]:
    """Scale a sample's draws so that the new run's sum moves as the difference of means does."""
    both = [*before, *after]
    least = min(both)
    weight = 1 / len(before) + 1 / len(after)
    return [(value - least) * weight for value in both]


def _whole_numbers(values: Sequence[float]) -> dict[float, int]:
    """Give each value a whole number in proportion, rounded if that would take too fine a grid.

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
def _sums_of(pool: Sequence[int], new_draws: int) -> _Distribution:
    """Find the chance of each sum of `new_draws` values from the sorted pool."""
    width = sum(pool[-new_draws:]) + 1
    ways = np.zeros((new_draws + 1, width))
    ways[0, 0] = 1
    for value in pool:
        ways[1:, value:] += ways[:-1, : width - value].copy()
    return _trim_tails(0, ways[new_draws] / ways[new_draws].sum())


def _times(term: _Distribution, count: int) -> _Distribution:
    """Add up `count` independent copies of the term."""
    if count == 1:
        return term
    half = _times(term, count // 2)
    doubled = _add(half, half)
    return _add(doubled, term) if count % 2 else doubled


def _add(first: _Distribution, second: _Distribution) -> _Distribution:
    return _trim_tails(first.lowest + second.lowest, np.convolve(first.chances, second.chances))


def _trim_tails(lowest: int, chances: NDArray[np.float64]) -> _Distribution:
    likely = np.flatnonzero(chances > _NEGLIGIBLE)
    return _Distribution(lowest + int(likely[0]), chances[likely[0] : likely[-1] + 1])
