"""Makes steps of an agent's calls, each of which repeats the conversation so far."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from ...core.replies import Reply
from ...core.steps import Step
from .actions import tool_call
from .vetting import text_of

_TOOL_FIELDS = ("name", "description", "parameters")


class Recorder:
    def __init__(self, earlier: Sequence[Step] = ()) -> None:
        self.steps: list[Step] = []
        """Each of a call with no tools is `aside` here."""
        had_tools = any(step.role == "tools" for step in earlier)
        standing = (step for step in earlier if step.role in ("system", "tools"))
        self._seen = Counter(
            {(step.role, step.text, step.aside or not had_tools): 1 for step in standing}
        )
        self.ran_out = False
        """Whether the last answer was cut at the limit on its tokens."""
        self._ids: set[str] = set()
        self._unanswered: list[tuple[str, int, int]] = []
        """The tool calls that have no result yet: each one's id, its step and its place there."""
        self._last_words: dict[bool, str] = {}
        """By whether tools were on offer. An agent with tools asks for titles without any."""

    @property
    def last_message(self) -> str:
        return self._last_words.get(True, self._last_words.get(False, ""))

    @property
    def transcript(self) -> tuple[Step, ...]:
        """If no call had tools, none was beside the work."""
        had_tools = True in self._last_words
        return tuple(replace(step, aside=step.aside and had_tools) for step in self.steps)

    def is_aside(self, tools: Sequence[Any]) -> bool:
        """Whether a call that offers these tools is no part of the agent's work."""
        return not tools and True in self._last_words

    def asked(self, messages: Iterable[dict[str, Any]], tools: Sequence[dict[str, Any]]) -> None:
        """Take what is new in a request."""
        schemas = [{name: tool["function"].get(name) for name in _TOOL_FIELDS} for tool in tools]
        offer = json.dumps(schemas, ensure_ascii=False)
        counts: Counter[tuple[str, str, bool]] = Counter()
        for message in [{"role": "tools", "content": offer}] * bool(tools) + [*messages]:
            role, text = message["role"], text_of(message["content"])
            key = (role, text, not tools)
            if role == "tool":  # an agent may shorten old results, which does not make them new
                key = (role, message.get("tool_call_id", ""), False)
            counts[key] += 1
            if role == "tool":
                self._result(key[1], text, new=counts[key] > self._seen[key])
            elif role != "assistant" and counts[key] > self._seen[key]:
                self.steps.append(Step(role, text, aside=not tools))
        self._seen |= counts

    def answered(self, calls: list[dict[str, Any]], reply: Reply, tools: Sequence[Any]) -> None:
        """Take an answer, with its tool calls in the chat form."""
        self._ids.update(call["id"] for call in calls)
        self._unanswered += [(call["id"], len(self.steps), n) for n, call in enumerate(calls)]
        self.steps.append(
            Step(
                "assistant",
                reply.text,
                tuple(tool_call(**call["function"]) for call in calls),
                reply.reasoning,
                reply.input_tokens,
                reply.output_tokens,
                reply.cost,
                reply.seconds or 0,
                aside=not tools,
                cached_tokens=reply.cached_tokens,
                cache_write_tokens=reply.cache_write_tokens,
            )
        )
        if not self.is_aside(tools):
            self.ran_out = reply.truncated
        if reply.text.strip() or bool(tools) not in self._last_words:
            self._last_words[bool(tools)] = reply.text

    def _result(self, identifier: str, text: str, *, new: bool) -> None:
        # An id that the model never gave is one that the agent's protocol has respelt.
        respelt = identifier not in self._ids
        for each in self._unanswered if new else ():
            if respelt or each[0] == identifier:
                self._unanswered.remove(each)
                _, number, place = each
                calls = list(self.steps[number].calls)
                calls[place] = replace(calls[place], result=text)
                self.steps[number] = replace(self.steps[number], calls=tuple(calls))
                return


def was_told(steps: Iterable[Step], text: str) -> bool:
    """Whether one message to the model held all its lines. A tool may have numbered them."""
    lines = {" ".join(line.split()) for line in text.removeprefix("\ufeff").splitlines()}
    for step in steps:
        told = [call.result or "" for call in step.calls] + [step.text] * (step.role != "assistant")
        for message in told:
            # Some agents give a command's output as a JSON string.
            for spelt in (lines, {json.dumps(line)[1:-1] for line in lines}):
                if all(map(" ".join(message.split()).__contains__, spelt)):
                    return True
    return False
