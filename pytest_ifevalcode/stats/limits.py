"""The gate's floors and ceilings, which make no allowance for noise."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ..core.ceilings import COSTS, Ceiling
from ..core.checks import Reason
from ..core.names import unknown_name
from ..core.scores import Record
from ..core.text import plural
from ..runs.run import Run
from .comparison import Comparison
from .metrics import Metric
from .spending import Spending

# Far above floating-point error, and far below what one sample can move.
SLACK = 1e-9
_MOST_DECIMALS = 10
_MOST_NAMES = 5


@dataclass(frozen=True)
class Condition:
    """One line of the gate's decision."""

    holds: bool
    text: str
    metric: str = ""
    """The metric that it is about, if any."""

    @staticmethod
    def met(text: str, metric: str = "") -> "Condition":
        return Condition(holds=True, text=text, metric=metric)

    @staticmethod
    def unmet(text: str, metric: str = "") -> "Condition":
        return Condition(holds=False, text=text, metric=metric)


def check_floor(metrics: Mapping[str, Metric], name: str, bound: float) -> Condition:
    """Check a floor or, for a metric of which less is better, a ceiling."""
    metric = metrics.get(name)
    if metric is None:
        hint = unknown_name("metric", name, metrics)
        return Condition.unmet(f"No data in this run: {hint}", name)
    if metric.value is None:
        return Condition.unmet(f"{name} has no data in this run.", name)
    value = metric.value * metric.scale
    unit = "%" if metric.percent else ""
    if metric.higher_is_better:
        holds = value >= bound - SLACK
        side = "at least" if holds else "under"
        relation = f"{side} the floor of {bound:.10g}{unit}"
    else:
        holds = value <= bound + SLACK
        side = "within" if holds else "over"
        relation = f"{side} the ceiling of {bound:.10g}{unit} (less is better)"
    return Condition(holds, f"{name} is {format_against(value, bound)}{unit}, {relation}.", name)


def check_coverage(baseline: Run, run: Run, least: float) -> Condition:
    """Check --ifevalcode-min-coverage. A follow-up that had no cause to be asked is covered."""
    present = {record.key for record in run.decided}
    present |= {record.key for record in run.records if record.verdict.reason == Reason.NOT_ASKED}
    expected = {record.key for record in baseline.decided}
    covered = expected & present
    share = 100 * len(covered) / max(len(expected), 1)
    text = (
        f"This run covers {len(covered):,} of the baseline's {plural(len(expected), 'check')} "
        f"({format_against(share, least)}%)"
    )
    if share >= least - SLACK:
        return Condition.met(f"{text}, at least the {least:.10g}% asked for.")
    missing = name_checks(record for record in baseline.decided if record.key not in covered)
    return Condition.unmet(f"{text}, under the {least:.10g}% asked for. Missing: {missing}.")


def check_breakage(comparison: Comparison, max_broken: int) -> Condition:
    names = comparison.broken_samples
    text = f"{plural(len(names), 'sample')} broke"
    if len(names) <= max_broken:
        return Condition.met(f"{text}, within the {max_broken:,} allowed.")
    return Condition.unmet(f"{text}, more than the {max_broken:,} allowed: {_first_few(names)}.")


def check_ceiling(run: Run, baseline: Run | None, bound: Ceiling) -> Condition:
    """Hold a cost or a latency to a fixed limit, or to a rise from the baseline's."""
    name = bound.figure
    limit = bound.limit
    origin = ""
    if bound.relative:
        if baseline is None:
            return Condition.unmet(f"There is no baseline to measure a rise in {name} from.")
        before = _spending_figure(baseline.shared_with(run), name)
        if before is None:
            return Condition.unmet(_why_unknown(name, "the baseline"))
        run = run.shared_with(baseline)
        limit = before * (1 + bound.limit / 100)
        origin = f", which is the baseline's plus {bound.limit:.10g}%"
    value = _spending_figure(run, name)
    if value is None:
        return Condition.unmet(_why_unknown(name, "this run"))
    if math.inf in (value, limit):
        return Condition.unmet(f"{name} has no value for a run in which nothing passed.")
    holds = value <= limit * (1 + SLACK)
    side = "within" if holds else "over"
    form = "${:.6g}" if name in COSTS else "{:.6g} s"
    text = f"{name} is {form.format(value)}, {side} the ceiling of {form.format(limit)}{origin}."
    return Condition(holds, text)


def _spending_figure(run: Run, name: str) -> float | None:
    """Return None unless every reply has a cost, or was timed, as the figure needs."""
    spending = Spending.of(run)
    if name not in COSTS and spending.untimed:
        return None
    figures = {
        "cost_per_sample": spending.cost_per_sample,
        "cost_per_pass": spending.cost_per_pass,
        "latency_median": spending.latency_median,
        "latency_p95": spending.latency_p95,
    }
    return figures[name]


def _why_unknown(name: str, where: str) -> str:
    if name in COSTS:
        cause = "a reply has no cost. Run it with --ifevalcode-price."
    else:
        cause = "a reply was not timed. Run it with --ifevalcode-refresh."
    return f"{name} is not known for {where}: {cause}"


def format_against(value: float, bound: float) -> str:
    """Write the value with enough decimals to show on which side of the bound it lies."""

    def side(number: float) -> int:
        return (number > bound + SLACK) - (number < bound - SLACK)

    decimals = 1
    while decimals < _MOST_DECIMALS and side(round(value, decimals)) != side(value):
        decimals += 1
    return f"{value:.{decimals}f}"


def name_checks(records: Iterable[Record]) -> str:
    """Name the first few checks of these records, each with its sample."""
    names = (f"{record.rule or record.check} in {record.sample}" for record in records)
    return _first_few(list(dict.fromkeys(names)))


def _first_few(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + more
