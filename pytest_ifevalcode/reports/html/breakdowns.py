"""Rates that any benchmark's records give: by instruction type and by failure reason."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ...core.scores import Meaning, MetricLabel, Record, Score
from ...runs.run import Run
from ...stats.metrics import Metric, Scorer, measure
from ..notes import MOST_REASONS, reason

_MOST_TYPES = 20


@dataclass(frozen=True)
class Breakdown:
    title: str
    about: str
    members: Sequence[str]
    metrics: Sequence[Mapping[str, Metric]]
    """For each run, by member."""


def instruction_types(record: Record) -> list[str]:
    types = record.verdict.facts.get("instruction_types")
    if not isinstance(types, list | tuple):
        return []
    return list(dict.fromkeys(str(name) for name in types))


def by_instruction_type(runs: Sequence[Run]) -> Breakdown:
    def covers(record: Record, member: str | None) -> bool:
        return record.check == "instruction" and member in instruction_types(record)

    meaning = Meaning("instruction checks that pass, under each of their types", covers=covers)

    def scorer(records: Sequence[Record]) -> Iterator[Score]:
        for record in records:
            if record.check != "instruction":
                continue
            for name in instruction_types(record):
                yield MetricLabel("type", member=name, meaning=meaning).score(record.verdict.passed)

    metrics = [_by_member(run, scorer) for run in runs]
    uses: Counter[str] = Counter()
    for by_type in metrics:
        for name, metric in by_type.items():
            uses[name] = len(metric.samples)
    members, note = _commonest(uses, _MOST_TYPES)
    return Breakdown("instruction by type", meaning.about + note, members, metrics)


def by_failure_reason(runs: Sequence[Run]) -> Breakdown:
    def covers(record: Record, member: str | None) -> bool:
        return record.verdict.status == "failed" and reason(record.verdict) == member

    meaning = Meaning("as a share of all judged items", covers=covers)
    uses: Counter[str] = Counter()
    for run in runs:
        uses.update(reason(record.verdict) for record in run.judged if not record.verdict.passed)
    members, note = _commonest(uses, MOST_REASONS)
    labels = [MetricLabel("reason", member=member, meaning=meaning) for member in members]

    def scorer(records: Sequence[Record]) -> Iterator[Score]:
        reasons = [reason(record.verdict) for record in records if not record.verdict.passed]
        for label in labels:
            failures = reasons.count(str(label.member))
            yield label.score(failures, len(records), higher_is_better=False)

    metrics = [_by_member(run, scorer) for run in runs]
    return Breakdown("failures by reason", meaning.about + note, members, metrics)


def _by_member(run: Run, scorer: Scorer) -> dict[str, Metric]:
    metrics = [metric for metric in measure(run, scorer).values() if metric.source is None]
    return {str(metric.label.member): metric for metric in metrics}


def _commonest(uses: Counter[str], limit: int) -> tuple[list[str], str]:
    note = f"; the {limit} commonest of {len(uses):,} are shown" if len(uses) > limit else ""
    return [name for name, _ in uses.most_common(limit)], note
