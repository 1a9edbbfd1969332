"""SWE-IF's metrics. A name with no count is that of the largest count in the run."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...core.scores import CORRECTNESS, INSTRUCTION, OVERALL, RULE, Label, Record, Score


def scores(records: Sequence[Record]) -> Iterator[Score]:
    modes: dict[str, dict[int, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        facts = record.verdict.facts
        if (count := facts.get("instructions")) is not None:
            modes[facts.get("metric_prefix", "")][count].append(record)
    for prefix, by_count in modes.items():
        bare = _tested(by_count.get(0, ()))
        for count, judged in sorted(by_count.items()):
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
        yield replace(label, subject=prefix + label.subject).score(passed)


def _curves(
    prefix: str, member: str | None, count: int, records: Sequence[Record], bare: Record | None
) -> Iterator[Score]:
    """Those whose checks were all judged. `bare` is the same task's with no instructions."""

    def label(subject: str) -> Label:
        return Label(prefix + subject, member=member, headline=member is None)

    tested = _tested(records)
    if tested:
        yield Label.pass_at_1(prefix, member=member).score(tested.verdict.passed)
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
            members = {
                "position": str(record.verdict.facts.get("position")),
                "category": record.rule.partition("_")[0],
                RULE: record.rule,
            }
            for subject, member in members.items():
                yield Label(prefix + subject, member=member).score(record.verdict.passed)
