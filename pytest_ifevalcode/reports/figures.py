"""Writes metrics and their changes as figures, the same in every report."""

import math
import re
from typing import NamedTuple

from ..stats.change import Change
from ..stats.metrics import Metric
from ..stats.spending import Spending

CHANGE_HEADS = ("before", "after", "change", "95% interval", "broke/fixed", "detects")
LEGEND = "Each score is followed by its count and its 95% interval."
DETECTS = "'detects' is the smallest drop that this run could have told from noise."
_LONG_SECONDS = 10


class Figures(NamedTuple):
    value: str
    tally: str
    interval: str


class DifferenceFigures(NamedTuple):
    difference: str
    interval: str


def format_value(metric: Metric, value: float | None) -> str:
    """A value in the metric's own unit."""
    if value is None:
        return "n/a"
    if not metric.percent:
        return f"{value:.2f}"
    if 0 < value < 1:  # 0% and 100% are kept for none and all
        value = min(max(value, 0.001), 0.999)
    return f"{value:.1%}"


def is_count(metric: Metric) -> bool:
    """Tell a count from an average of shares, whose sum may be whole by chance."""
    if metric.source is not None or not metric.percent:
        return False
    return all(float(earned).is_integer() for earned, _ in metric.draws)


def figures(metric: Metric | None) -> Figures:
    if metric is None:
        return Figures("-", "", "")
    if is_count(metric):
        tally = f"{metric.earned:.0f}/{metric.possible:.10g}"
    else:
        tally = f"n={len(metric.samples)}"
    if metric.interval is None:
        return Figures("n/a", tally, "")
    low, high = metric.interval
    # Whole points, rounded outwards, let three metrics fit in 80 columns.
    if metric.percent:
        ends = [str(math.floor(low * 100)), str(math.ceil(high * 100))]
    else:
        ends = [f"{low:.2f}", f"{high:.2f}"]
    dash = " to " if low < 0 else "-"
    return Figures(format_value(metric, metric.value), tally, dash.join(ends))


def moved_by(change: Change) -> DifferenceFigures:
    decimals = 1 if change.after.percent else 2
    numbers = (change.difference, *change.interval)
    difference, low, high = [f"{number * change.after.scale:+z.{decimals}f}" for number in numbers]
    return DifferenceFigures(difference, f"{low} to {high}")


def change_cells(change: Change, detects: float | None) -> list[str]:
    """Write a cell for each of `CHANGE_HEADS`."""
    metric = change.after
    decimals = 1 if metric.percent else 2
    return [
        format_value(metric, change.before.value),
        format_value(metric, metric.value),
        *moved_by(change),
        f"{change.broke}/{change.fixed}",
        "none" if detects is None else f"{detects * metric.scale:.{decimals}f}",
    ]


def in_number_order(name: str) -> str:
    """A sort key that puts `style_3` before `style_10`."""
    return re.sub(r"(?<![\d.])\d+", lambda digits: digits[0].zfill(20), name)


def dollars(cost: float | None) -> str:
    """Format a cost with at least two digits, so that cheap models can be told apart."""
    if cost is None:
        return "unknown"
    decimals = max(4, 1 - math.floor(math.log10(cost))) if 0 < cost < 1 else 2
    return f"${cost:,.{min(decimals, 10)}f}"


def seconds(latency: float | None) -> str:
    if latency is None:
        return "unknown"
    decimals = 2 if latency < _LONG_SECONDS else 1
    return f"{latency:,.{decimals}f} s"


def timing_note(spending: Spending) -> str:
    return f"only {len(spending.latencies):,} of {len(spending.replies):,} replies were timed"
