"""Round values for an axis, and places along it from 0 to 100."""

import math
from collections.abc import Sequence

from ...stats.metrics import Metric


def score_ticks(metrics: Sequence[Metric], *, zoom: bool) -> list[float]:
    """Choose ticks that span zero and every interval.

    Percentages get all of 0 to 100, except that `zoom` closes in on those of which less is better.
    """
    ends = [0.0]
    for metric in metrics:
        ends += metric.interval or ()
    rates = any(metric.percent and (metric.higher_is_better or not zoom) for metric in metrics)
    if rates or not any(ends):
        ends.append(1)
    return round_ticks(min(ends), max(ends))


def round_ticks(low: float, high: float) -> list[float]:
    rough = (high - low) / 4
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 2.5, 5, 10) if unit * factor >= rough * 0.999)
    first = math.floor(low / step)
    last = math.ceil(high / step - 1e-9)
    return [round(step * number, 14) for number in range(first, last + 1)]


def tick_labels(ticks: Sequence[float], metrics: Sequence[Metric]) -> list[tuple[float, str]]:
    percent = all(metric.percent for metric in metrics)
    return [(along(tick, ticks), f"{100 * tick:g}%" if percent else f"{tick:g}") for tick in ticks]


def along(value: float, ticks: Sequence[float]) -> float:
    return round(100 * (value - ticks[0]) / (ticks[-1] - ticks[0] or 1), 2)
