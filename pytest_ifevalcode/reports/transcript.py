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
    """One line of the tree of functions and their dependencies."""

    function: str
    record: Record | None
    """None for a function that this run did not judge."""
    last_children: Sequence[bool]
    """For each step down from the root, whether it was to the last of the dependencies."""
    remark: str


def transcripts(records: Iterable[Record]) -> dict[ConversationKey, Transcript]:
    grouped: dict[ConversationKey, list[Record]] = defaultdict(list)
    for record in records:
        grouped[conversation_key(record)].append(record)
    by_key = {}
    for key, group in grouped.items():
        in_turn_order = sorted(group, key=lambda record: record.turn or 1)
        by_key[key] = Transcript(in_turn_order, _turns(group))
    return by_key


def check_name(record: Record) -> str:
    """What tells a check from the others in its conversation."""
    name = record.rule or record.check
    return f"turn {record.turn}, {name}" if record.turn else name


def reply_text(record: Record) -> str:
    return record.exchanges[-1].reply.text if record.exchanges else ""


def dependency_tree(records: Iterable[Record]) -> list[Branch]:
    """One conversation's functions, each followed by those it depends on. Empty if it has none."""
    turns = [record for record in records if _is_function(record)]
    turns.sort(key=lambda record: record.turn or 1)
    functions = [record.verdict.facts["function"] for record in turns]
    first_failure = next((record for record in turns if record.verdict.status == "failed"), None)
    dependencies = []  # for each turn: the names that it needs, each with the turn that wrote it
    needed: set[int | None] = set()
    for user, record in enumerate(turns):
        names = record.verdict.facts["dependencies"]
        writers = [_writer_of(name, functions, user) for name in names]
        dependencies.append(list(zip(names, writers, strict=True)))
        needed.update(writers)

    branches = []
    drawn: set[int] = set()
    # Needed functions come last, and are roots only if they form a cycle.
    for root in sorted(range(len(turns)), key=lambda index: (index in needed, -index)):
        if root in drawn:
            continue
        stack: list[tuple[str, int | None, tuple[bool, ...]]] = [(functions[root], root, ())]
        while stack:
            name, index, last_children = stack.pop()
            if index is None:
                branches.append(Branch(name, None, last_children, "not judged"))
            elif index in drawn:
                branches.append(Branch(name, turns[index], last_children, "see above"))
            else:
                drawn.add(index)
                remark = "broke here" if turns[index] is first_failure else ""
                branches.append(Branch(name, turns[index], last_children, remark))
                for from_end, (dependency, writer) in enumerate(reversed(dependencies[index])):
                    stack.append((dependency, writer, (*last_children, from_end == 0)))
    return branches


def _is_function(record: Record) -> bool:
    facts = record.verdict.facts
    names = facts.get("dependencies")
    return (
        record.check == "correctness"
        and isinstance(names, list | tuple)
        and all(isinstance(name, str) for name in (facts.get("function"), *names))
    )


def _writer_of(name: str, functions: Sequence[str], user: int) -> int | None:
    """Find the turn that wrote a function. Names may repeat, so it is the last before `user`."""
    writers = [index for index, function in enumerate(functions) if function == name]
    earlier = [index for index in writers if index < user]
    return max(earlier) if earlier else min(writers, default=None)


def _turns(records: Sequence[Record]) -> list[Exchange]:
    by_turn = {}
    for record in records:
        for exchange in record.exchanges:
            by_turn[exchange.turn] = exchange
    turns = []
    for turn, exchange in sorted(by_turn.items()):
        repeats = repeated_messages(exchange, by_turn.get(turn - 1))
        turns.append(Exchange(turn, exchange.messages[repeats:], exchange.reply))
    return turns
