"""Regroups a run's records into conversations, as a reader follows them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..core.replies import Exchange
from ..core.scores import Record
from ..runs.conversations import repeated_messages

Key = tuple[str, str, int]
"""A sample, a variant and an epoch."""


@dataclass(frozen=True)
class Transcript:
    records: Sequence[Record]
    turns: Sequence[Exchange]
    """Each with only the messages that it adds to the conversation."""

    @property
    def name(self) -> str:
        first = self.records[0]
        draw = f"epoch {first.epoch}" if first.epoch > 1 else ""
        return ", ".join(filter(None, (f"{first.language}-{first.sample}", first.variant, draw)))


def transcripts(records: Iterable[Record]) -> dict[Key, Transcript]:
    grouped: dict[Key, list[Record]] = defaultdict(list)
    for record in records:
        grouped[record.sample, record.variant, record.epoch].append(record)
    return {
        key: Transcript(sorted(group, key=lambda record: record.turn or 1), _turns(group))
        for key, group in grouped.items()
    }


def check_name(record: Record) -> str:
    """What tells a check from the others in its conversation."""
    return (f"turn {record.turn}, " if record.turn else "") + (record.rule or record.check)


def _turns(records: Sequence[Record]) -> list[Exchange]:
    whole = {each.turn: each for record in records for each in record.exchanges}
    return [
        Exchange(turn, each.messages[repeated_messages(each, whole.get(turn - 1)) :], each.reply)
        for turn, each in sorted(whole.items())
    ]
