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
from .change import Change, pair_metrics
from .comparable import require_comparable
from .family import FALSE_ALARMS
from .guidance import GuidanceChanges, compare_guidance
from .metrics import Metric, Scorer, measure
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
        return _passes(self.after) / len(self.after) - _passes(self.before) / len(self.before)

    @property
    def has_mixed_draws(self) -> bool:
        passes = _passes(self.before) + _passes(self.after)
        return 0 < passes < len(self.before) + len(self.after)

    @property
    def has_plainly_moved(self) -> bool:
        """Whether the check went from always to never or back, or further than noise explains."""
        if abs(self.gain) in (0, 1):
            return self.gain != 0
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
        return [name for name, change in self.metrics.items() if change.after.label.headline]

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
        if _prompts_differ(pair.before[0], pair.after[0]):
            changed_prompts.add(pair.before[0].sample)
        if pair.before[0].sample_hash != pair.after[0].sample_hash:
            edited_samples.add(pair.before[0].sample)

    if changes is None:
        changes = _changes_of(pairs, baseline, run, scorer)
    new_items = len(_by_key(run.decided)) - len(pairs)
    whole = measure(run, scorer)
    headline = [name for name, metric in whole.items() if metric.label.headline]

    mixed = [pair for pair in pairs if pair.has_mixed_draws]
    moved = [pair for pair in mixed if pair.has_plainly_moved]
    flaky = [pair for pair in mixed if not pair.has_plainly_moved]
    return Comparison(
        metrics=changes,
        differences=list(_differences(baseline, run)),
        changed_prompts=len(changed_prompts),
        edited_samples=len(edited_samples),
        broke=[pair for pair in moved if pair.gain < 0],
        fixed=[pair for pair in moved if pair.gain > 0],
        flaky=sorted(flaky, key=lambda pair: pair.gain),
        samples=len({pair.worst.sample for pair in pairs}),
        baseline_samples=len({record.sample for record in baseline.decided}),
        items=len(pairs),
        baseline_items=len(_by_key(baseline.decided)),
        new_items=new_items,
        guidance=compare_guidance(baseline, run),
        with_rules=_with_rules(baseline, run, changes.get(CORRECTNESS.name)),
        unpaired=[name for name in headline if name not in changes],
    )


def changes_between(baseline: Run, run: Run, scorer: Scorer) -> dict[str, Change]:
    """Work out only how each metric moved, for a caller that looks at the runs many times."""
    return _changes_of(_pairs(baseline, run), baseline, run, scorer)


def _pairs(baseline: Run, run: Run) -> list[Pair]:
    old = _by_key(on_shared_checks(baseline, run).decided)
    new = _by_key(on_shared_checks(run, baseline).decided)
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
    return _pair_metrics(before, after)


def _pair_metrics(before: Mapping[str, Metric], after: Mapping[str, Metric]) -> dict[str, Change]:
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
    return change if has_rules else Change(change.after, change.before)


def _holds(record: Record) -> bool:
    """Tell whether the check did not fail. A rule that did not apply holds too."""
    return record.verdict.status != "failed"


def _passes(draws: Iterable[Record]) -> int:
    return sum(_holds(record) for record in draws)


def _by_key(records: Iterable[Record]) -> Mapping[CheckKey, list[Record]]:
    grouped = defaultdict(list)
    for record in records:
        grouped[record.key].append(record)
    return grouped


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
