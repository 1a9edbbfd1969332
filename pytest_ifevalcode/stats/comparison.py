"""Pairs a run with a baseline on the items that both have."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ..core.scores import CORRECTNESS, CheckKey, Record
from ..runs.pairing import on_shared_checks
from ..runs.run import Run
from .change import Change, gated_changes, pair_metrics
from .comparable import require_comparable
from .family import FALSE_ALARMS
from .guidance import GuidanceChanges, compare_guidance
from .metrics import Scorer, headline_names, measure
from .significance import fisher

RULE_FILE = "rules"
"""The setting that names a rules file."""


@dataclass(frozen=True)
class Pair:
    """One check's verdicts in both runs, with a record for each epoch."""

    before: Sequence[Record]
    after: Sequence[Record]

    @property
    def worst(self) -> Record:
        """A draw of the new run: one that failed, if there is one."""
        return min(self.after, key=_holds)

    @property
    def item(self) -> str:
        return self.worst.item

    @cached_property
    def gain(self) -> float:
        """How far the share of passes rose."""
        return pass_rate(self.after) - pass_rate(self.before)

    @property
    def has_mixed_draws(self) -> bool:
        passes = _passes(self.before) + _passes(self.after)
        return 0 < passes < len(self.before) + len(self.after)

    @property
    def has_plainly_moved(self) -> bool:
        """Whether the check went from always to never or back, or further than noise explains."""
        if self.gain == 0:
            return False
        if abs(self.gain) == 1:
            return True
        old = (_passes(self.before), len(self.before))
        new = (_passes(self.after), len(self.after))
        p_value = fisher(old, new) if self.gain < 0 else fisher(new, old)
        return p_value <= FALSE_ALARMS

    @property
    def tally(self) -> str:
        """A text such as "5/5 -> 0/5". It is empty for one draw in each run."""
        if len(self.before) == len(self.after) == 1:
            return ""
        return " -> ".join(f"{_passes(draws)}/{len(draws)}" for draws in (self.before, self.after))


@dataclass(frozen=True)
class Difference:
    """A setting that is not the same in both runs, as JSON values. None means not set."""

    setting: str
    before: Any
    after: Any


@dataclass(frozen=True)
class Comparison:
    """Everything that the gate and the reports know of a run against its baseline."""

    metrics: Mapping[str, Change]
    differences: Sequence[Difference]
    changed_prompts: int
    """In how many samples the opening prompt differs."""
    edited_samples: int
    broke: Sequence[Pair]
    """The checks that plainly got worse."""
    fixed: Sequence[Pair]
    """The checks that plainly got better."""
    flaky: Sequence[Pair]
    """The other checks whose draws disagree within a run. Those that fell most come first."""
    samples: int
    """How many samples the runs have in common."""
    baseline_samples: int
    items: int
    """How many items the runs have in common. The epochs of one check count as one item."""
    baseline_items: int
    new_items: int
    """How many items only the new run has."""
    guidance: GuidanceChanges
    with_rules: Change | None = None
    """If only one of the runs has a rules file: correctness, from the other run to that one."""
    unpaired: Sequence[str] = ()
    """The run's headline metrics that rest on checks which the baseline does not share."""

    @property
    def broken_samples(self) -> list[str]:
        return list(dict.fromkeys(pair.worst.sample for pair in self.broke))

    @property
    def headline(self) -> list[str]:
        return list(gated_changes(self.metrics))

    def changes_in(self, names: Iterable[str]) -> dict[str, Change]:
        """Pick the named metrics, leaving out any that one of the runs lacks."""
        return {name: self.metrics[name] for name in names if name in self.metrics}


def compare(
    baseline: Run, run: Run, scorer: Scorer, changes: Mapping[str, Change] | None = None
) -> Comparison:
    """Compare a run with its baseline. Raises InputError if their verdicts do not mean the same.

    `changes` are given by a gate that has chosen which draws to compare.
    """
    require_comparable(baseline, run)
    pairs = _pairs(baseline, run)
    changed_prompts = set()
    edited_samples = set()
    for pair in pairs:
        old, new = pair.before[0], pair.after[0]
        if _prompts_differ(old, new):
            changed_prompts.add(old.sample)
        if old.sample_hash != new.sample_hash:
            edited_samples.add(old.sample)

    if changes is None:
        changes = _changes_of(pairs, baseline, run, scorer)
    mixed = [pair for pair in pairs if pair.has_mixed_draws]
    moved_pairs = [pair for pair in mixed if pair.has_plainly_moved]
    flaky = [pair for pair in mixed if not pair.has_plainly_moved]
    return Comparison(
        metrics=changes,
        differences=list(_differences(baseline, run)),
        changed_prompts=len(changed_prompts),
        edited_samples=len(edited_samples),
        broke=[pair for pair in moved_pairs if pair.gain < 0],
        fixed=[pair for pair in moved_pairs if pair.gain > 0],
        flaky=sorted(flaky, key=lambda pair: pair.gain),
        samples=len({pair.worst.sample for pair in pairs}),
        baseline_samples=len({record.sample for record in baseline.decided}),
        items=len(pairs),
        baseline_items=len(group_by_check(baseline.decided)),
        new_items=len(group_by_check(run.decided)) - len(pairs),
        guidance=compare_guidance(baseline, run),
        with_rules=_with_rules(baseline, run, changes.get(CORRECTNESS.name)),
        unpaired=[name for name in headline_names(measure(run, scorer)) if name not in changes],
    )


