"""Pairs a run with a baseline on the items that both have."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..core.scores import CORRECTNESS, CheckKey, Record
from ..runs.run import Run
from .change import Change, paired
from .comparable import require_comparable
from .metrics import Scorer, measure

RULE_FILE = "rules"
"""The setting that names it."""


@dataclass(frozen=True)
class Pair:
    """One check's verdicts in both runs, with a record for each epoch."""

    before: Sequence[Record]
    after: Sequence[Record]

    @property
    def worst(self) -> Record:
        """In the new run; a draw that failed, if there is one."""
        return min(self.after, key=lambda record: record.verdict.passed)

    @property
    def item(self) -> str:
        return self.worst.item

    @property
    def gain(self) -> float:
        return _pass_rate(self.after) - _pass_rate(self.before)


@dataclass(frozen=True)
class Difference:
    """A setting that is not the same in both runs, as JSON values. None is not set."""

    setting: str
    before: Any
    after: Any


@dataclass(frozen=True)
class Comparison:
    metrics: Mapping[str, Change]
    differences: Sequence[Difference]
    changed_prompts: int
    """In how many samples the opening prompt differs."""
    edited_samples: int
    broke: Sequence[Pair]
    fixed: Sequence[Pair]
    samples: int
    """In common, of `baseline_samples`."""
    baseline_samples: int
    items: int
    """In common, of `baseline_items`. The epochs of one check count as one item."""
    baseline_items: int
    new_items: int
    """Those that only the new run has."""
    with_rules: Change | None = None
    """If only one of the runs has a rules file: correctness, from the other run to that one."""
    unpaired: Sequence[str] = ()
    """The run's headline metrics that rest on checks which the baseline does not share."""

    @property
    def headline(self) -> list[str]:
        return [name for name, change in self.metrics.items() if change.after.label.headline]


def compare(baseline: Run, run: Run, scorer: Scorer) -> Comparison:
    """Raises InputError if the two runs' verdicts do not mean the same."""
    require_comparable(baseline, run)
    old, new = _by_key(baseline.judged), _by_key(run.judged)
    pairs = [Pair(old[key], records) for key, records in new.items() if key in old]
    before = measure(replace(baseline, records=[r for p in pairs for r in p.before]), scorer, run)
    after = measure(replace(run, records=[r for p in pairs for r in p.after]), scorer)
    metrics: dict[str, Change] = {}
    for name, metric in after.items():
        if name in before and (change := paired(before[name], metric)):
            if metric.source and baseline.epochs != run.epochs:
                change = replace(change, source=metrics.get(metric.source))
            metrics[name] = change
    moved = [pair for pair in pairs if pair.gain]
    firsts = [(pair.before[0], pair.after[0]) for pair in pairs]
    return Comparison(
        metrics=metrics,
        differences=list(_differences(baseline, run)),
        changed_prompts=len({a.sample for a, b in firsts if _prompts_differ(a, b)}),
        edited_samples=len({a.sample for a, b in firsts if a.sample_hash != b.sample_hash}),
        broke=[pair for pair in moved if pair.gain < 0],
        fixed=[pair for pair in moved if pair.gain > 0],
        samples=len({pair.after[0].sample for pair in pairs}),
        baseline_samples=len({sample for sample, *_ in old}),
        items=len(pairs),
        baseline_items=len(old),
        new_items=len(new) - len(pairs),
        with_rules=_with_rules(baseline, run, metrics.get(CORRECTNESS.name)),
        unpaired=[
            name
            for name, metric in measure(run, scorer).items()
            if metric.label.headline and name not in metrics
        ],
    )


def _with_rules(baseline: Run, run: Run, change: Change | None) -> Change | None:
    before, after = (bool(each.options.get(RULE_FILE)) for each in (baseline, run))
    if change is None or before == after:
        return None
    return change if after else Change(change.after, change.before)


def _by_key(records: Iterable[Record]) -> Mapping[CheckKey, list[Record]]:
    grouped = defaultdict(list)
    for record in records:
        grouped[record.key].append(record)
    return grouped


def _pass_rate(records: Sequence[Record]) -> float:
    return sum(record.verdict.passed for record in records) / len(records)


def _differences(baseline: Run, run: Run) -> Iterator[Difference]:
    old, new = _conditions(baseline), _conditions(run)
    for name in {**old, **new}:
        if old.get(name) != new.get(name):
            yield Difference(name, old.get(name), new.get(name))


def _prompts_differ(before: Record, after: Record) -> bool:
    """Only the opening prompt counts, since later ones hold the model's own replies."""
    if not (before.exchanges and after.exchanges):
        return False
    return [*before.exchanges[0].messages] != [*after.exchanges[0].messages]


def _conditions(run: Run) -> dict[str, Any]:
    conditions = {**run.options, **run.limits, **run.model}
    if isinstance(conditions.get("parameters"), Mapping):
        conditions |= conditions.pop("parameters")
    conditions |= {"dataset": run.dataset, "epochs": run.epochs, "sandbox": run.sandbox}
    conditions["dropped parameters"] = sorted(run.usage.dropped_parameters)
    # As JSON, since a run that was never saved may hold tuples where the baseline has lists.
    stored: dict[str, Any] = json.loads(json.dumps(conditions))
    return {name: value for name, value in stored.items() if value not in ("", [], {})}
