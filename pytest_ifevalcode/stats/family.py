"""Shares the allowed false alarms out among several metrics, by how they move together.

This is Westfall and Young's method: all the metrics see the same deals of the draws, and the level
is set by how often the smallest of their p-values gets under it.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from .significance import Deals

FALSE_ALARMS = 0.05
_DEALS = 20_000
# The deals are only a sample of all that there are, so a margin is kept under the allowance.
_SPENT = 0.04
# Two exact p-values that are equal on paper may differ by a floating-point crumb.
_CRUMB = 1e-9


class Family:
    def __init__(self, tests: Iterable[Deals]) -> None:
        self._tests = list(tests)

    def is_noise(self, p_value: float) -> bool:
        if p_value * len(self._tests) <= FALSE_ALARMS:  # the level is never under Bonferroni's
            return False
        return p_value > FALSE_ALARMS + _CRUMB or p_value > self.level + _CRUMB

    @functools.cached_property
    def level(self) -> float:
        """The p-value at which a drop is no longer noise. The same for the same runs."""
        able = [each for each in self._tests if each.least_p_value <= FALSE_ALARMS + _CRUMB]
        distinct = list({frozenset(each.pools.items()): each for each in able}.values())
        if len(distinct) < 2:
            return FALSE_ALARMS
        smallest = np.sort(_smallest_p_values(distinct))
        too_common = float(smallest[int(_SPENT * _DEALS)])
        return min(max(too_common - 2 * _CRUMB, FALSE_ALARMS / len(distinct)), FALSE_ALARMS)


def _smallest_p_values(tests: Sequence[Deals]) -> NDArray[np.float64]:
    """For each deal. Every sample starts at its own place in one table of hands."""
    names = sorted({name for test in tests for name in test.pools})
    starts = dict(zip(names, _seeded().randint(_DEALS, size=len(names)), strict=True))

    @functools.lru_cache(maxsize=256)
    def dealt(values: tuple[int, ...], taken: int) -> NDArray[np.int32]:
        return np.tile(_hands(len(values), taken) @ np.array(values, dtype=np.int32), 2)

    smallest = np.ones(_DEALS)
    for test in tests:
        sums = np.zeros(_DEALS, dtype=np.int32)
        for name, pool in sorted(test.pools.items(), key=lambda each: each[1]):
            sums += dealt(*pool)[starts[name] : starts[name] + _DEALS]
        smallest = np.minimum(smallest, test.at_most(sums.astype(np.int64)))
    return smallest


@functools.lru_cache(maxsize=8)
def _hands(draws: int, taken: int) -> NDArray[np.int32]:
    """Rows that mark which draws go to the new run.

    Each random hand comes in all its rotations, so every draw is taken equally often. Otherwise the
    table's small bias would add up over thousands of samples.
    """
    random = _seeded()
    hands = random.random_sample((math.ceil(_DEALS / draws), draws)).argsort(axis=1) < taken
    rotated = np.concatenate([np.roll(hands, shift, axis=1) for shift in range(draws)])
    return rotated[random.permutation(len(rotated))[:_DEALS]].astype(np.int32)


def _seeded() -> np.random.RandomState:
    """NumPy keeps this generator's numbers the same in every release."""
    return np.random.RandomState(0)
