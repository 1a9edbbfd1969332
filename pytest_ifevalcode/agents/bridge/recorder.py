"""Builds the transcript. Each call repeats the conversation so far, so only the new is kept."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ...core.replies import Reply
from ...core.steps import Step
from .actions import tool_call
from .protocols.common import Json
from .vetting import text_of

_TOOL_FIELDS = ("name", "description", "parameters")
# A message is known by its role, its text, and whether its call offered no tools.
_MessageKey = tuple[str, str, bool]


@dataclass(frozen=True)
class _OpenCall:
    """A tool call that has no result yet, and where it stands in the steps."""

    identifier: str
    step_index: int
    call_index: int


class TranscriptRecorder:
    """Builds a transcript from the requests and answers that the bridge gives it, as chat."""

    def __init__(self, earlier: Sequence[Step] = ()) -> None:
        self.steps: list[Step] = []
        """Each step of a call that offered no tools is `aside` here. `transcript` corrects that."""
        self.ran_out = False
        """Whether the last answer was cut at the limit on its tokens."""
        self._seen: Counter[_MessageKey] = Counter()
        self._call_ids: set[str] = set()
        self._open_calls: list[_OpenCall] = []
        self._has_tools = False
        had_tools = any(step.role == "tools" for step in earlier)
        for step in earlier:
            if step.role in ("system", "tools"):
                self._seen[step.role, step.text, step.aside or not had_tools] = 1

    @property
    def last_message(self) -> str:
        """An agent with tools asks for titles without any, and those are not its message."""
        for step in reversed(self.transcript):
            if step.role == "assistant" and not step.aside and step.text.strip():
                return step.text
        return ""

    @property
    def transcript(self) -> tuple[Step, ...]:
        """Return the steps. If no call had tools, none of them counts as an aside."""
        if self._has_tools:
            return tuple(self.steps)
        return tuple(replace(step, aside=False) for step in self.steps)

    def is_aside(self, tools: Sequence[Json]) -> bool:
        """Whether a call that offers these tools is no part of the agent's work."""
        return self._has_tools and not tools

    def record_request(self, messages: Iterable[Json], tools: Sequence[Json]) -> None:
        """Take what is new in a request."""
        if tools:
            messages = [{"role": "tools", "content": _tools_as_text(tools)}, *messages]
        counts: Counter[_MessageKey] = Counter()
        for message in messages:
            role = message["role"]
            text = text_of(message["content"])
            call_id = message.get("tool_call_id", "")
            key = (role, text, not tools)
            if role == "tool":  # an agent may shorten old results, which does not make them new
                key = (role, call_id, False)
            counts[key] += 1
            if role == "assistant" or counts[key] <= self._seen[key]:
                continue
            if role == "tool":
                self._add_result(call_id, text)
            else:
                self.steps.append(Step(role, text, aside=not tools))
        self._seen |= counts

    def record_answer(self, calls: Sequence[Json], reply: Reply, tools: Sequence[Json]) -> None:
        """Take an answer, and its tool calls."""
        for index, call in enumerate(calls):
            self._call_ids.add(call["id"])
            self._open_calls.append(_OpenCall(call["id"], len(self.steps), index))
        step = Step(
            "assistant",
            reply.text,
            calls=tuple(tool_call(**call["function"]) for call in calls),
            reasoning=reply.reasoning,
            input_tokens=reply.input_tokens,
            output_tokens=reply.output_tokens,
            cached_tokens=reply.cached_tokens,
            cache_write_tokens=reply.cache_write_tokens,
            cost=reply.cost,
            seconds=reply.seconds or 0,
            aside=not tools,
        )
        self.steps.append(step)
        if not self.is_aside(tools):
            self.ran_out = reply.truncated
        if tools:
            self._has_tools = True

    def _add_result(self, identifier: str, text: str) -> None:
        # An id that the model never gave is one that the agent has respelt.
        is_respelt = identifier not in self._call_ids
        for open_call in self._open_calls:
            if is_respelt or open_call.identifier == identifier:
                self._open_calls.remove(open_call)
                step = self.steps[open_call.step_index]
                calls = list(step.calls)
                calls[open_call.call_index] = replace(calls[open_call.call_index], result=text)
                self.steps[open_call.step_index] = replace(step, calls=tuple(calls))
                return


def _tools_as_text(tools: Sequence[Json]) -> str:
    """The tools on offer, as the text of a step."""
    schemas = []
    for tool in tools:
        schemas.append({name: tool["function"].get(name) for name in _TOOL_FIELDS})
    return json.dumps(schemas, ensure_ascii=False)
