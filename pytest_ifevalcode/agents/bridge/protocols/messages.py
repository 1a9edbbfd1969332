"""Anthropic's Messages. `NativeDialect` says what each function is for."""

import json
import uuid
from typing import Any

from ....models.direct import MESSAGES
from ....models.wire import dig, json_object
from .common import (
    Json,
    Route,
    chat_call,
    chat_tool,
    confine_content,
    confine_messages,
    count,
    error_body,
    keep_tools,
    objects,
    section,
    write_events,
)

NAME = MESSAGES
ROUTES = [Route("/messages"), Route("/messages/count_tokens", count_field="input_tokens")]
OPTIONAL: tuple[str, ...] = ("temperature", "top_p", "top_k")
OVERFLOW_MARKS: tuple[str, ...] = ("prompt is too long", "exceed context limit")
# The agent runs these itself, but for the search, which looks only among the tools on offer.
_OWN_TOOLS = ("custom", "bash_", "text_editor_", "computer_", "memory_", "tool_search_tool_")
_STOP_REASONS = {"length": "max_tokens", "tool_calls": "tool_use", "stop": "end_turn"}
_TOOL_CHOICES = {"any": "required", "none": "none"}
# For each kind of delta, the field that holds its text, in the delta and in the block alike.
_DELTA_FIELDS = {"text_delta": "text", "thinking_delta": "thinking", "signature_delta": "signature"}


def confine(request: Json) -> None:
    keep_tools(request, lambda tool: str(tool.get("type") or "custom").startswith(_OWN_TOOLS))
    if "system" in request:
        request["system"] = confine_content(request["system"], "text")
    confine_messages(request)


def add_system(request: Json, text: str) -> None:
    request["system"] = [*_blocks(request.get("system")), {"type": "text", "text": text}]


def set_parameter(request: Json, name: str, value: object) -> None:
    if name == "reasoning_effort":
        section(request, "output_config")["effort"] = value
    elif name == "stop":
        request["stop_sequences"] = [value] if isinstance(value, str) else value
    elif name == "max_completion_tokens":
        request["max_tokens"] = value
    else:
        request[name] = value


def request_as_chat(request: Json) -> Json:
    messages = []
    if request.get("system"):
        messages.append({"role": "system", "content": _parts(request["system"])})
    for message in objects(request.get("messages")):
        blocks = _blocks(message.get("content"))
        if message.get("role") == "assistant":
            messages.append(_assistant_message(blocks))
        else:
            messages += _agents_messages(message.get("role"), blocks)
    chat = {name: request.get(name) for name in ("temperature", "top_p", "max_tokens", "thinking")}
    chat["messages"] = messages
    chat["tools"] = [_tool(tool) for tool in objects(request.get("tools"))]
    chat["stop"] = request.get("stop_sequences")
    chat["reasoning_effort"] = dig(request, "output_config", "effort")
    choice = request.get("tool_choice")
    chat["tool_choice"] = _TOOL_CHOICES.get(str(dig(choice, "type")))
    if dig(choice, "type") == "tool":
        chat["tool_choice"] = {"function": {"name": dig(choice, "name")}}
    if dig(choice, "disable_parallel_tool_use"):
        chat["parallel_tool_calls"] = False
    schema = dig(request, "output_config", "format", "schema")
    if schema:
        chat["response_format"] = {"json_schema": {"name": "answer", "schema": schema}}
    return chat


def answer_as_chat(answer: Json) -> Json:
    if not isinstance(answer.get("content"), list):
        return {}
    usage = answer.get("usage")
    cached = count(usage, "cache_read_input_tokens")
    cache_writes = count(usage, "cache_creation_input_tokens")
    return {
        "choices": [{"message": _assistant_message(objects(answer["content"]))}],
        "usage": {
            "prompt_tokens": count(usage, "input_tokens") + cached + cache_writes,
            "completion_tokens": dig(usage, "output_tokens"),
            "prompt_tokens_details": {"cached_tokens": cached, "cache_write_tokens": cache_writes},
        },
    }


def answer_from_chat(completion: Json, request: Json) -> Json:
    choice = completion["choices"][0]
    message = choice["message"]
    content = list(message.get("thinking_blocks", ()))
    if not content and message.get("reasoning_content"):
        thought = {"type": "thinking", "thinking": message["reasoning_content"], "signature": ""}
        content.append(thought)
    if message["content"]:
        content.append({"type": "text", "text": message["content"]})
    for call in message.get("tool_calls", ()):
        # Arguments that are no JSON object cannot be carried. The agent tells the model of that.
        arguments = json_object(call["function"]["arguments"])
        name = call["function"]["name"]
        content.append({"type": "tool_use", "id": call["id"], "name": name, "input": arguments})
    usage = completion["usage"]
    cached = count(usage, "prompt_tokens_details", "cached_tokens")
    return {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": completion["model"],
        "content": content,
        "stop_reason": _STOP_REASONS[choice["finish_reason"]],
        "stop_sequence": None,
        "usage": {
            "input_tokens": max(usage["prompt_tokens"] - cached, 0),
            "cache_read_input_tokens": cached,
            "output_tokens": usage["completion_tokens"],
        },
    }


