"""SWE-IF's metrics. A name with no count is that of the largest count in the run."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...core.scores import CORRECTNESS, INSTRUCTION, OVERALL, RULE, MetricLabel, Record, Score
from .meanings import by_count, member_of, of_instructions


def scores(records: Sequence[Record]) -> Iterator[Score]:
    modes: dict[str, dict[int, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        facts = record.verdict.facts
        if (count := facts.get("instructions")) is not None:
            modes[facts.get("metric_prefix", "")][count].append(record)
    for prefix, counts in modes.items():
        bare = _tested(counts.get(0, ()))
        for count, judged in sorted(counts.items()):
            if judged[0].verdict.facts.get("headline"):
                yield from _standard(prefix, count, judged)
                yield from _curves(prefix, None, count, judged, bare)
                yield from _breakdowns(prefix, judged)
            yield from _curves(prefix, str(count), count, judged, bare)


def _tested(records: Sequence[Record]) -> Record | None:
    return next((record for record in records if record.check == "correctness"), None)


def _followed(count: int, records: Sequence[Record]) -> list[bool]:
    """Empty unless all the instructions were judged."""
    followed = [record.verdict.passed for record in records if record.check == "instruction"]
    return followed if len(followed) == count else []


def _standard(prefix: str, count: int, records: Sequence[Record]) -> Iterator[Score]:
    tested, followed = _tested(records), _followed(count, records)
    whole = {CORRECTNESS: tested.verdict.passed} if tested else {}
    if followed:
        whole[INSTRUCTION] = all(followed)
    if tested and followed:
        whole = {OVERALL: all(whole.values()), **whole}
    for label, passed in whole.items():
        meaning = by_count(prefix, label.subject)
        yield replace(label, subject=prefix + label.subject, meaning=meaning).score(passed)


def _curves(
    prefix: str, member: str | None, count: int, records: Sequence[Record], bare: Record | None
) -> Iterator[Score]:
    """Those whose checks were all judged. `bare` is the same task's with no instructions."""

    def label(subject: str) -> MetricLabel:
        meaning = by_count(prefix, subject)
        return MetricLabel(
            prefix + subject, member=member, headline=member is None, meaning=meaning
        )

    tested = _tested(records)
    if tested:
        passes = MetricLabel.pass_at_1(prefix, member=member, meaning=by_count(prefix, "pass@1"))
        yield passes.score(tested.verdict.passed)
    if tested and bare and count:
        before, after = bare.verdict.passed, tested.verdict.passed
        yield label("regression").score(before - after, before, higher_is_better=False)
    if followed := _followed(count, records):
        share = sum(followed) / count
        yield label("instruction_level").score(share)
        yield label("task_level").score(all(followed))
        if tested:
            weight = tested.verdict.facts.get("composite_weight", 0.5)
            yield label("composite").score(weight * share + (1 - weight) * tested.verdict.passed)


def _breakdowns(prefix: str, records: Sequence[Record]) -> Iterator[Score]:
    for record in records:
        if record.rule:
            for subject in ("position", "category", RULE):
                meaning, member = of_instructions(prefix, subject), member_of(record, subject)
                label = MetricLabel(prefix + subject, member=member, meaning=meaning)
                yield label.score(record.verdict.passed)
