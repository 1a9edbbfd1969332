"""Rates that any benchmark's records give: by instruction type and by failure reason."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ...core.scores import Label, Record, Score
from ...runs.run import Run
from ...stats.metrics import Metric, measure
from ..notes import MOST_REASONS, reason

_MOST_TYPES = 20


@dataclass(frozen=True)
class Breakdown:
    title: str
    caption: str
    members: Sequence[str]
    metrics: Sequence[Mapping[str, Metric]]
    """For each run, by member."""
    filters: Mapping[str, str]


def instruction_types(record: Record) -> list[str]:
    types = record.verdict.facts.get("instruction_types")
    return list(dict.fromkeys(map(str, types))) if isinstance(types, list | tuple) else []


def by_instruction_type(runs: Sequence[Run]) -> Breakdown:
    def scorer(records: Sequence[Record]) -> Iterator[Score]:
        for record in records:
            if record.check == "instruction":
                for each in instruction_types(record):
                    yield Label(each).score(record.verdict.passed)

    metrics = [measure(_without_pass_at_k(run), scorer) for run in runs]
    uses = Counter({name: len(each.samples) for run in metrics for name, each in run.items()})
    members, note = _commonest(uses, _MOST_TYPES)
    caption = f"Instruction checks passed. A sample counts under each of its types.{note}"
    filters = {"type": "*", "check": "instruction"}
    return Breakdown("instruction by type", caption, members, metrics, filters)


def by_failure_reason(runs: Sequence[Run]) -> Breakdown:
    failures = (r.verdict for run in runs for r in run.records if r.verdict.status == "failed")
    members, note = _commonest(Counter(map(reason, failures)), MOST_REASONS)

    def scorer(records: Sequence[Record]) -> Iterator[Score]:
        reasons = [reason(record.verdict) for record in records if not record.verdict.passed]
        for each in members:
            yield Label(each).score(reasons.count(each), len(records), higher_is_better=False)

    metrics = [measure(run, scorer) for run in runs]
    caption = f"As a share of all judged items.{note}"
    filters = {"reason": "*", "status": "failed"}
    return Breakdown("failures by reason", caption, members, metrics, filters)


def _without_pass_at_k(run: Run) -> Run:
    return replace(run, epochs=1)


def _commonest(uses: Counter[str], most: int) -> tuple[list[str], str]:
    note = f" The {most} commonest of {len(uses):,} are shown." if len(uses) > most else ""
    return [name for name, _ in uses.most_common(most)], note
