"""SWE-IF's metrics, and their meanings. A name with no count is for the run's largest count."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...core.scores import (
    CORRECTNESS,
    INSTRUCTION,
    OVERALL,
    RULE,
    Meaning,
    MetricLabel,
    Record,
    Score,
)

_MEANINGS = {
    OVERALL.subject: OVERALL.meaning,
    CORRECTNESS.subject: CORRECTNESS.meaning,
    INSTRUCTION.subject: INSTRUCTION.meaning,
    "pass@1": Meaning("passes its tests", "tests passed", covers=CORRECTNESS.meaning.covers),
    "regression": Meaning(
        "share of passes lost to the instructions", "passes lost", covers=CORRECTNESS.meaning.covers
    ),
    "instruction_level": Meaning(
        "share of a task's instructions followed",
        "instructions followed",
        covers=INSTRUCTION.meaning.covers,
    ),
    "task_level": Meaning(
        "follows every instruction", "tasks that follow all", covers=INSTRUCTION.meaning.covers
    ),
    "composite": Meaning("instruction_level and pass@1, weighted", "composite score"),
}
_BREAKDOWNS = {"position": "position in the prompt", "category": "category", RULE: "rule"}


def scores(records: Sequence[Record]) -> Iterator[Score]:
    """Score one task. In a run of both modes, the multi-turn metrics have a prefix."""
    modes: dict[str, dict[int, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        count = record.verdict.facts.get("instructions")
        if count is not None:
            prefix = record.verdict.facts.get("metric_prefix", "")
            modes[prefix][count].append(record)
    for prefix, counts in modes.items():
        uninstructed = _correctness_record(counts.get(0, ()))
        for count, judged in sorted(counts.items()):
            if judged[0].verdict.facts.get("headline"):
                yield from _standard_scores(prefix, count, judged)
                yield from _scores_for_count(prefix, None, count, judged, uninstructed)
                yield from _breakdowns(prefix, judged)
            yield from _scores_for_count(prefix, str(count), count, judged, uninstructed)


def _correctness_record(records: Sequence[Record]) -> Record | None:
    return next((record for record in records if record.check == "correctness"), None)


def _instructions_followed(count: int, records: Sequence[Record]) -> list[bool]:
    """Tell for each instruction whether it was followed. It is empty unless all were judged."""
    followed = [record.verdict.passed for record in records if record.check == "instruction"]
    return followed if len(followed) == count else []


def _standard_scores(prefix: str, count: int, records: Sequence[Record]) -> Iterator[Score]:
    tested = _correctness_record(records)
    followed = _instructions_followed(count, records)
    passes = {}
    if tested and followed:
        passes[OVERALL] = tested.verdict.passed and all(followed)
    if tested:
        passes[CORRECTNESS] = tested.verdict.passed
    if followed:
        passes[INSTRUCTION] = all(followed)
    for label, passed in passes.items():
        meaning = _count_meaning(prefix, label.subject)
        yield replace(label, subject=prefix + label.subject, meaning=meaning).score(passed)


def _scores_for_count(
    prefix: str,
    member: str | None,
    count: int,
    records: Sequence[Record],
    uninstructed: Record | None,
) -> Iterator[Score]:
    """Yield the metrics for one count of instructions, where all their checks were judged.

    `uninstructed` is the record of the same task's tests when it was asked with no instructions.
    """

    def label(subject: str) -> MetricLabel:
        meaning = _count_meaning(prefix, subject)
        return MetricLabel(
            prefix + subject, member=member, headline=member is None, meaning=meaning
        )

    tested = _correctness_record(records)
    if tested:
        meaning = _count_meaning(prefix, "pass@1")
        passes = MetricLabel.pass_at_1(prefix, member=member, meaning=meaning)
        yield passes.score(tested.verdict.passed)
    if tested and uninstructed and count:
        before = uninstructed.verdict.passed
        after = tested.verdict.passed
        yield label("regression").score(before - after, before, higher_is_better=False)
    followed = _instructions_followed(count, records)
    if followed:
        share = sum(followed) / count
        yield label("instruction_level").score(share)
        yield label("task_level").score(all(followed))
        if tested:
            weight = tested.verdict.facts.get("composite_weight", 0.5)
            yield label("composite").score(weight * share + (1 - weight) * tested.verdict.passed)


def _breakdowns(prefix: str, records: Sequence[Record]) -> Iterator[Score]:
    for record in records:
        if record.rule:
            for subject in _BREAKDOWNS:
                meaning = _breakdown_meaning(prefix, subject)
                member = _member_of(record, subject)
                label = MetricLabel(prefix + subject, member=member, meaning=meaning)
                yield label.score(record.verdict.passed)


def _member_of(record: Record, subject: str) -> str:
    rule = record.rule or ""
    position = str(record.verdict.facts.get("position"))
    return {"position": position, "category": rule.partition("_")[0], RULE: rule}[subject]


@functools.cache
def _count_meaning(prefix: str, subject: str) -> Meaning:
    """Explain a metric whose member is a number of instructions, by default the largest."""
    plain = _MEANINGS[subject]

    def covers(record: Record, member: str | None) -> bool:
        return _belongs_to(record, prefix, member) and plain.covers(record, None)

    about = _in_mode(plain.about, prefix)
    return Meaning(about, plain.name, _in_mode("number of instructions", prefix), covers)


@functools.cache
def _breakdown_meaning(prefix: str, subject: str) -> Meaning:
    def covers(record: Record, member: str | None) -> bool:
        return _belongs_to(record, prefix, None) and _member_of(record, subject) == member

    by = _in_mode(_BREAKDOWNS[subject], prefix)
    return Meaning("instructions that are followed", "instructions followed", by, covers)


def _belongs_to(record: Record, prefix: str, count: str | None) -> bool:
    facts = record.verdict.facts
    if facts.get("metric_prefix", "") != prefix:
        return False
    if count is None:
        return bool(facts.get("headline"))
    return str(facts.get("instructions")) == count


def _in_mode(words: str, prefix: str) -> str:
    return f"{words}, over several turns" if prefix else words
