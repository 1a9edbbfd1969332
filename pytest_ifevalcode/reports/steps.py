"""An agent's turn, step by step, in the same words in `show` and on the page."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..core.replies import Exchange, Reply
from ..core.steps import Step, ToolCall
from ..core.text import clip, plural
from .figures import dollars, seconds

_LONGEST_GIST = 120
_TITLES = {"system": "System message", "user": "User message", "tools": "Tools on offer"}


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
