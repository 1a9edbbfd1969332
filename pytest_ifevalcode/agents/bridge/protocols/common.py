"""What the protocols share: server-sent events, attachments and the chat form's parts."""

import json
import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from ....models.wire import as_list, dig, json_object

Json = dict[str, Any]

EVENT_STREAM = "text/event-stream"
LEFT_OUT = "[An attachment was left out: only text and inline data reach the model.]"
_INLINE_DATA = re.compile(r"data:[\w.+/-]+;base64,[A-Za-z0-9+/=\s]*")
_ADDRESS = re.compile(r"\s*[a-z][\w+.-]*://", re.I)


class Route(NamedTuple):
    """A path to which an agent posts in a protocol. Each protocol's module lists its `ROUTES`."""

    pattern: str
    """A regular expression for the whole path, less a leading /v1."""
    always_streams: bool = False
    count_field: str = ""
    """If the path only counts a request's tokens: the field that holds the count in the answer."""


def objects(value: Any) -> list[Json]:
    """The JSON objects in a list. Anything else that an agent or a server sent there is skipped."""
    return [item for item in as_list(value) if isinstance(item, dict)]


def read_events(stream: str) -> list[Json]:
    """The JSON of each server-sent event."""
    events = []
    for block in stream.replace("\r\n", "\n").split("\n\n"):
        lines = [line for line in block.split("\n") if line.startswith("data:")]
        event = json_object("\n".join(line.removeprefix("data:") for line in lines))
        if event:
            events.append(event)
    return events


def write_events(events: Iterable[Json]) -> bytes:
    lines = []
    for event in events:
        if "type" in event:
            lines.append(f"event: {event['type']}\n")
        lines.append(f"data: {json.dumps(event)}\n\n")
    return "".join(lines).encode()


def error_body(kind: str, message: str, code: str | None = None) -> bytes:
    """An error in a form that the clients of every `Dialect` read."""
    error = {"type": kind, "message": message, "code": code}
    return json.dumps({"type": "error", "error": error}).encode()


def confine_content(content: Any, text_type: str) -> Any:
    """Put a note in place of each part that the provider would have to fetch or look up."""
    if isinstance(content, list):
        return [confine_content(part, text_type) for part in content]
    if not isinstance(content, dict):
        return content
    if _points_outside(content):
        return {"type": text_type, "text": LEFT_OUT}
    for holder in (content, content.get("source")):
        if isinstance(holder, dict) and "content" in holder:
            holder["content"] = confine_content(holder["content"], text_type)
    return content


def _points_outside(part: Json) -> bool:
    for name, value in part.items():
        if name in ("file_id", "file_uri") and value:
            return True
        if isinstance(value, str):
            if name.endswith("url") and not _INLINE_DATA.fullmatch(value):
                return True
            is_data = name in ("data", "file_data") and part.get("type") != "text"
            if is_data and _ADDRESS.match(value):
                return True
        # A tool call's `input` is the model's own words, which no provider acts on.
        elif isinstance(value, dict) and name != "input" and _points_outside(value):
            return True
    return False


def keep_tools(request: Json, is_agents_own: Callable[[Json], bool]) -> None:
    """Leave on offer only the tools that the agent runs itself."""
    offered = request.get("tools")
    if not offered:
        return
    agents_tools = [tool for tool in objects(offered) if is_agents_own(tool)]
    if agents_tools == offered:
        return
    request["tools"] = agents_tools
    if not agents_tools:
        del request["tools"]
        request.pop("tool_choice", None)
        return
    forced = dig(request, "tool_choice", "name") or dig(request, "tool_choice", "type") or ""
    for tool in objects(offered):
        names = (str(tool.get("type")), str(tool.get("name", tool.get("type"))))
        if tool not in agents_tools and forced in names:
            request.pop("tool_choice", None)


def confine_messages(request: Json) -> None:
    for message in objects(request.get("messages")):
        if "content" in message:
            message["content"] = confine_content(message["content"], "text")


def chat_call(identifier: Any, name: Any, arguments: Any) -> Json:
    """A tool call in the chat form."""
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments, ensure_ascii=False)
    function = {"name": str(name), "arguments": arguments}
    return {"id": identifier, "type": "function", "function": function}


def chat_tool(name: Any, description: Any, schema: Any) -> Json:
    """A tool on offer in the chat form."""
    function = {"name": name, "description": description, "parameters": schema}
    return {"type": "function", "function": function}


def count(usage: Any, *path: str) -> int:
    """A count of tokens in a provider's usage, or 0 if it gave none."""
    tokens = dig(usage, *path)
    return tokens if isinstance(tokens, int) else 0


def section(request: Json, name: str) -> Json:
    """The object under this name in the request, which is added if it is missing."""
    if not isinstance(request.get(name), dict):
        request[name] = {}
    fields: Json = request[name]
    return fields
