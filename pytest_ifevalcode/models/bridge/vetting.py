"""Builds what passes the bridge, in either direction, from known fields alone.

litellm takes its own settings among a call's arguments, fetches the addresses in a message, and
passes on a provider's hosted tools. So nothing is copied whole but text and JSON schemas.
"""

from __future__ import annotations

import re
import time
import uuid
from typing import Any

from ...core.replies import Reply
from ..wire import dig, json_object, listed

LEFT_OUT = "[An attachment was left out: only text and inline images reach the model.]"
_INLINE_IMAGE = re.compile(r"data:image/(png|jpeg|gif|webp);base64,[A-Za-z0-9+/=]+")
_ROLES = {"developer": "system"} | {role: role for role in ("system", "user", "assistant", "tool")}
_NUMBER = (int, float)


def messages(chat: dict[str, Any]) -> list[dict[str, Any]]:
    """Raises `ValueError` unless the request holds a conversation."""
    if not (found := [_message(each) for each in listed(chat.get("messages"))]):
        raise ValueError("the request holds no messages")
    return found


def tools(chat: dict[str, Any]) -> dict[str, Any]:
    """The arguments that offer the agent's own functions."""
    offered = [
        {
            "type": "function",
            "function": _known(
                tool["function"], name=str, description=str, parameters=dict, strict=bool
            ),
            **_cache_mark(tool),
        }
        for tool in listed(chat.get("tools"))
        if dig(tool, "type") == "function" and isinstance(dig(tool, "function", "name"), str)
    ]
    if not offered:
        return {}
    choice = chat.get("tool_choice")
    name = dig(choice, "function", "name")
    if any(tool["function"]["name"] == name for tool in offered):
        return {"tools": offered, "tool_choice": {"type": "function", "function": {"name": name}}}
    return {"tools": offered} | ({"tool_choice": choice} if choice in ("none", "required") else {})


def preferences(chat: dict[str, Any]) -> dict[str, Any]:
    """The arguments that an agent can do without, should the model refuse them."""
    found = _known(chat, temperature=_NUMBER, top_p=_NUMBER, max_tokens=int, reasoning_effort=str)
    if isinstance(limit := chat.get("max_completion_tokens"), int):
        found["max_tokens"] = limit
    if tools(chat):
        found |= _known(chat, parallel_tool_calls=bool)
    stop = chat.get("stop")
    if stops := [each for each in listed(stop) or [stop] if isinstance(each, str)]:
        found["stop"] = stops
    if thinking := _known(chat.get("thinking"), type=str, budget_tokens=int):
        found["thinking"] = thinking
    form = chat.get("response_format")
    if dig(form, "type") == "json_object":
        found["response_format"] = {"type": "json_object"}
    elif schema := _known(dig(form, "json_schema"), name=str, schema=dict, strict=bool):
        found["response_format"] = {"type": "json_schema", "json_schema": schema}
    return found


def completion(reply: Reply, body: dict[str, Any], model: str) -> dict[str, Any]:
    """What the agent is told of an answer. `body` is that answer as litellm read it."""
    extras = _extras(dig(body, "choices", 0, "message"))
    calls = "tool_calls" in extras
    message = {"role": "assistant", "content": reply.text or (None if calls else ""), **extras}
    if reply.reasoning:
        message["reasoning_content"] = reply.reasoning
    reason = "length" if reply.truncated else "tool_calls" if calls else "stop"
    return {
        "id": f"chatcmpl-{uuid.uuid4().hex}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {
            "prompt_tokens": reply.input_tokens,
            "completion_tokens": reply.output_tokens,
            "total_tokens": reply.input_tokens + reply.output_tokens,
        },
    }


def with_sound_arguments(message: dict[str, Any]) -> dict[str, Any]:
    """A call whose arguments are no JSON object gets none, where nothing else can be carried.

    That slip is the model's. Its agent tells it so, and the work goes on.
    """
    calls = [
        call
        if json_object(call["function"]["arguments"])
        else call | {"function": call["function"] | {"arguments": "{}"}}
        for call in message.get("tool_calls", ())
    ]
    return message | {"tool_calls": calls} if calls else message


def _message(given: Any) -> dict[str, Any]:
    if not (role := _ROLES.get(str(dig(given, "role")))):
        raise ValueError(f"a message's role must be one of {', '.join(_ROLES)}")
    message = {"role": role, "content": _content(given.get("content")), **_cache_mark(given)}
    if role == "assistant":
        message |= with_sound_arguments(_extras(given))
    if role == "tool":
        message |= _known(given, tool_call_id=str)
    if message["content"] is None and "tool_calls" not in message:
        message["content"] = ""
    return message


def _extras(message: Any) -> dict[str, Any]:
    """What an answer holds beside its text. Some models must be sent their reasoning again."""
    calls = [
        {
            "id": str(dig(call, "id") or f"call_{uuid.uuid4().hex}"),
            "type": "function",
            "function": {"name": "", "arguments": "{}"}
            | _known(dig(call, "function"), name=str, arguments=str),
        }
        for call in listed(dig(message, "tool_calls"))
    ]
    thoughts = [
        _known(block, type=str, thinking=str, signature=str, data=str)
        for block in listed(dig(message, "thinking_blocks"))
        if dig(block, "type") in ("thinking", "redacted_thinking")
        and (block.get("signature") or block.get("data"))
    ]
    found = {"tool_calls": calls, "thinking_blocks": thoughts}
    found |= _known(message, reasoning_content=str)
    return {name: value for name, value in found.items() if value}


def _content(content: Any) -> str | list[dict[str, Any]] | None:
    if content is None or isinstance(content, str):
        return content
    parts = [_part(part) for part in (content if isinstance(content, list) else [content])]
    if all(part.keys() == {"type", "text"} for part in parts):  # which any server can take
        return "\n\n".join(part["text"] for part in parts)
    return parts


def _part(part: Any) -> dict[str, Any]:
    address = dig(part, "image_url", "url") or dig(part, "image_url")
    if isinstance(address, str) and _INLINE_IMAGE.fullmatch(address):
        return {"type": "image_url", "image_url": {"url": address}, **_cache_mark(part)}
    text = part if isinstance(part, str) else dig(part, "text")
    if dig(part, "type") == "tool_reference":  # what claude-code's search for tools finds
        text = f"The tool {dig(part, 'tool_name')} can now be called."
    return {"type": "text", "text": text if isinstance(text, str) else LEFT_OUT} | _cache_mark(part)


def _cache_mark(value: Any) -> dict[str, Any]:
    """Without these, Claude charges in full for the whole conversation at each call."""
    return {"cache_control": {"type": "ephemeral"}} if dig(value, "cache_control") else {}


def _known(value: Any, /, **kinds: type | tuple[type, ...]) -> dict[str, Any]:
    return {name: value[name] for name, kind in kinds.items() if isinstance(dig(value, name), kind)}
