"""A model on loopback that follows a script, with tool calls, in any of the three protocols.

`openai/NAME` reaches it by Chat Completions, `openai/responses/NAME` by Responses, and
`anthropic/NAME` by Messages, with `root` as the address. It keeps no state: its place in the script
is the number of its own answers in the request, so any number of agents can use it at once.
"""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any

from tests import streams
from tests.chat_server import ChatServer, Response, completion

_SHELL_TOOLS = ("bash", "Bash", "exec_command", "shell_command", "shell", "run_shell_command")
_OWN_ITEMS = ("reasoning", "function_call", "custom_tool_call")


@dataclass(frozen=True)
class Call:
    name: str
    arguments: dict[str, Any] | str = field(default_factory=dict)
    """A text, for a tool that takes free text."""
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

    The last step is repeated. A request with no tools gets "A title" in place of a call. With
    `reasons`, each answer starts with reasoning, which is sealed as that protocol's providers do.
    """

    def __init__(self, script, delay=0, tokens=(10, 5), reasons=False) -> None:
        super().__init__(self._follow)
        self.script, self.delay, self.tokens, self.reasons = script, delay, tokens, reasons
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
        thought = f"Thought {number}" if self.reasons else ""
        write, stream = _chat, streams.chat
        if "input" in request:
            write, stream = _responses, streams.responses
        elif self._is_messages(request):
            write, stream = _messages, streams.messages
        body = write(_Answer(number, thought, text, call, self.tokens))
        if request.get("stream"):
            headers = {"Content-Type": "text/event-stream"}
            return Response(stream(body), headers=headers, delay=self.delay)
        return Response(body, delay=self.delay)

    def _is_messages(self, request: dict[str, Any]) -> bool:
        received = zip(self.requests, self.headers, strict=False)
        return any(body is request and "anthropic-version" in sent for body, sent in received)


def offered_tools(request: dict[str, Any]) -> dict[str, Any]:
    """Each tool's schema, by its name. A tool that takes free text has None."""
    tools = list(request.get("tools") or ())
    for item in request.get("input", ()):
        if isinstance(item, dict) and item.get("type") == "additional_tools":
            tools += item["tools"]
    schemas = {}
    for tool in tools:
        for member in tool.get("tools", [tool]):  # a namespace holds several
            function = member.get("function", member)
            if "name" in function:
                schema = function.get("parameters") or function.get("input_schema")
                schemas[function["name"]] = schema
    return schemas


def _answers_in(request: dict[str, Any]) -> int:
    answers, was_own = 0, False
    for item in request.get("messages") or request["input"]:
        is_own = item.get("role") == "assistant" or item.get("type") in _OWN_ITEMS
        if is_own and not was_own:
            answers += 1
        was_own = is_own
    return answers


@dataclass(frozen=True)
class _Answer:
    number: int
    thought: str
    text: str
    call: Call | None
    tokens: tuple[int, int]


def _chat(answer):
    finish = "tool_calls" if answer.call else "stop"
    body = completion(answer.text or None, finish, answer.tokens).body
    message = body["choices"][0]["message"]
    if answer.thought:
        message["reasoning_content"] = answer.thought
    if answer.call:
        function = {"name": answer.call.name, "arguments": json.dumps(answer.call.arguments)}
        call = {"id": f"call_{answer.number}", "type": "function", "function": function}
        message["tool_calls"] = [call]
    return body | {"model": "scripted"}


def _responses(answer):
    number, call, output = answer.number, answer.call, []
    if answer.thought:
        summary = [{"type": "summary_text", "text": answer.thought}]
        sealed = {"summary": summary, "encrypted_content": f"sealed-{number}"}
        output.append({"type": "reasoning", "id": f"rs_{number}", **sealed})
    if answer.text:
        words = [{"type": "output_text", "text": answer.text, "annotations": []}]
        message = {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": words}
        phase = "commentary" if call else "final_answer"
        output.append(message | {"status": "completed", "phase": phase})
    if call:
        item = {"call_id": f"call_{number}", "name": call.name, "status": "completed"}
        if isinstance(call.arguments, str):
            item |= {"type": "custom_tool_call", "id": f"ctc_{number}", "input": call.arguments}
        else:
            arguments = json.dumps(call.arguments)
            item |= {"type": "function_call", "id": f"fc_{number}", "arguments": arguments}
        output.append(item)
    read, written = answer.tokens
    usage = {"input_tokens": read, "output_tokens": written, "total_tokens": read + written}
    body = {"id": f"resp_{number}", "object": "response", "created_at": 1, "model": "scripted"}
    return body | {"status": "completed", "output": output, "usage": usage}


def _messages(answer):
    number, call, content = answer.number, answer.call, []
    if answer.thought:
        sealed = {"thinking": answer.thought, "signature": f"sealed-{number}"}
        content.append({"type": "thinking", **sealed})
    if answer.text:
        content.append({"type": "text", "text": answer.text})
    if call:
        use = {"id": f"call_{number}", "name": call.name, "input": call.arguments}
        content.append({"type": "tool_use", **use})
    body = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "scripted"}
    usage = {"input_tokens": answer.tokens[0], "output_tokens": answer.tokens[1]}
    reason = "tool_use" if call else "end_turn"
    return body | {"content": content, "stop_reason": reason, "usage": usage}
