"""Builds a request in the chat form from known fields alone, for litellm and the transcript.

litellm takes its own settings among a call's arguments, fetches the addresses in a message, and
passes on a provider's hosted tools. So nothing is copied whole but text and JSON schemas.
"""

import re
import uuid
from typing import Any

from ...models.wire import as_list, dig
from .protocols.common import LEFT_OUT, Json, chat_call, objects

_INLINE_IMAGE = re.compile(r"data:image/(png|jpeg|gif|webp);base64,[A-Za-z0-9+/=]+")
_ROLES = {"developer": "system", "system": "system", "assistant": "assistant", "tool": "tool"}
_NUMBER = (int, float)


def messages(chat: Json) -> list[Json]:
    return [_message(message) for message in objects(chat.get("messages"))]


def tools(chat: Json) -> Json:
    """The arguments that offer the agent's own functions."""
    offered = []
    for tool in objects(chat.get("tools")):
        described = tool.get("function") or tool.get("custom")
        function = _pick(described, name=str, description=str, parameters=dict, strict=bool)
        if "name" in function:
            offered.append({"type": "function", "function": function, **_cache_mark(tool)})
    if not offered:
        return {}
    tool_fields: Json = {"tools": offered}
    choice = chat.get("tool_choice")
    name = dig(choice, "function", "name")
    if any(tool["function"]["name"] == name for tool in offered):
        tool_fields["tool_choice"] = {"type": "function", "function": {"name": name}}
    elif choice in ("none", "required"):
        tool_fields["tool_choice"] = choice
    return tool_fields


def preferences(chat: Json) -> Json:
    """The arguments that an agent can do without, should the model refuse them."""
    arguments = _pick(
        chat, temperature=_NUMBER, top_p=_NUMBER, max_tokens=int, reasoning_effort=str
    )
    if isinstance(chat.get("max_completion_tokens"), int):
        arguments["max_tokens"] = chat["max_completion_tokens"]
    if tools(chat):
        arguments |= _pick(chat, parallel_tool_calls=bool)
    stop = chat.get("stop")
    stop_words = [word for word in as_list(stop) or [stop] if isinstance(word, str)]
    if stop_words:
        arguments["stop"] = stop_words
    thinking = _pick(chat.get("thinking"), type=str, budget_tokens=int)
    if thinking:
        arguments["thinking"] = thinking
    response_format = chat.get("response_format")
    schema = _pick(dig(response_format, "json_schema"), name=str, schema=dict, strict=bool)
    if dig(response_format, "type") == "json_object":
        arguments["response_format"] = {"type": "json_object"}
    elif schema:
        arguments["response_format"] = {"type": "json_schema", "json_schema": schema}
    return arguments


def tool_calls(message: Any) -> list[Json]:
    """The calls in an answer. Each has an id, a name and arguments, whatever the server sent."""
    calls = []
    for call in objects(dig(message, "tool_calls")):
        identifier = str(call.get("id") or f"call_{uuid.uuid4().hex}")
        name = dig(call, "function", "name") or dig(call, "custom", "name") or ""
        arguments = dig(call, "function", "arguments") or "{}"
        if call.get("custom"):
            arguments = {"content": dig(call, "custom", "input")}
        calls.append(chat_call(identifier, name, arguments))
    return calls


def signed_thoughts(message: Any) -> list[Json]:
    """Copy Claude's blocks of thinking, but only the signed ones, as it refuses any other."""
    thoughts = []
    for block in objects(dig(message, "thinking_blocks")):
        is_thought = block.get("type") in ("thinking", "redacted_thinking")
        if is_thought and (block.get("signature") or block.get("data")):
            thoughts.append(_pick(block, type=str, thinking=str, signature=str, data=str))
    return thoughts


def text_of(content: Any) -> str:
    """The text of a message that `messages` has built."""
    if isinstance(content, str):
        return content
    return "\n\n".join(part.get("text", "[image]") for part in as_list(content))


def _message(original: Json) -> Json:
    role = _ROLES.get(str(original.get("role")), "user")
    message = {"role": role, "content": _content(original.get("content")), **_cache_mark(original)}
    if role == "tool":
        message |= _pick(original, tool_call_id=str)
    if role == "assistant":
        extras = _pick(original, reasoning_content=str)
        extras["tool_calls"] = tool_calls(original)
        extras["thinking_blocks"] = signed_thoughts(original)
        message |= {name: value for name, value in extras.items() if value}
    if message["content"] is None and "tool_calls" not in message:
        message["content"] = ""
    return message


def _content(content: Any) -> str | list[Json] | None:
    if content is None or isinstance(content, str):
        return content
    if not isinstance(content, list):
        content = [content]
    parts = [_part(part) for part in content]
    if all(part.keys() == {"type", "text"} for part in parts):
        return text_of(parts)  # which any server can take
    return parts


def _part(part: Any) -> Json:
    address = dig(part, "image_url", "url") or dig(part, "image_url")
    if isinstance(address, str) and _INLINE_IMAGE.fullmatch(address):
        return {"type": "image_url", "image_url": {"url": address}, **_cache_mark(part)}
    text = part if isinstance(part, str) else dig(part, "text")
    if not isinstance(text, str):
        text = LEFT_OUT
    return {"type": "text", "text": text, **_cache_mark(part)}


def _cache_mark(fields: Any) -> Json:
    return {"cache_control": {"type": "ephemeral"}} if dig(fields, "cache_control") else {}


def _pick(fields: Any, /, **types: type | tuple[type, ...]) -> Json:
    """Copy the named fields, leaving out any that is not of the given type."""
    picked = {}
    for name, field_type in types.items():
        if isinstance(dig(fields, name), field_type):
            picked[name] = fields[name]
    return picked
