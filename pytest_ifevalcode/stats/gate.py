"""Decides whether a run is good enough. The gate never holds for want of evidence."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..config.settings import GateSettings
from ..core.names import unknown_name
from ..core.scores import CheckKey
from ..core.text import plural
from ..runs.run import Run
from . import limits, safeguards
from .change import Change
from .comparable import require_comparable
from .comparison import Comparison, compare
from .family import FALSE_ALARMS, Family
from .limits import SLACK, format_against
from .limits import Condition as Condition
from .metrics import Metric, Scorer, measure
from .power import Shortfall, detectable_drop, find_shortfall
from .sequential import Breakage, DrawsWanted, SequentialResult, examine
from .significance import mcnemar

_NOTHING_TO_LOSE = Condition.unmet(
    "No run could have failed this gate: the baseline has no score to lose, beyond any drop that "
    "is allowed. Save a better baseline, or set a floor with --ifevalcode-fail-under.",
)


@dataclass(frozen=True)
class Decision:
    """The conditions that a run was held to, and the evidence that the reports show for them."""

    conditions: Sequence[Condition]
    comparison: Comparison | None = None
    gated: Sequence[str] = ()
    """The names of the metrics that were gated against the baseline."""
    run: Run | None = field(default=None, repr=False)
    settings: GateSettings = field(default_factory=GateSettings)
    sequential: SequentialResult | None = None
    """It is set if the gate chose the draws."""

    @property
    def holds(self) -> bool:
        return _all_hold(self.conditions)

    @property
    def changes(self) -> dict[str, Change]:
        """How each gated metric moved, by its name."""
        if self.comparison is None:
            return {}
        return self.comparison.changes_in(self.gated)

    @cached_property
    def level(self) -> float:
        """The p-value at which a drop is no longer noise."""
        return _family(self.changes).level

    @cached_property
    def clear_drops(self) -> dict[str, float]:
        """The drops that the gate told from noise and failed on, by the names of their metrics."""
        if self.settings.rule_out_drop:
            return {}
        failed = {condition.metric for condition in self.conditions if not condition.holds}
        family = _family(self.changes, self.sequential)
        drops = {}
        for name, change in self.changes.items():
            if name in failed and change.drop > 0 and not family.is_noise(change.p_value):
                drops[name] = change.drop
        if self.sequential and self.sequential.breakage:
            drops.update(self.sequential.breakage.drops)
        return drops

    def detects(self, name: str) -> float | None:
        """The smallest drop of a gated metric that would not be noise, if there is any."""
        smallest = detectable_drop(self.changes[name], self.level)
        # That is an estimate from the draws in the table, and the gate may have seen a smaller one.
        drops = [drop for drop in (smallest, self.clear_drops.get(name)) if drop is not None]
        return min(drops, default=None)

    @property
    def shortfall(self) -> Shortfall | None:
        """What the runs lack to see a drop that matters. A gate that fails has seen enough."""
        if self.run is None or self.sequential or self.settings.rule_out_drop or not self.holds:
            return None
        return find_shortfall(self.run, self.changes.values(), self.settings.max_drop, self.level)


def _needs_baseline(settings: GateSettings) -> bool:
    """Tell whether an option says how to compare the run with a baseline."""
    if settings.max_broken is not None or settings.min_coverage is not None:
        return True
    return _tunes_drops(settings)


def has_conditions(settings: GateSettings) -> bool:
    """Tell whether any option sets a condition, apart from naming a baseline."""
    return bool(settings.fail_under or settings.fail_over) or _needs_baseline(settings)


def without_baseline(settings: GateSettings) -> GateSettings:
    """Keep only the conditions that a run can be held to on its own."""
    ceilings = tuple(ceiling for ceiling in settings.fail_over if not ceiling.relative)
    return GateSettings(fail_under=settings.fail_under, fail_over=ceilings)


def decide(
    run: Run,
    scorer: Scorer,
    settings: GateSettings,
    baseline: Run | None = None,
    *,
    saved: Run | None = None,
    offered: Collection[CheckKey] | None = None,
) -> Decision:
    """Decide the gate for the engine. Raises InputError if the baseline cannot be compared.

    `saved` is the baseline before it was judged again. `offered` are all the checks of the data
    set, if the caller has loaded it.
    """
    if not run.complete:
        return Decision([Condition.unmet(f"The run is incomplete: {gap}.") for gap in run.gaps])
    if not run.judged:
        return Decision([Condition.unmet("No item was judged.")])

    metrics = measure(run, scorer) if settings.fail_under else {}
    conditions = [limits.check_floor(metrics, name, bound) for name, bound in settings.fail_under]
    conditions += [limits.check_ceiling(run, baseline, bound) for bound in settings.fail_over]
    if baseline is None:
        if _needs_baseline(settings):
            conditions.append(Condition.unmet("There is no baseline to measure a drop from."))
        return Decision(conditions)

    sequential = None
    if run.auto and not settings.rule_out_drop:
        require_comparable(baseline, run)
        outcome = examine(baseline, run, scorer, settings)
        if isinstance(outcome, DrawsWanted):
            conditions.append(_describe_missing_draws(outcome))
        else:
            sequential = outcome
            conditions.append(_describe_draws(baseline, run, sequential))

    comparison = compare(baseline, run, scorer, sequential.changes if sequential else None)
    if settings.min_coverage is not None:
        conditions.append(limits.check_coverage(baseline, run, settings.min_coverage))
    else:
        conditions += safeguards.check_vanished(baseline, run, offered)
    if settings.max_broken is not None:
        conditions.append(limits.check_breakage(comparison, settings.max_broken))

    gated = list(dict.fromkeys(settings.gate_metric or comparison.headline))
    changes = list(comparison.changes_in(gated).values())
    drops = list(_check_drops(comparison, gated, settings, sequential))
    has_one_epoch = run.epochs == baseline.epochs == 1 and not sequential
    if has_one_epoch and not _tunes_drops(settings) and _all_hold(drops):
        drops += _check_all_one_way(changes)
    if changes and _all_hold(drops):  # no drop was seen, but could one have been?
        drops += safeguards.check_collapsed(changes, settings.max_drop)
        if saved and saved is not baseline:
            drops += safeguards.check_sunk(saved, run, scorer, changes)
        if not _could_fail(baseline.shared_with(run), changes, settings):
            drops.append(_NOTHING_TO_LOSE)
    return Decision(conditions + drops, comparison, gated, run, settings, sequential)


def _describe_missing_draws(missing: DrawsWanted) -> Condition:
    return Condition.unmet(
        f"The gate is undecided: it needs {missing.draws} draws of "
        f"{plural(len(missing.samples), 'sample')}, and this run's were chosen for another "
        "baseline or other options. Run it again with these; its replies are in the cache.",
    )


def _describe_draws(baseline: Run, run: Run, sequential: SequentialResult) -> Condition:
    draws = sum(sequential.used.values())
    sides = " on each side" if run.auto == baseline.auto == "both" else ""
    text = (
        f"The gate took {plural(draws, 'draw')}{sides}, and compares {sequential.draws} "
        "of each sample. The run's own scores rest on the first."
    )
    if baseline.epochs == 1 and not sides:
        text += " A baseline of one epoch can hide a few broken samples, so save one with more."
    return Condition.met(text)


def _family(changes: Mapping[str, Change], sequential: SequentialResult | None = None) -> Family:
    allowance = sequential.allowance if sequential else FALSE_ALARMS
    return Family([change.test for change in changes.values()], allowance)


def _all_hold(conditions: Iterable[Condition]) -> bool:
    return all(condition.holds for condition in conditions)


def _tunes_drops(settings: GateSettings) -> bool:
    return bool(settings.gate_metric or settings.max_drop or settings.rule_out_drop)


def _could_fail(baseline: Run, gated: Sequence[Change], settings: GateSettings) -> bool:
    """Tell whether a run in which everything failed would fail the gate."""
    # To allow 100 points is to switch this test off on purpose.
    allowed = settings.max_drop if settings.max_drop < 100 else 0
    if any(safeguards.can_drop(change, allowed) for change in gated):
        return True
    if any(bound > 0 for _, bound in settings.fail_under):
        return True
    breakable = {record.sample for record in baseline.records if record.verdict.status != "failed"}
    if settings.max_broken is not None and len(breakable) > settings.max_broken:
        return True
    if not settings.rule_out_drop:
        return False
    worst = [safeguards.at_worst(change) for change in gated]
    return not _all_hold(_check_ruled_out(change, settings.max_drop) for change in worst)


def _check_all_one_way(gated: Sequence[Change]) -> Iterator[Condition]:
    """Object to samples that broke in different metrics, too few in each for its own test.

    With none fixed, this is the worst permutation in every metric at once. So it is left to fail
    here only when no permutation could fail the tests, and the false alarms do not add up.
    """
    if any(change.fixed for change in gated):
        return
    worse = set()
    for change in gated:
        worse.update(change.worse_samples)
    p_value = mcnemar(len(worse), 0)
    if p_value <= FALSE_ALARMS:
        text = f"{plural(len(worse), 'sample')} got worse and none better, which is not noise"
        yield Condition.unmet(f"{text} ({_p_in_words(p_value)}).")


def _check_drops(
    comparison: Comparison,
    gated: Sequence[str],
    settings: GateSettings,
    sequential: SequentialResult | None,
) -> Iterator[Condition]:
    if not comparison.items:
        yield Condition.unmet("This run and the baseline have no samples in common.")
        return
    if not gated:
        yield Condition.unmet("The runs have no headline metric in common; name one to gate.")
    changes = comparison.changes_in(gated)
    family = _family(changes, sequential)
    for name in gated:
        if name not in changes:
            hint = unknown_name("metric", name, comparison.metrics)
            yield Condition.unmet(f"No data in both runs: {hint}")
        elif sequential and sequential.breakage and name in sequential.breakage.drops:
            yield _describe_breakage(sequential.breakage, name)
        elif settings.rule_out_drop:
            yield _check_ruled_out(changes[name], settings.max_drop)
        else:
            yield _check_drop(changes[name], settings.max_drop, family)


def _check_drop(change: Change, allowed: float, family: Family) -> Condition:
    """Fail only on a drop that is both more than is allowed and more than noise."""
    metric = change.after
    drop = change.drop * metric.scale
    if drop <= SLACK:
        return Condition.met(f"{metric.name} is no worse than in the baseline.", metric.name)
    verb = "dropped" if metric.higher_is_better else "rose (less is better)"
    movement = f"{metric.name} {verb} by {format_against(drop, allowed)}{_unit(metric)}"
    if drop <= allowed + SLACK:
        return Condition.met(f"{movement}, within the {allowed:.10g} allowed.", metric.name)
    p_value = _p_in_words(change.p_value)
    if family.is_noise(change.p_value):
        level = FALSE_ALARMS if change.p_value > FALSE_ALARMS else family.level
        text = f"{movement}, which could be noise ({p_value}, over {level:.2g})."
        return Condition.met(text, metric.name)
    text = f"{movement}, more than the {allowed:.10g} allowed, and it is not noise ({p_value})."
    return Condition.unmet(text, metric.name)


def _describe_breakage(breakage: Breakage, name: str) -> Condition:
    broken = plural(len(breakage.samples), "sample")
    movement = f"{broken} broke and {breakage.fixed or 'none'} got fixed"
    p_value = _p_in_words(breakage.p_value)
    return Condition.unmet(f"{name} dropped as {movement}, and it is not noise ({p_value}).", name)


def _check_ruled_out(change: Change, allowed: float) -> Condition:
    """Hold only if the interval leaves no room for a drop as large as is allowed."""
    metric = change.after
    largest = change.largest_drop * metric.scale
    noun = "drop" if metric.higher_is_better else "rise"
    subject = f"{metric.name}: a {noun} of {allowed:.10g}{_unit(metric)}"
    if largest < allowed:
        return Condition.met(f"{subject} is ruled out.", metric.name)
    text = f"{subject} is not ruled out; it could be {format_against(largest, allowed)}."
    return Condition.unmet(text, metric.name)


def _unit(metric: Metric) -> str:
    return " points" if metric.percent else ""


def _p_in_words(p_value: float) -> str:
    return "p < 0.0001" if p_value < 0.0001 else f"p = {p_value:.2g}"
