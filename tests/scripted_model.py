"""A model on loopback that follows a script, with tool calls, in any of the three protocols.

`openai/NAME` reaches it by Chat Completions, `openai/responses/NAME` by Responses, and
`anthropic/NAME` by Messages, with `root` as the address. It keeps no state: its place in the script
is the number of its own answers in the request, so any number of agents can use it at once.
"""

from __future__ import annotations

import json
from dataclasses import dataclass, field, replace
from typing import Any

from tests.chat_server import ChatServer, Response, completion

_SHELL_TOOLS = ("bash", "Bash", "exec_command", "shell_command", "shell")


@dataclass(frozen=True)
class Call:
    name: str
    arguments: dict[str, Any] = field(default_factory=dict)
    text: str = ""


@dataclass(frozen=True)
class Shell:
    """A call of whichever shell tool is on offer."""

    command: str
    text: str = ""

    def call(self, tools: dict[str, Any]) -> Call:
        name = next(name for name in _SHELL_TOOLS if name in tools)
        schema = tools[name]
        key = "cmd" if "cmd" in schema["properties"] else "command"
        words = schema["properties"][key].get("type") == "array"
        arguments = dict.fromkeys(schema.get("required", ()), "A step")
        arguments[key] = ["bash", "-c", self.command] if words else self.command
        return Call(name, arguments, self.text)


class ScriptedModel(ChatServer):
    """A step is a text, a `Shell`, a `Call`, a `Response`, or a function from a request to one.

    The last step is repeated. A request with no tools gets "A title" in place of a call.
    """

    def __init__(self, script, delay: float = 0, tokens: tuple[int, int] = (10, 5)) -> None:
        super().__init__(self._follow)
        self.script, self.delay, self.tokens = script, delay, tokens
        self.root = self.url.removesuffix("/v1")

    def _follow(self, request: dict[str, Any]) -> Response:
        number = _answers_in(request)
        step = self.script[min(number, len(self.script) - 1)]
        step = step(request) if callable(step) else step
        if isinstance(step, Response):
            return step
        tools = offered_tools(request)
        if not isinstance(step, str) and not tools:
            step = "A title"
        if isinstance(step, Shell):
            step = step.call(tools)
        text, call = (step, None) if isinstance(step, str) else (step.text, step)
        write = _chat
        if "input" in request:
            write = _responses
        elif "anthropic-version" in self.headers[-1]:
            write = _messages
        return replace(write(text, call, f"call_{number}", self.tokens), delay=self.delay)


def offered_tools(request: dict[str, Any]) -> dict[str, Any]:
    """Each tool's schema, by its name."""
    tools = [tool.get("function", tool) for tool in request.get("tools", ())]
    return {each["name"]: each.get("parameters") or each.get("input_schema") for each in tools}


def _answers_in(request: dict[str, Any]) -> int:
    items = request.get("messages") or request["input"]
    own = [each.get("role") == "assistant" or each.get("type") == "function_call" for each in items]
    return sum(mine and not before for before, mine in zip([False, *own], own, strict=False))


def _chat(text, call, identifier, tokens) -> Response:
    response = completion(text or None, "tool_calls" if call else "stop", tokens)
    response.body["model"] = "scripted"
    if call:
        function = {"name": call.name, "arguments": json.dumps(call.arguments)}
        made = {"id": identifier, "type": "function", "function": function}
        response.body["choices"][0]["message"]["tool_calls"] = [made]
    return response


def _responses(text, call, identifier, tokens) -> Response:
    words = [{"type": "output_text", "text": text, "annotations": []}]
    output = [{"type": "message", "id": "msg_1", "role": "assistant", "content": words}] * bool(
        text
    )
    if call:
        made = {"type": "function_call", "id": "fc_1", "call_id": identifier, "name": call.name}
        output.append(made | {"arguments": json.dumps(call.arguments)})
    usage = {"input_tokens": tokens[0], "output_tokens": tokens[1], "total_tokens": sum(tokens)}
    body = {"id": "resp_1", "object": "response", "created_at": 1, "model": "scripted"}
    output = [item | {"status": "completed"} for item in output]
    return Response(body | {"status": "completed", "output": output, "usage": usage})


def _messages(text, call, identifier, tokens) -> Response:
    content = [{"type": "text", "text": text}] * bool(text)
    if call:
        made = {"type": "tool_use", "id": identifier, "name": call.name, "input": call.arguments}
        content.append(made)
    body = {"id": "msg_1", "type": "message", "role": "assistant", "model": "scripted"}
    usage = {"input_tokens": tokens[0], "output_tokens": tokens[1]}
    reason = "tool_use" if call else "end_turn"
    return Response(body | {"content": content, "stop_reason": reason, "usage": usage})
