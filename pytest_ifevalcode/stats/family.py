"""Shares the allowed false alarms out among several metrics, by how they move together.

This is Westfall and Young's method: all the metrics see the same permutations of the draws, and the
level is set by how often the smallest of their p-values gets under it.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from .arrays import np
from .significance import PermutationTest

if TYPE_CHECKING:
    from numpy.typing import NDArray

FALSE_ALARMS = 0.05
_PERMUTATIONS = 20_000
# Those are only a sample of all that there are, so a margin is kept under the allowance.
_SHARE_OF_ALLOWANCE = 0.8
# Two exact p-values that are equal on paper may differ by this much floating-point error.
_EPSILON = 1e-9


class Family:
    """The tests of all the gated metrics, which share one allowance of false alarms."""

    def __init__(self, tests: Iterable[PermutationTest], allowance: float = FALSE_ALARMS) -> None:
        self._tests = list(tests)
        self.allowance = allowance

    def is_noise(self, p_value: float) -> bool:
        if p_value * len(self._tests) <= self.allowance:  # the level is never under Bonferroni's
            return False
        return p_value > self.allowance + _EPSILON or p_value > self.level + _EPSILON

    @functools.cached_property
    def level(self) -> float:
        """The p-value at which a drop is no longer noise. The same runs give the same level."""
        distinct = {}
        for test in self._tests:
            if test.least_p_value <= self.allowance + _EPSILON:  # the others raise no alarm
                distinct[frozenset(test.pools.items())] = test
        if len(distinct) < 2:
            return self.allowance
        smallest = np.sort(_smallest_p_values(list(distinct.values())))
        too_common = float(smallest[round(_SHARE_OF_ALLOWANCE * self.allowance * _PERMUTATIONS)])
        bonferroni = self.allowance / len(distinct)
        return min(max(too_common - 2 * _EPSILON, bonferroni), self.allowance)


def _smallest_p_values(tests: Sequence[PermutationTest]) -> NDArray[np.float64]:
    """Find the smallest p-value of the tests under each permutation.

    All samples share one table of selections, and each starts at its own row.
    """
    names: set[str] = set()
    for test in tests:
        names.update(test.pools)
    offsets = _generator().randint(_PERMUTATIONS, size=len(names))
    starts = dict(zip(sorted(names), offsets, strict=True))

    @functools.lru_cache(maxsize=256)
    def selected_sums(values: tuple[int, ...], new_draws: int) -> NDArray[np.int32]:
        once = _selections(len(values), new_draws) @ np.array(values, dtype=np.int32)
        return np.tile(once, 2)

    smallest = np.ones(_PERMUTATIONS)
    for test in tests:
        sums = np.zeros(_PERMUTATIONS, dtype=np.int32)
        # Equal pools are sorted together, so that the cache serves them.
        for name, pool in sorted(test.pools.items(), key=lambda entry: entry[1]):
            start = starts[name]
            sums += selected_sums(pool.values, pool.new_draws)[start : start + _PERMUTATIONS]
        smallest = np.minimum(smallest, test.at_most(sums.astype(np.int64)))
    return smallest


@functools.lru_cache(maxsize=8)
def _selections(draws: int, new_draws: int) -> NDArray[np.int32]:
    """Make a table whose rows mark which draws go to the new run.

    Each random row comes in all its rotations, so every draw is taken equally often. Otherwise the
    table's small bias would add up over thousands of samples.
    """
    random = _generator()
    shape = (math.ceil(_PERMUTATIONS / draws), draws)
    rows = random.random_sample(shape).argsort(axis=1) < new_draws
    rotated = np.concatenate([np.roll(rows, shift, axis=1) for shift in range(draws)])
    order = random.permutation(len(rotated))
    return rotated[order[:_PERMUTATIONS]].astype(np.int32)


def _generator() -> np.random.RandomState:
    """Return the one generator whose numbers NumPy keeps the same in every release."""
    return np.random.RandomState(0)
