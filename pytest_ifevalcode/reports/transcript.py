"""A run's records as `show` and the page tell them: by conversation, function and step."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..core.replies import Exchange, Reply
from ..core.scores import Record
from ..core.steps import Step, ToolCall
from ..core.text import clip, plural
from ..runs.conversations import repeated_messages
from ..runs.run import ConversationKey, conversation_key
from .figures import dollars, seconds

_LONGEST_GIST = 120
_TITLES = {"system": "System message", "user": "User message", "tools": "Tools on offer"}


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


class StepView(NamedTuple):
    title: str
    is_work: bool
    """Whether it is the model's work on the task, and not a side call or what it was told."""
    parts: list[tuple[str, str]]
    """Texts, each with its label."""
    call: int
    """The number by which verdicts name it. It is 0 for what the model was told."""
    gist: str
    """What it did, in one line."""


def overview(reply: Reply) -> str:
    answers = [step for step in reply.transcript if step.role == "assistant"]
    calls = plural(sum(len(step.calls) for step in answers), "tool call")
    usage = _usage(reply.input_tokens, reply.output_tokens, reply.cost, reply.seconds)
    unseen = ""
    for path, reach in (reply.guidance_seen or {}).items():
        if reach == "nothing":
            unseen += f"; {path} never reached the model"
    return f"{plural(len(answers), 'model call')}, {calls}, {usage}{unseen}"


def why_it_stopped(reply: Reply) -> str:
    """Say why the reply did not come to its own end, if it did not."""
    if reply.cut_off:
        return f"cut off: {reply.cut_off}"
    return "truncated" if reply.truncated else ""


def first_calls(exchanges: Sequence[Exchange]) -> dict[int, int]:
    """Give the number of each turn's first call, as verdicts count calls over all turns."""
    by_turn = {}
    number = 1
    for exchange in exchanges:
        by_turn[exchange.turn] = number
        number += sum(step.role == "assistant" for step in exchange.reply.transcript)
    return by_turn


def steps(reply: Reply, first_call: int) -> Iterator[StepView]:
    number = first_call - 1
    for step in reply.transcript:
        is_answer = step.role == "assistant"
        if is_answer:
            number += 1
            usage = _usage(step.input_tokens, step.output_tokens, step.cost, step.seconds)
            aside = ", on the side" if step.aside else ""
            title = f"Call {number}{aside}: {usage}"
        else:
            title = _TITLES.get(step.role, step.role)
        parts = [(label, text) for label, text in _parts(step) if text.strip()]
        is_work = is_answer and not step.aside
        yield StepView(title, is_work, parts, number if is_answer else 0, _gist(step))


def _gist(step: Step) -> str:
    actions = "; ".join(_in_brief(call) for call in step.calls)
    return clip(" ".join((actions or step.text).split()), lines=1, width=_LONGEST_GIST)


def _in_brief(call: ToolCall) -> str:
    if call.command is not None:
        return f"$ {call.command}"
    return f"{call.name} {', '.join(call.edits) or call.arguments}"


def _parts(step: Step) -> Iterator[tuple[str, str]]:
    yield "reasoning", step.reasoning
    yield "", step.text
    for call in step.calls:
        edits = f", editing {', '.join(call.edits)}" if call.edits else ""
        arguments = call.arguments if call.command is None else f"$ {call.command}"
        yield f"calls {call.name}{edits}", arguments or "(no arguments)"
        yield "result", "(the model was never told)" if call.result is None else call.result


def _usage(tokens_in: int, tokens_out: int, cost: float | None, time: float | None) -> str:
    price = "cost unknown" if cost is None else dollars(cost)
    timed = "" if time is None else f", {seconds(time)}"
    return f"{tokens_in:,} tokens in, {tokens_out:,} out, {price}{timed}"
