"""Regroups a run's records as a reader follows them: by conversation, and by function."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..core.replies import Exchange
from ..core.scores import Record
from ..runs.conversations import repeated_messages
from ..runs.run import ConversationKey, conversation_key


@dataclass(frozen=True)
class Transcript:
    records: Sequence[Record]
    turns: Sequence[Exchange]
    """Each with only the messages that it adds to the conversation."""

    @property
    def name(self) -> str:
        first = self.records[0]
        draw = f"epoch {first.epoch}" if first.epoch > 1 else ""
        parts = (f"{first.language}-{first.sample}", first.variant, draw)
        return ", ".join(part for part in parts if part)


@dataclass(frozen=True)
class Branch:
    function: str
    record: Record | None
    """None for a function that this run did not judge."""
    lasts: Sequence[bool]
    """For each step down from the root, whether it was to the last of the dependencies."""
    remark: str


def transcripts(records: Iterable[Record]) -> dict[ConversationKey, Transcript]:
    grouped: dict[ConversationKey, list[Record]] = defaultdict(list)
    for record in records:
        grouped[conversation_key(record)].append(record)
    return {
        key: Transcript(sorted(group, key=lambda record: record.turn or 1), _turns(group))
        for key, group in grouped.items()
    }


def check_name(record: Record) -> str:
    """What tells a check from the others in its conversation."""
    return (f"turn {record.turn}, " if record.turn else "") + (record.rule or record.check)


def dependency_tree(records: Iterable[Record]) -> list[Branch]:
    """One conversation's functions, each followed by those it depends on. Empty if it has none."""
    turns = [record for record in records if _is_function(record)]
    turns.sort(key=lambda record: record.turn or 1)
    broken = next((record for record in turns if record.verdict.status == "failed"), None)
    needs = []
    needed = set()
    for user, record in enumerate(turns):
        names = record.verdict.facts["dependencies"]
        needs.append([(name, _definition(name, turns, user)) for name in names])
        needed |= {place for _, place in needs[-1]}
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
                for index, (dependency, its_place) in enumerate(reversed(needs[place])):
                    stack.append((dependency, its_place, (*lasts, index == 0)))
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
    functions = [record.verdict.facts["function"] for record in turns]
    places = [place for place, function in enumerate(functions) if function == name]
    return max((place for place in places if place < user), default=min(places, default=None))


def _turns(records: Sequence[Record]) -> list[Exchange]:
    whole = {}
    for record in records:
        for exchange in record.exchanges:
            whole[exchange.turn] = exchange
    turns = []
    for turn, exchange in sorted(whole.items()):
        repeats = repeated_messages(exchange, whole.get(turn - 1))
        turns.append(Exchange(turn, exchange.messages[repeats:], exchange.reply))
    return turns
