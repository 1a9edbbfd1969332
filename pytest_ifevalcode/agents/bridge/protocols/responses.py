"""OpenAI's Responses. `NativeDialect` says what each function is for."""

import uuid
from typing import Any

from ....models.direct import RESPONSES
from ....models.wire import as_list, dig
from . import responses_tools
from .common import (
    Json,
    Route,
    confine_content,
    count,
    error_body,
    keep_tools,
    objects,
    section,
    write_events,
)

NAME = RESPONSES
ROUTES = [Route("/responses"), Route("/responses/input_tokens", count_field="input_tokens")]
OPTIONAL: tuple[str, ...] = ("temperature", "top_p", "max_output_tokens")
OVERFLOW_MARKS: tuple[str, ...] = ("context_length_exceeded",)
_ENDINGS = ("response.completed", "response.incomplete", "response.failed")
_NOTHING_STORED = "no stored response can be used, so send the whole conversation as input"


def confine(request: Json) -> None:
    if request.get("previous_response_id") or request.get("conversation"):
        raise ValueError(_NOTHING_STORED)
    request.pop("prompt", None)  # which names a template that is stored in the account
    keep_tools(request, responses_tools.is_agents_own)
    for item in objects(request.get("input")) + objects(request.get("instructions")):
        is_bare_id = "id" in item and not item.get("type") and "role" not in item
        if is_bare_id or item.get("type") == "item_reference":
            raise ValueError(_NOTHING_STORED)
        if "tools" in item:
            tools = objects(item["tools"])
            item["tools"] = [tool for tool in tools if responses_tools.is_agents_own(tool)]
        for name in ("content", "output"):
            if name in item:
                item[name] = confine_content(item[name], "input_text")


def add_system(request: Json, text: str) -> None:
    instructions = request.get("instructions")
    request["instructions"] = f"{instructions}\n\n{text}" if instructions else text


def set_parameter(request: Json, name: str, value: object) -> None:
    if name in ("max_tokens", "max_completion_tokens"):
        request["max_output_tokens"] = value
    elif name == "reasoning_effort" and isinstance(value, dict):
        section(request, "reasoning").update(value)
    elif name == "reasoning_effort":
        section(request, "reasoning")["effort"] = value
    elif name == "verbosity":
        section(request, "text")["verbosity"] = value
    else:
        request[name] = value


def request_as_chat(request: Json) -> Json:
    items = request.get("input")
    if isinstance(items, str):
        items = [{"role": "user", "content": items}]
    messages = _messages(objects(items))
    if messages and request.get("instructions"):
        messages.insert(0, {"role": "system", "content": request["instructions"]})
    chat = {name: request.get(name) for name in ("temperature", "top_p", "parallel_tool_calls")}
    chat["messages"] = messages
    chat["tools"] = responses_tools.offered_as_functions(request)
    chat["max_tokens"] = request.get("max_output_tokens")
    chat["reasoning_effort"] = dig(request, "reasoning", "effort")
    choice = request.get("tool_choice")
    chat["tool_choice"] = {"function": choice} if isinstance(choice, dict) else choice
    text_format = dig(request, "text", "format")
    if dig(text_format, "type") in ("json_schema", "json_object"):
        chat["response_format"] = {"type": text_format["type"], "json_schema": text_format}
    return chat


def answer_as_chat(answer: Json) -> Json:
    if not isinstance(answer.get("output"), list):
        return {}
    message = _empty_answer()
    for item in objects(answer["output"]):
        _add_item(message, item)
    usage = answer.get("usage")
    return {
        "choices": [{"message": message}],
        "usage": {
            "prompt_tokens": dig(usage, "input_tokens"),
            "completion_tokens": dig(usage, "output_tokens"),
            "prompt_tokens_details": dig(usage, "input_tokens_details"),
        },
    }


def answer_from_chat(completion: Json, request: Json) -> Json:
    choice = completion["choices"][0]
    message = choice["message"]
    output: list[Json] = []
    if message.get("reasoning_content"):
        summary = [{"type": "summary_text", "text": message["reasoning_content"]}]
        output.append({"type": "reasoning", "id": _new_id("rs"), "summary": summary})
    if message["content"] is not None:
        content = [{"type": "output_text", "text": message["content"], "annotations": []}]
        item = {"type": "message", "id": _new_id("msg"), "role": "assistant", "content": content}
        output.append(item | {"status": "completed"})
    for call in message.get("tool_calls", ()):
        output.append(responses_tools.call_item(call, request) | {"id": _new_id("fc")})
    usage = completion["usage"]
    cached = count(usage, "prompt_tokens_details", "cached_tokens")
    answer = {
        "id": _new_id("resp"),
        "object": "response",
        "created_at": completion["created"],
        "model": completion["model"],
        "status": "completed",
        "output": output,
        "usage": {
            "input_tokens": usage["prompt_tokens"],
            "input_tokens_details": {"cached_tokens": cached},
            "output_tokens": usage["completion_tokens"],
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": usage["total_tokens"],
        },
    }
    if choice["finish_reason"] == "length":
        answer["status"] = "incomplete"
        answer["incomplete_details"] = {"reason": "max_output_tokens"}
    return answer


