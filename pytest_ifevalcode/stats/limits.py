"""The gate's plain limits, which make no allowance for noise: coverage, breakage, cost, latency."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

from ..core.ceilings import COSTS, Ceiling
from ..core.checks import Reason
from ..core.scores import Record
from ..core.text import plural
from ..runs.run import Run
from .comparison import Comparison
from .spending import Spending

# Far above floating-point error, and far below what one sample can move.
SLACK = 1e-9
_MOST_NAMES = 5


@dataclass(frozen=True)
class Condition:
    holds: bool
    text: str
    metric: str = ""
    """The one that it is about, if any."""


def coverage(baseline: Run, run: Run, least: float) -> Condition:
    """A follow-up that this run had no cause to ask counts as covered."""
    present = {record.key for record in run.decided}
    present |= {record.key for record in run.records if record.verdict.reason == Reason.NOT_ASKED}
    every = {record.key for record in baseline.decided}
    covered = every & present
    share = 100 * len(covered) / max(len(every), 1)
    text = (
        f"This run covers {len(covered):,} of the baseline's {plural(len(every), 'check')} "
        f"({apart(share, least)}%)"
    )
    if share >= least - SLACK:
        return Condition(True, f"{text}, at least the {least:.10g}% asked for.")
    missing = check_names(record for record in baseline.decided if record.key not in covered)
    return Condition(False, f"{text}, under the {least:.10g}% asked for. Missing: {missing}.")


def breakage(comparison: Comparison, most: int) -> Condition:
    names = comparison.broken_samples
    text = f"{plural(len(names), 'sample')} broke"
    if len(names) <= most:
        return Condition(True, f"{text}, within the {most:,} allowed.")
    return Condition(False, f"{text}, more than the {most:,} allowed: {_named(names)}.")


def ceiling(run: Run, baseline: Run | None, bound: Ceiling) -> Condition:
    name, limit, origin = bound.figure, bound.limit, ""
    if bound.relative:
        if baseline is None:
            return Condition(False, f"There is no baseline to measure a rise in {name} from.")
        baseline, run = baseline.sharing(run), run.sharing(baseline)
        if (before := _figure(baseline, name)) is None:
            return Condition(False, _unknown(name, "the baseline"))
        limit = before * (1 + bound.limit / 100)
        origin = f", which is the baseline's plus {bound.limit:.10g}%"
    if (value := _figure(run, name)) is None:
        return Condition(False, _unknown(name, "this run"))
    if math.inf in (value, limit):
        return Condition(False, f"{name} has no value for a run in which nothing passed.")
    holds = value <= limit * (1 + SLACK)
    form = "${:.6g}" if name in COSTS else "{:.6g} s"
    return Condition(
        holds,
        f"{name} is {form.format(value)}, {'within' if holds else 'over'} the ceiling of "
        f"{form.format(limit)}{origin}.",
    )


def _figure(run: Run, name: str) -> float | None:
    """None unless every reply has what it takes."""
    spending = Spending.of(run)
    value: float | None = getattr(spending, name)
    return value if name in COSTS or not spending.untimed else None


def _unknown(name: str, where: str) -> str:
    cause = (
        "a reply has no cost. Run it with --ifevalcode-price."
        if name in COSTS
        else "a reply was not timed. Run it with --ifevalcode-refresh."
    )
    return f"{name} is not known for {where}: {cause}"


def apart(value: float, bound: float) -> str:
    """The value, with enough decimals to show on which side of the bound it lies."""

    def side(number: float) -> int:
        return (number > bound + SLACK) - (number < bound - SLACK)

    places = next((each for each in range(1, 10) if side(round(value, each)) == side(value)), 10)
    return f"{value:.{places}f}"


def check_names(records: Iterable[Record]) -> str:
    """Name the first few checks of these records, each with its sample."""
    names = (f"{record.rule or record.check} in {record.sample}" for record in records)
    return _named(dict.fromkeys(names))


def _named(samples: Iterable[str]) -> str:
    names = list(samples)
    more = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + more
