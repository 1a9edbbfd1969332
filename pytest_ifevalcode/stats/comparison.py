"""Pairs a run with a baseline on the items that both have."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ..core.scores import CORRECTNESS, CheckKey, Record
from ..runs.pairing import on_shared_checks
from ..runs.run import Run
from .change import Change, paired
from .comparable import require_comparable
from .family import FALSE_ALARMS
from .guidance import GuidanceChanges, compare_guidance
from .metrics import Scorer, measure
from .significance import fisher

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
        return min(self.after, key=_holds)

    @property
    def item(self) -> str:
        return self.worst.item

    @property
    def gain(self) -> float:
        (old, n), (new, m) = self._counts
        return new / m - old / n

    @property
    def is_plain(self) -> bool:
        """Whether it went from always to never or back, or further than its own noise explains."""
        if abs(self.gain) in (0, 1):
            return bool(self.gain)
        better, worse = self._counts if self.gain < 0 else self._counts[::-1]
        return fisher(better, worse) <= FALSE_ALARMS

    @property
    def tally(self) -> str:
        """Such as "5/5 -> 0/5". Empty for one draw in each run."""
        if len(self.before) == len(self.after) == 1:
            return ""
        return " -> ".join(f"{passes}/{draws}" for passes, draws in self._counts)

    @cached_property
    def _counts(self) -> list[tuple[int, int]]:
        return [(sum(map(_holds, run)), len(run)) for run in (self.before, self.after)]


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
    """Plainly, as also for `fixed`."""
    fixed: Sequence[Pair]
    flaky: Sequence[Pair]
    """The other checks whose draws disagree within a run. Those that fell most come first."""
    samples: int
    """In common, of `baseline_samples`."""
    baseline_samples: int
    items: int
    """In common, of `baseline_items`. The epochs of one check count as one item."""
    baseline_items: int
    new_items: int
    """Those that only the new run has."""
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


def compare(baseline: Run, run: Run, scorer: Scorer) -> Comparison:
    """Raises InputError if the two runs' verdicts do not mean the same."""
    require_comparable(baseline, run)
    baseline_checks, run_checks = _by_key(baseline.decided), _by_key(run.decided)
    old = _by_key(on_shared_checks(baseline, run).decided)
    new = _by_key(on_shared_checks(run, baseline).decided)
    pairs = [Pair(old[key], records) for key, records in new.items() if key in old]
    before = measure(replace(baseline, records=[r for p in pairs for r in p.before]), scorer, run)
    after = measure(replace(run, records=[r for p in pairs for r in p.after]), scorer)
    metrics: dict[str, Change] = {}
    for name, metric in after.items():
        if name in before and (change := paired(before[name], metric)):
            if metric.source:
                change = replace(change, source=metrics.get(metric.source))
            metrics[name] = change
    differing = [p for p in pairs if len({*map(_holds, (*p.before, *p.after))}) > 1]
    moved = [pair for pair in differing if pair.is_plain]
    firsts = [(pair.before[0], pair.after[0]) for pair in pairs]
    whole = after if len(pairs) == len(run_checks) else measure(run, scorer)
    return Comparison(
        metrics=metrics,
        differences=list(_differences(baseline, run)),
        changed_prompts=len({a.sample for a, b in firsts if _prompts_differ(a, b)}),
        edited_samples=len({a.sample for a, b in firsts if a.sample_hash != b.sample_hash}),
        broke=[pair for pair in moved if pair.gain < 0],
        fixed=[pair for pair in moved if pair.gain > 0],
        flaky=sorted((p for p in differing if not p.is_plain), key=lambda pair: pair.gain),
        samples=len({pair.after[0].sample for pair in pairs}),
        baseline_samples=len({sample for sample, *_ in baseline_checks}),
        items=len(pairs),
        baseline_items=len(baseline_checks),
        new_items=len(run_checks) - len(pairs),
        guidance=compare_guidance(baseline, run),
        with_rules=_with_rules(baseline, run, metrics.get(CORRECTNESS.name)),
        unpaired=[
            name for name, metric in whole.items() if metric.label.headline and name not in metrics
        ],
    )


def _with_rules(baseline: Run, run: Run, change: Change | None) -> Change | None:
    before, after = (bool(each.options.get(RULE_FILE)) for each in (baseline, run))
    if change is None or before == after:
        return None
    return change if after else Change(change.after, change.before)


def _holds(record: Record) -> bool:
    """A rule has broken if it fails now, whether it was followed before or did not apply."""
    return record.verdict.status != "failed"


def _by_key(records: Iterable[Record]) -> Mapping[CheckKey, list[Record]]:
    grouped = defaultdict(list)
    for record in records:
        grouped[record.key].append(record)
    return grouped


def _differences(baseline: Run, run: Run) -> Iterator[Difference]:
    old, new = _conditions(baseline), _conditions(run)
    if {baseline.sandbox, run.sandbox} & {"auto", ""}:  # a run from the cache starts none
        old.pop("sandbox", None)
        new.pop("sandbox", None)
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
    conditions |= {f"grader {name}": value for name, value in run.grader.items()}
    conditions["dropped parameters"] = sorted(run.usage.dropped_parameters)
    # As JSON, since a run that was never saved may hold tuples where the baseline has lists.
    stored: dict[str, Any] = json.loads(json.dumps(conditions))
    return {name: value for name, value in stored.items() if value not in ("", [], {})}
