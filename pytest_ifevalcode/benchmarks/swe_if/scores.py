"""SWE-IF's metrics. A name with no count is that of the largest count in the run."""

from __future__ import annotations

import dataclasses
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ...core.scores import Record, Score


def scores(records: Sequence[Record]) -> Iterator[Score]:
    modes: dict[str, dict[int, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        facts = record.verdict.facts
        if (count := facts.get("instructions")) is not None:
            modes[facts.get("metric_prefix", "")][count].append(record)
    for prefix, by_count in modes.items():
        for count in sorted(by_count):
            for score in _named(count, by_count[count], _tested(by_count.get(0, ()))):
                yield dataclasses.replace(score, metric=prefix + score.metric)


def _tested(records: Sequence[Record]) -> Record | None:
    return next((record for record in records if record.check == "correctness"), None)


def _named(count: int, records: Sequence[Record], bare: Record | None) -> Iterator[Score]:
    curves = list(_curves(count, records, bare))
    if records[0].verdict.facts.get("headline"):
        values = {score.metric: score.earned for score in curves}
        standard = {"correctness": values.get("pass@1"), "instruction": values.get("task_level")}
        if None not in standard.values():
            yield Score("overall_accuracy", all(standard.values()))
        yield from (Score(name, value) for name, value in standard.items() if value is not None)
        yield from curves
        yield from _breakdowns(records)
    for score in curves:
        yield dataclasses.replace(score, metric=f"{score.metric}:{count}")


def _curves(count: int, records: Sequence[Record], bare: Record | None) -> Iterator[Score]:
    """Those whose checks were all judged. `bare` is the same task's with no instructions."""
    tested = _tested(records)
    if tested:
        yield Score("pass@1", tested.verdict.passed)
    if tested and bare and count:
        before = bare.verdict.passed
        yield Score("regression", before - tested.verdict.passed, before, higher_is_better=False)
    followed = [record.verdict.passed for record in records if record.check == "instruction"]
    if count and len(followed) == count:
        share = sum(followed) / count
        yield Score("instruction_level", share)
        yield Score("task_level", all(followed))
        if tested:
            weight = tested.verdict.facts.get("composite_weight", 0.5)
            yield Score("composite", weight * share + (1 - weight) * tested.verdict.passed)


def _breakdowns(records: Sequence[Record]) -> Iterator[Score]:
    for record in records:
        if record.rule:
            yield Score(f"position:{record.verdict.facts.get('position')}", record.verdict.passed)
            yield Score(f"category:{record.rule.partition('_')[0]}", record.verdict.passed)
            yield Score(f"rule:{record.rule}", record.verdict.passed)