def changes_between(baseline: Run, run: Run, scorer: Scorer) -> dict[str, Change]:
    """Work out only how each metric moved, for a caller that looks at the runs many times."""
    return _changes_of(_pairs(baseline, run), baseline, run, scorer)


def _pairs(baseline: Run, run: Run) -> list[Pair]:
    old = group_by_check(on_shared_checks(baseline, run).decided)
    new = group_by_check(on_shared_checks(run, baseline).decided)
    return [Pair(old[key], records) for key, records in new.items() if key in old]


def _changes_of(
    pairs: Sequence[Pair], baseline: Run, run: Run, scorer: Scorer
) -> dict[str, Change]:
    old_records: list[Record] = []
    new_records: list[Record] = []
    for pair in pairs:
        old_records += pair.before
        new_records += pair.after
    before = measure(replace(baseline, records=old_records), scorer, tagged_as=run)
    after = measure(replace(run, records=new_records), scorer)

    changes: dict[str, Change] = {}
    for name, metric in after.items():
        change = pair_metrics(before[name], metric) if name in before else None
        if change is None:
            continue
        if metric.source:
            change = replace(change, source=changes.get(metric.source))
        changes[name] = change
    return changes


def _with_rules(baseline: Run, run: Run, change: Change | None) -> Change | None:
    had_rules = bool(baseline.options.get(RULE_FILE))
    has_rules = bool(run.options.get(RULE_FILE))
    if change is None or had_rules == has_rules:
        return None
    return change if has_rules else change.swap_sides()


def _holds(record: Record) -> bool:
    """Tell whether the check did not fail. A rule that did not apply holds too."""
    return record.verdict.status != "failed"


def _passes(draws: Iterable[Record]) -> int:
    return sum(_holds(record) for record in draws)


def pass_rate(draws: Sequence[Record]) -> float:
    return _passes(draws) / len(draws)


def group_by_check(records: Iterable[Record]) -> dict[CheckKey, list[Record]]:
    """Put the epochs of each check together."""
    grouped = defaultdict(list)
    for record in records:
        grouped[record.key].append(record)
    return dict(grouped)


def _differences(baseline: Run, run: Run) -> Iterator[Difference]:
    old = _settings_of(baseline)
    new = _settings_of(run)
    if {baseline.sandbox, run.sandbox} & {"auto", ""}:  # a run from the cache starts none
        old.pop("sandbox", None)
        new.pop("sandbox", None)
    if run.auto:  # it suits a baseline of any number of epochs
        del old["epochs"], new["epochs"]
    for name in {**old, **new}:
        if old.get(name) != new.get(name):
            yield Difference(name, old.get(name), new.get(name))


def _prompts_differ(before: Record, after: Record) -> bool:
    """Whether the opening prompts differ. Later ones hold the model's own replies."""
    if not (before.exchanges and after.exchanges):
        return False
    return list(before.exchanges[0].messages) != list(after.exchanges[0].messages)


def _settings_of(run: Run) -> dict[str, Any]:
    settings = {**run.options, **run.limits, **run.model}
    if isinstance(settings.get("parameters"), Mapping):
        settings |= settings.pop("parameters")
    settings |= {"dataset": run.dataset, "epochs": run.epochs, "sandbox": run.sandbox}
    settings |= {f"grader {name}": value for name, value in run.grader.items()}
    settings["dropped parameters"] = sorted(run.usage.dropped_parameters)
    # As JSON, since a run that was never saved may hold tuples where the baseline has lists.
    stored: dict[str, Any] = json.loads(json.dumps(settings))
    return {name: value for name, value in stored.items() if value not in ("", [], {})}
