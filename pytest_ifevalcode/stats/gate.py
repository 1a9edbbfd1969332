"""Decides whether a run is good enough. The gate never holds for want of evidence."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from ..core.names import unknown
from ..core.settings import Settings
from ..runs.run import Run
from .change import Change
from .comparison import Comparison, compare
from .metrics import Metric, Scorer, measure

FALSE_ALARMS = 0.05
# Far above floating-point error, and far below what one sample can move.
_SLACK = 1e-9


@dataclass(frozen=True)
class GateRules:
    """Bounds are in percent and points or, for a metric that is a plain number, in its unit."""

    fail_under: Sequence[tuple[str, float]] = ()
    """For a metric of which less is better, the bound is a ceiling."""
    max_drop: float = 0
    metrics: Sequence[str] = ()
    """Those gated against the baseline. By default, the headline metrics that both runs have."""
    strict: bool = False
    """Hold only when a drop of `max_drop` is ruled out."""

    @classmethod
    def of(cls, settings: Settings) -> GateRules:
        return cls(
            settings.fail_under, settings.max_drop, settings.gate_metric, settings.rule_out_drop
        )


@dataclass(frozen=True)
class Condition:
    holds: bool
    text: str


@dataclass(frozen=True)
class Decision:
    conditions: Sequence[Condition]
    comparison: Comparison | None = None
    gated: Sequence[str] = ()
    """The metrics gated against the baseline."""

    @property
    def holds(self) -> bool:
        return all(condition.holds for condition in self.conditions)

    @property
    def level(self) -> float:
        """The p-value at which a drop is no longer noise."""
        return _level(self.gated)


def decide(run: Run, scorer: Scorer, rules: GateRules, baseline: Run | None = None) -> Decision:
    """Raises InputError if the baseline cannot be compared with the run."""
    if not run.complete:
        return Decision([Condition(False, f"The run is incomplete: {gap}.") for gap in run.gaps])
    if not run.judged:
        return Decision([Condition(False, "No item was judged.")])
    metrics = measure(run, scorer) if rules.fail_under else {}
    conditions = [_bound(metrics, name, bound) for name, bound in rules.fail_under]
    if baseline is None:
        if rules.metrics or rules.max_drop or rules.strict:
            conditions.append(Condition(False, "There is no baseline to measure a drop from."))
        return Decision(conditions)
    comparison = compare(baseline, run, scorer)
    gated = list(dict.fromkeys(rules.metrics)) or comparison.headline
    return Decision([*conditions, *_drops(comparison, gated, rules)], comparison, gated)


def _level(gated: Collection[str]) -> float:
    """Bonferroni's correction, which holds however the metrics depend on each other."""
    return FALSE_ALARMS / max(len(gated), 1)


def _bound(metrics: Mapping[str, Metric], name: str, bound: float) -> Condition:
    metric = metrics.get(name)
    if metric is None:
        return Condition(False, f"No data in this run: {unknown('metric', name, metrics)}")
    if metric.value is None:
        return Condition(False, f"{name} has no data in this run.")
    value = metric.value * metric.scale
    if metric.higher_is_better:
        holds = value >= bound - _SLACK
        relation, note = ("at least" if holds else "under") + " the floor", ""
    else:
        holds = value <= bound + _SLACK
        relation, note = ("within" if holds else "over") + " the ceiling", " (less is better)"
    unit = "%" if metric.percent else ""
    return Condition(
        holds, f"{name} is {_apart(value, bound)}{unit}, {relation} of {bound:.10g}{unit}{note}."
    )


def _drops(comparison: Comparison, gated: Sequence[str], rules: GateRules) -> Iterator[Condition]:
    if not comparison.items:
        yield Condition(False, "This run and the baseline have no samples in common.")
        return
    if not gated:
        yield Condition(False, "The runs have no headline metric in common; name one to gate.")
    for name in gated:
        change = comparison.metrics.get(name)
        if change is None:
            hint = unknown("metric", name, comparison.metrics)
            yield Condition(False, f"No data in both runs: {hint}")
        elif rules.strict:
            yield _ruled_out(change, rules.max_drop)
        else:
            yield _shown_to_drop(change, rules.max_drop, _level(gated))


def _shown_to_drop(change: Change, allowed: float, level: float) -> Condition:
    metric = change.after
    drop = change.drop * metric.scale
    if drop <= _SLACK:
        return Condition(True, f"{metric.name} is no worse than in the baseline.")
    verb = "dropped" if metric.higher_is_better else "rose (less is better)"
    moved = f"{metric.name} {verb} by {_apart(drop, allowed)}{_unit(metric)}"
    if drop <= allowed + _SLACK:
        return Condition(True, f"{moved}, within the {allowed:.10g} allowed.")
    p_value = "p < 0.0001" if change.p_value < 0.0001 else f"p = {change.p_value:.2g}"
    if change.p_value > level:
        return Condition(True, f"{moved}, which could be noise ({p_value}, over {level:.2g}).")
    return Condition(
        False, f"{moved}, more than the {allowed:.10g} allowed, and it is not noise ({p_value})."
    )


def _ruled_out(change: Change, allowed: float) -> Condition:
    metric = change.after
    largest = change.largest_drop * metric.scale
    noun = "drop" if metric.higher_is_better else "rise"
    subject = f"{metric.name}: a {noun} of {allowed:.10g}{_unit(metric)}"
    if largest < allowed:
        return Condition(True, f"{subject} is ruled out.")
    return Condition(False, f"{subject} is not ruled out; it could be {_apart(largest, allowed)}.")


def _unit(metric: Metric) -> str:
    return " points" if metric.percent else ""


def _apart(value: float, bound: float) -> str:
    """The value, with enough decimals to show on which side of the bound it lies."""

    def side(number: float) -> int:
        return (number > bound + _SLACK) - (number < bound - _SLACK)

    places = next((each for each in range(1, 10) if side(round(value, each)) == side(value)), 10)
    return f"{value:.{places}f}"