def assemble(events: list[Json]) -> Json:
    items = []
    for event in events:
        kind = event.get("type")
        if kind == "error":
            return {"error": event.get("error") or event}
        if kind == "response.output_item.done":
            items.append(event.get("item"))
        elif kind in _ENDINGS:
            answer = section(event, "response")
            return answer | {"output": answer.get("output") or items}
    return {"error": {"message": "the stream ended before the answer did"}}


def stream(answer: Json, request: Json) -> bytes:
    opening: Json = answer | {"status": "in_progress", "output": [], "usage": None}
    events: list[Json] = [{"type": "response.created", "response": opening}]
    for index, item in enumerate(objects(answer["output"])):
        for event in _item_events(item):
            events.append(event | {"output_index": index})
    status = "incomplete" if answer.get("status") == "incomplete" else "completed"
    events.append({"type": f"response.{status}", "response": answer})
    return _numbered_events(events)


def overflow(message: str, request: Json) -> tuple[int, bytes]:
    """Report an overflow as the event that ends a stream, the only form that codex knows."""
    code = "context_length_exceeded"
    cause = f"Your input exceeds the context window of this model: {message}"
    if not request.get("stream"):
        return 400, error_body("invalid_request_error", cause, code)
    error = {"type": "invalid_request_error", "code": code, "message": cause, "param": "input"}
    failed = {"id": _new_id("resp"), "object": "response", "status": "failed", "output": []}
    events: list[Json] = [
        {"type": "error", "error": error},
        {"type": "response.failed", "response": failed | {"error": error}},
    ]
    return 200, _numbered_events(events)


def _messages(items: list[Json]) -> list[Json]:
    """Turn the input's items into chat messages. Adjacent items of one answer make one message."""
    messages: list[Json] = []
    for item in items:
        kind = str(item.get("type") or "message")
        if kind.endswith("_output"):
            result = responses_tools.result_of(item)
            messages.append(
                {"role": "tool", "tool_call_id": item.get("call_id"), "content": result}
            )
        elif kind == "reasoning" or kind.endswith("_call") or item.get("role") == "assistant":
            if dig(messages, -1, "role") != "assistant":
                messages.append(_empty_answer())
            _add_item(messages[-1], item)
        elif "content" in item:
            messages.append({"role": item.get("role", "user"), "content": item["content"]})
    return messages


def _empty_answer() -> Json:
    return {"role": "assistant", "content": None, "reasoning_content": "", "tool_calls": []}


def _add_item(message: Json, item: Json) -> None:
    kind = str(item.get("type") or "message")
    if kind == "reasoning":
        message["reasoning_content"] += _text(item.get("content") or item.get("summary"))
    elif kind == "message":
        texts = [message["content"], _text(item.get("content"))]
        message["content"] = "\n\n".join(text for text in texts if text)
    elif kind.endswith("_call") and item.get("call_id"):
        message["tool_calls"].append(responses_tools.call_as_chat(item))


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "".join(str(part.get("text", "")) for part in objects(content))


def _item_events(item: Json) -> list[Json]:
    opened = dict(item)
    middle: list[Json] = []
    if item.get("type") == "message":
        opened["content"] = []
        for index, part in enumerate(as_list(item.get("content"))):
            for event in _part_events(part):
                middle.append(event | {"content_index": index})
    elif item.get("type") == "function_call":
        opened["arguments"] = ""
        arguments = item.get("arguments")
        middle.append({"type": "response.function_call_arguments.delta", "delta": arguments})
        middle.append({"type": "response.function_call_arguments.done", "arguments": arguments})
    events: list[Json] = [{"type": "response.output_item.added", "item": opened}]
    events += [event | {"item_id": item.get("id")} for event in middle]
    events.append({"type": "response.output_item.done", "item": item})
    return events


def _part_events(part: Any) -> list[Json]:
    if dig(part, "type") != "output_text":
        return [{"type": "response.content_part.added", "part": part}]
    return [
        {"type": "response.content_part.added", "part": part | {"text": ""}},
        {"type": "response.output_text.delta", "delta": part.get("text"), "logprobs": []},
        {"type": "response.output_text.done", "text": part.get("text"), "logprobs": []},
        {"type": "response.content_part.done", "part": part},
    ]


def _numbered_events(events: list[Json]) -> bytes:
    return write_events(event | {"sequence_number": number} for number, event in enumerate(events))


def _new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex}"
