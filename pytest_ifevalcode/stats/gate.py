"""Decides whether a run is good enough. The gate never holds for want of evidence."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ..config.settings import GateSettings
from ..core.names import unknown
from ..core.scores import CheckKey
from ..core.text import plural
from ..runs.run import Run
from . import safeguards
from .change import Change
from .comparison import Comparison, compare
from .family import FALSE_ALARMS, Family
from .limits import SLACK, apart, breakage, ceiling, coverage
from .limits import Condition as Condition
from .metrics import Metric, Scorer, measure
from .shortfall import Shortfall, shortfall
from .significance import mcnemar

_NOTHING_TO_LOSE = Condition(
    False,
    "No run could have failed this gate: the baseline has no score to lose, beyond any drop that "
    "is allowed. Save a better baseline, or set a floor with --ifevalcode-fail-under.",
)


@dataclass(frozen=True)
class Decision:
    conditions: Sequence[Condition]
    comparison: Comparison | None = None
    gated: Sequence[str] = ()
    """The metrics gated against the baseline."""
    run: Run | None = field(default=None, repr=False)
    rules: GateSettings = field(default_factory=GateSettings)

    @property
    def holds(self) -> bool:
        return all(condition.holds for condition in self.conditions)

    @cached_property
    def level(self) -> float:
        """The p-value at which a drop is no longer noise."""
        return Family(change.deals for change in self._changes).level

    @property
    def shortfall(self) -> Shortfall | None:
        """Only for a gate that holds: one that fails has seen enough."""
        if self.run is None or self.rules.rule_out_drop or not self.holds:
            return None
        return shortfall(self.run, self._changes, self.rules.max_drop, self.level)

    @property
    def _changes(self) -> list[Change]:
        return _gated_changes(self.comparison, self.gated) if self.comparison else []


def decide(
    run: Run,
    scorer: Scorer,
    rules: GateSettings,
    baseline: Run | None = None,
    *,
    saved: Run | None = None,
    offered: Collection[CheckKey] | None = None,
) -> Decision:
    """Raises InputError if the baseline cannot be compared with the run.

    `saved` is the baseline before it was judged again. `offered` are all the checks of the data
    set, if the caller has loaded it.
    """
    if not run.complete:
        return Decision([Condition(False, f"The run is incomplete: {gap}.") for gap in run.gaps])
    if not run.judged:
        return Decision([Condition(False, "No item was judged.")])
    metrics = measure(run, scorer) if rules.fail_under else {}
    conditions = [
        replace(_bound(metrics, name, bound), metric=name) for name, bound in rules.fail_under
    ]
    conditions += [ceiling(run, baseline, bound) for bound in rules.fail_over]
    if baseline is None:
        if needs_baseline(rules):
            conditions.append(Condition(False, "There is no baseline to measure a drop from."))
        return Decision(conditions)
    comparison = compare(baseline, run, scorer)
    if rules.min_coverage is not None:
        conditions.append(coverage(baseline, run, rules.min_coverage))
    else:
        conditions += safeguards.vanished(baseline, run, offered)
    if rules.max_broken is not None:
        conditions.append(breakage(comparison, rules.max_broken))
    gated = list(dict.fromkeys(rules.gate_metric)) or comparison.headline
    drops = list(_drops(comparison, gated, rules))
    by_default = not (rules.gate_metric or rules.max_drop or rules.rule_out_drop)
    if by_default and run.epochs == baseline.epochs == 1 and all(each.holds for each in drops):
        drops += _all_one_way(comparison, gated)
    changes = _gated_changes(comparison, gated)
    if changes and all(drop.holds for drop in drops):
        drops += safeguards.collapsed(changes, rules.max_drop)
        if saved and saved is not baseline:
            drops += safeguards.sunk(saved, run, scorer, changes)
        if not _could_fail(baseline.sharing(run), changes, rules):
            drops.append(_NOTHING_TO_LOSE)
    return Decision([*conditions, *drops], comparison, gated, run, rules)


def _could_fail(baseline: Run, gated: Sequence[Change], rules: GateSettings) -> bool:
    """Tell whether a run in which everything failed would fail the gate."""
    # To allow 100 points is to switch this test off on purpose.
    allowed = rules.max_drop if rules.max_drop < 100 else 0
    if any(safeguards.can_drop(change, allowed) for change in gated):
        return True
    if any(bound > 0 for _, bound in rules.fail_under):
        return True
    breakable = safeguards.breakable_samples(baseline.records)
    if rules.max_broken is not None and breakable > rules.max_broken:
        return True
    worst = map(safeguards.at_worst, gated)
    return rules.rule_out_drop and not all(
        _ruled_out(change, rules.max_drop).holds for change in worst
    )


def _gated_changes(comparison: Comparison, gated: Sequence[str]) -> list[Change]:
    return [comparison.metrics[name] for name in gated if name in comparison.metrics]


def _all_one_way(comparison: Comparison, gated: Sequence[str]) -> Iterator[Condition]:
    """Samples may break in different metrics, too few in each for its test.

    With none fixed, this is the worst of all deals in every metric at once. So it is left to fail
    here only when no deal could fail the tests, and the false alarms do not add up.
    """
    moves = [
        (name, gain)
        for change in _gated_changes(comparison, gated)
        for name, gain in zip(change.merits, change.gains, strict=True)
        if gain
    ]
    broke = len({name for name, _ in moves})
    if all(gain < 0 for _, gain in moves) and (p_value := mcnemar(broke, 0)) <= FALSE_ALARMS:
        text = f"{plural(broke, 'sample')} got worse and none better, which is not noise"
        yield Condition(False, f"{text} ({_p(p_value)}).")


def _bound(metrics: Mapping[str, Metric], name: str, bound: float) -> Condition:
    metric = metrics.get(name)
    if metric is None:
        return Condition(False, f"No data in this run: {unknown('metric', name, metrics)}")
    if metric.value is None:
        return Condition(False, f"{name} has no data in this run.")
    value = metric.value * metric.scale
    if metric.higher_is_better:
        holds = value >= bound - SLACK
        relation, note = ("at least" if holds else "under") + " the floor", ""
    else:
        holds = value <= bound + SLACK
        relation, note = ("within" if holds else "over") + " the ceiling", " (less is better)"
    unit = "%" if metric.percent else ""
    return Condition(
        holds, f"{name} is {apart(value, bound)}{unit}, {relation} of {bound:.10g}{unit}{note}."
    )


def _drops(
    comparison: Comparison, gated: Sequence[str], rules: GateSettings
) -> Iterator[Condition]:
    if not comparison.items:
        yield Condition(False, "This run and the baseline have no samples in common.")
        return
    if not gated:
        yield Condition(False, "The runs have no headline metric in common; name one to gate.")
    family = Family(change.deals for change in _gated_changes(comparison, gated))
    for name in gated:
        change = comparison.metrics.get(name)
        if change is None:
            hint = unknown("metric", name, comparison.metrics)
            yield Condition(False, f"No data in both runs: {hint}")
        elif rules.rule_out_drop:
            yield replace(_ruled_out(change, rules.max_drop), metric=name)
        else:
            yield replace(_shown_to_drop(change, rules.max_drop, family), metric=name)


def _shown_to_drop(change: Change, allowed: float, family: Family) -> Condition:
    metric = change.after
    drop = change.drop * metric.scale
    if drop <= SLACK:
        return Condition(True, f"{metric.name} is no worse than in the baseline.")
    verb = "dropped" if metric.higher_is_better else "rose (less is better)"
    moved = f"{metric.name} {verb} by {apart(drop, allowed)}{_unit(metric)}"
    if drop <= allowed + SLACK:
        return Condition(True, f"{moved}, within the {allowed:.10g} allowed.")
    p_value = _p(change.p_value)
    if family.is_noise(change.p_value):
        level = FALSE_ALARMS if change.p_value > FALSE_ALARMS else family.level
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
    return Condition(False, f"{subject} is not ruled out; it could be {apart(largest, allowed)}.")


def _unit(metric: Metric) -> str:
    return " points" if metric.percent else ""


def _p(p_value: float) -> str:
    return "p < 0.0001" if p_value < 0.0001 else f"p = {p_value:.2g}"


def needs_baseline(settings: GateSettings) -> bool:
    """Tell whether an option says how to compare the run with a baseline."""
    if settings.max_broken is not None or settings.min_coverage is not None:
        return True
    return _tunes_drops(settings)


def has_conditions(settings: GateSettings) -> bool:
    """Tell whether any option sets a condition, apart from naming a baseline."""
    return bool(settings.fail_under or settings.fail_over) or needs_baseline(settings)


def without_baseline(settings: GateSettings) -> GateSettings:
    """Keep only the conditions that a run can be held to on its own."""
    ceilings = tuple(ceiling for ceiling in settings.fail_over if not ceiling.relative)
    return GateSettings(fail_under=settings.fail_under, fail_over=ceilings)


def _tunes_drops(settings: GateSettings) -> bool:
    return bool(settings.gate_metric or settings.max_drop or settings.rule_out_drop)
