"""95% confidence intervals."""

from __future__ import annotations

import math
from collections.abc import Collection

Interval = tuple[float, float]
_Z = 1.959963984540054


def wilson(passed: float, total: float) -> Interval:
    centre = (passed + _Z**2 / 2) / (total + _Z**2)
    margin = _Z * math.sqrt(passed * (total - passed) / total + _Z**2 / 4) / (total + _Z**2)
    return (centre - margin if passed else 0.0, centre + margin if passed < total else 1.0)


def clustered(samples: Collection[tuple[float, float]], worst: float, best: float) -> Interval:
    """For sum(earned) / sum(possible), given one (earned, possible) for each independent sample.

    This is Agresti and Coull's interval, carried over to clusters: about two imagined samples at
    each end of the scale join the real ones. Without them the interval would shrink to a point
    whenever all the samples agree, as they do at 0% and 100%.
    """
    earned = math.fsum(each for each, _ in samples)
    possible = math.fsum(each for _, each in samples)
    size = math.fsum(each**2 for _, each in samples) / possible
    imagined = _Z**2 / 2
    total = possible + 2 * imagined * size
    centre = (earned + imagined * size * (worst + best)) / total
    squares = math.fsum((got - centre * most) ** 2 for got, most in samples)
    squares += imagined * size**2 * ((worst - centre) ** 2 + (best - centre) ** 2)
    margin = _Z * math.sqrt(squares) / total
    value = earned / possible
    return min(centre - margin, value), max(centre + margin, value)