def assemble(events: list[Json]) -> Json:
    answer: Json = {}
    blocks: dict[int, Json] = {}
    for event in events:
        kind = event.get("type")
        if kind == "error":
            return {"error": event.get("error")}
        if kind == "message_start":
            answer.update(section(event, "message"))
        elif kind == "content_block_start":
            blocks[count(event, "index")] = section(event, "content_block")
        elif kind == "content_block_delta":
            _extend(blocks.setdefault(count(event, "index"), {}), section(event, "delta"))
        elif kind == "message_delta":
            answer.update(section(event, "delta"))
            for name, value in section(event, "usage").items():
                if value is not None:
                    section(answer, "usage")[name] = value
        elif kind == "message_stop":
            for block in blocks.values():
                if block.get("partial_json"):
                    block["input"] = block.pop("partial_json")
            return answer | {"content": list(blocks.values())}
    return {"error": {"message": "the stream ended before the answer did"}}


def stream(answer: Json, request: Json) -> bytes:
    opening: Json = answer | {"content": [], "stop_reason": None}
    events: list[Json] = [{"type": "message_start", "message": opening}]
    for index, block in enumerate(objects(answer["content"])):
        empty_block, deltas = _taken_apart(block)
        events.append({"type": "content_block_start", "index": index, "content_block": empty_block})
        for delta in deltas:
            events.append({"type": "content_block_delta", "index": index, "delta": delta})
        events.append({"type": "content_block_stop", "index": index})
    ending = {name: answer.get(name) for name in ("stop_reason", "stop_sequence")}
    events.append({"type": "message_delta", "delta": ending, "usage": answer.get("usage", {})})
    events.append({"type": "message_stop"})
    return write_events(events)


def overflow(message: str, request: Json) -> tuple[int, bytes]:
    return 400, error_body("invalid_request_error", f"prompt is too long: {message}")


def _blocks(content: Any) -> list[Json]:
    if isinstance(content, str) and content:
        return [{"type": "text", "text": content}]
    return objects(content)


def _parts(content: Any) -> list[Json]:
    """Blocks as the parts of a chat message."""
    parts = []
    for block in _blocks(content):
        source = block.get("source")
        if block.get("type") == "image":
            address = f"data:{dig(source, 'media_type')};base64,{dig(source, 'data')}"
            parts.append(block | {"type": "image_url", "image_url": {"url": address}})
        elif dig(source, "type") == "text":
            parts.append(block | {"text": dig(source, "data")})
        elif block.get("type") == "tool_reference":  # what claude-code's search for tools finds
            parts.append({"text": f"The tool {block.get('tool_name')} can now be called."})
        else:
            parts.append(block)
    return parts


def _agents_messages(role: Any, blocks: list[Json]) -> list[Json]:
    """Translate blocks into the chat form, where each tool's result is a message of its own."""
    messages = []
    content_blocks = []
    for block in blocks:
        if block.get("type") != "tool_result":
            content_blocks.append(block)
            continue
        result = {"role": "tool", "tool_call_id": block.get("tool_use_id")}
        result["content"] = _parts(block.get("content"))
        result["cache_control"] = block.get("cache_control")
        messages.append(result)
    if content_blocks:
        messages.append({"role": role, "content": _parts(content_blocks)})
    return messages


def _assistant_message(blocks: list[Json]) -> Json:
    texts = []
    thoughts = []
    calls = []
    for block in blocks:
        if block.get("type") == "text":
            texts.append(str(block.get("text", "")))
        elif block.get("type") in ("thinking", "redacted_thinking"):
            thoughts.append(block)
        elif block.get("type") == "tool_use":
            calls.append(chat_call(block.get("id"), block.get("name"), block.get("input", {})))
    return {
        "role": "assistant",
        "content": "\n\n".join(texts) or None,
        "reasoning_content": "".join(str(block.get("thinking", "")) for block in thoughts),
        "thinking_blocks": thoughts,
        "tool_calls": calls,
    }


def _tool(tool: Json) -> Json:
    offered = chat_tool(tool.get("name"), tool.get("description"), tool.get("input_schema"))
    return offered | {"cache_control": tool.get("cache_control")}


def _extend(block: Json, delta: Json) -> None:
    field = _DELTA_FIELDS.get(str(delta.get("type")), "partial_json")
    if isinstance(delta.get(field), str):
        block[field] = (block.get(field) or "") + delta[field]


def _taken_apart(block: Json) -> tuple[Json, list[Json]]:
    """The block as a stream opens it, and the deltas that fill it."""
    empty_block = dict(block)
    deltas = []
    for kind, field in _DELTA_FIELDS.items():
        if field in block:
            empty_block[field] = ""
            deltas.append({"type": kind, field: block[field]})
    if "input" in block:
        empty_block["input"] = {}
        deltas.append({"type": "input_json_delta", "partial_json": json.dumps(block["input"])})
    return empty_block, deltas
