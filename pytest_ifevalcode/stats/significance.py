"""Exact one-sided paired tests: how often would noise alone do as badly as this?"""

from __future__ import annotations

import functools
import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction

_Chances = Mapping[int, float]
# Dropping the far tails is what keeps thousands of samples quick.
_NEGLIGIBLE = 1e-18


def mcnemar(broke: int, fixed: int) -> float:
    """The chance of so few fixes if each changed sample were a coin toss."""
    tosses = broke + fixed
    return sum(itertools.islice(_ways(tosses), fixed + 1)) / (1 << tosses)


def sign_flip(gains: Iterable[float]) -> float:
    """The chance of so low a sum if each sample's gain were as likely to have the other sign."""
    moved = [gain for gain in gains if gain]
    sizes = _whole_numbers([abs(gain) for gain in moved], len(moved))
    observed = sum(sizes[gain] for gain in moved if gain > 0)
    counts = Counter(size for gain in moved if (size := sizes[abs(gain)]))
    if set(counts) <= {1}:
        return mcnemar(counts[1] - observed, observed)
    terms = (
        {size * heads: ways / (1 << tosses) for heads, ways in enumerate(_ways(tosses))}
        for size, tosses in sorted(counts.items())
    )
    return _at_most(observed, terms)


def redeal(samples: Iterable[tuple[Sequence[float], Sequence[float]]]) -> float:
    """The chance of so low a sum after, if each sample's draws were dealt to the runs at random."""
    mixed = []
    for before, after in samples:
        pool = [*before, *after]
        if (least := min(pool)) < max(pool):
            mixed.append(([value - least for value in pool], len(after)))
    sizes = _whole_numbers([value for pool, _ in mixed for value in pool], len(mixed))
    observed = sum(sizes[value] for pool, taken in mixed for value in pool[-taken:])
    hand = functools.cache(_hand)
    terms = (hand(tuple(sorted(sizes[value] for value in pool)), taken) for pool, taken in mixed)
    return _at_most(observed, terms)


def _ways(tosses: int) -> Iterator[int]:
    """A row of Pascal's triangle."""
    ways = 1
    for heads in range(tosses + 1):
        yield ways
        ways = ways * (tosses - heads) // (heads + 1)


def _whole_numbers(values: Sequence[float], samples: int) -> dict[float, int]:
    """A whole number for each value, in proportion; rounded if that would take too fine a grid.

    Rounding does not look at which run a value favours, so the test stays exact.
    """
    finest = max(12, 20_000 // max(samples, 1))
    largest = max(values, default=1)
    steps = 1
    for value in set(values):
        steps = math.lcm(steps, Fraction(value / largest).limit_denominator(10**5).denominator)
        if steps > finest:
            steps = finest
            break
    return {value: round(value / largest * steps) for value in set(values)}


def _hand(pool: Sequence[int], taken: int) -> _Chances:
    """The chance of each sum of `taken` values from the pool."""
    ways: list[Counter[int]] = [Counter({0: 1}), *(Counter() for _ in range(taken))]
    for value in pool:
        for size in range(taken, 0, -1):
            ways[size].update({total + value: each for total, each in ways[size - 1].items()})
    hands = math.comb(len(pool), taken)
    return {total: each / hands for total, each in ways[taken].items()}


def _at_most(limit: int, terms: Iterable[_Chances]) -> float:
    """The chance that independent terms, none of them negative, add up to `limit` or less."""
    lowest, chances = 0, [1.0]
    for term in terms:
        likely = {value: chance for value, chance in term.items() if chance > _NEGLIGIBLE}
        least = min(likely)
        sums = [0.0] * (len(chances) + max(likely) - least)
        for value, chance in likely.items():
            span = slice(value - least, value - least + len(chances))
            sums[span] = [old + chance * new for old, new in zip(sums[span], chances, strict=True)]
        lowest += least
        del sums[max(0, limit - lowest + 1) :]
        while sums and sums[-1] < _NEGLIGIBLE:
            sums.pop()
        if not sums:
            return 0.0
        start = next(index for index, chance in enumerate(sums) if chance >= _NEGLIGIBLE)
        lowest, chances = lowest + start, sums[start:]
    return min(math.fsum(chances), 1.0)
