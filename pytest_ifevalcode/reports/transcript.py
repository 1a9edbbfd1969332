"""Regroups a run's records as a reader follows them: by conversation, and by function."""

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


@dataclass(frozen=True)
class Branch:
    function: str
    record: Record | None
    """None for a function that this run did not judge."""
    lasts: Sequence[bool]
    """For each step down from the root, whether it was to the last of the dependencies."""
    remark: str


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


def dependency_tree(records: Iterable[Record]) -> list[Branch]:
    """One conversation's functions, each followed by those it depends on. Empty if it has none."""
    turns = sorted(filter(_is_function, records), key=lambda record: record.turn or 1)
    broken = next((each for each in turns if each.verdict.status == "failed"), None)
    needs = [
        [(name, _definition(name, turns, user)) for name in each.verdict.facts["dependencies"]]
        for user, each in enumerate(turns)
    ]
    needed = {place for each in needs for _, place in each}
    branches = []
    drawn: set[int] = set()
    # Needed functions come last, and are roots only if they form a cycle.
    for root in sorted(range(len(turns)), key=lambda place: (place in needed, -place)):
        stack: list[tuple[str, int | None, tuple[bool, ...]]] = []
        if root not in drawn:
            stack.append((turns[root].verdict.facts["function"], root, ()))
        while stack:
            name, place, lasts = stack.pop()
            if place is None:
                branches.append(Branch(name, None, lasts, "not judged"))
            elif place in drawn:
                branches.append(Branch(name, turns[place], lasts, "see above"))
            else:
                drawn.add(place)
                remark = "broke here" if turns[place] is broken else ""
                branches.append(Branch(name, turns[place], lasts, remark))
                stack += [
                    (*need, (*lasts, not index)) for index, need in enumerate(needs[place][::-1])
                ]
    return branches


def _is_function(record: Record) -> bool:
    facts = record.verdict.facts
    names = facts.get("dependencies")
    return (
        record.check == "correctness"
        and isinstance(names, list | tuple)
        and all(isinstance(name, str) for name in (facts.get("function"), *names))
    )


def _definition(name: str, turns: Sequence[Record], user: int) -> int | None:
    """The turn that wrote the function: the latest before its user, as names can be repeated."""
    places = [place for place, each in enumerate(turns) if each.verdict.facts["function"] == name]
    return max((place for place in places if place < user), default=min(places, default=None))


def _turns(records: Sequence[Record]) -> list[Exchange]:
    whole = {each.turn: each for record in records for each in record.exchanges}
    return [
        Exchange(turn, each.messages[repeated_messages(each, whole.get(turn - 1)) :], each.reply)
        for turn, each in sorted(whole.items())
    ]
