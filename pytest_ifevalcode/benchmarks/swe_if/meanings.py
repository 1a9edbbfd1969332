"""SWE-IF's metrics in words, and the items behind each."""

from __future__ import annotations

import functools

from ...core.scores import CORRECTNESS, INSTRUCTION, OVERALL, RULE, Meaning, Record

_MEANINGS = {
    **{each.subject: each.meaning for each in (OVERALL, CORRECTNESS, INSTRUCTION)},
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


def member_of(record: Record, subject: str) -> str:
    rule = record.rule or ""
    position = str(record.verdict.facts.get("position"))
    return {"position": position, "category": rule.partition("_")[0], RULE: rule}[subject]


@functools.cache
def by_count(prefix: str, subject: str) -> Meaning:
    """Its member is a number of instructions. With none, it is the run's largest."""
    plain = _MEANINGS[subject]

    def covers(record: Record, member: str | None) -> bool:
        return _is_of(record, prefix, member) and plain.covers(record, None)

    about = plain.about + ", over several turns" * bool(prefix)
    return Meaning(about, plain.name, _in_mode("number of instructions", prefix), covers)


@functools.cache
def of_instructions(prefix: str, subject: str) -> Meaning:
    def covers(record: Record, member: str | None) -> bool:
        return _is_of(record, prefix, None) and member_of(record, subject) == member

    by = _in_mode(_BREAKDOWNS[subject], prefix)
    return Meaning("instructions that are followed", "instructions followed", by, covers)


def _is_of(record: Record, prefix: str, count: str | None) -> bool:
    facts = record.verdict.facts
    has_count = facts.get("headline") if count is None else str(facts.get("instructions")) == count
    return bool(has_count) and facts.get("metric_prefix", "") == prefix


def _in_mode(by: str, prefix: str) -> str:
    return f"{by}, over several turns" if prefix else by
