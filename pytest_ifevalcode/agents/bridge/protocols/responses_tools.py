"""The many kinds of tool in OpenAI's Responses, as the plain functions of Chat Completions."""

import json
from typing import Any

from ....models.wire import as_list, dig, json_object
from .common import Json, chat_call, chat_tool, objects

# The agent runs these itself, but for the search, which may look among the tools on offer.
_OWN_TOOLS = ("function", "custom", "local_shell", "apply_patch", "computer", "tool_search")
_DEFAULT_NAMESPACE = "functions"
# A freeform tool takes one text. As a function, it takes that text in this argument.
_TEXT = "content"


def is_agents_own(tool: Json) -> bool:
    kind = tool.get("type")
    if kind == "namespace":
        return all(is_agents_own(member) for member in objects(tool.get("tools")))
    if kind == "shell":
        return dig(tool, "environment", "type") in (None, "local")
    return kind in _OWN_TOOLS


def offered_as_functions(request: Json) -> list[Json]:
    functions = []
    for name, tool in _tools_by_flat_name(request).items():
        description = tool.get("description")
        if tool.get("type") == "custom":
            functions.append(chat_tool(name, _with_grammar(tool), _text_schema()))
        elif "parameters" in tool or tool.get("type") == "function":
            functions.append(chat_tool(name, description, tool.get("parameters")))
        else:
            functions.append(chat_tool(name, description, {"type": "object"}))
    return functions


def call_as_chat(item: Json) -> Json:
    """An item in which the model calls a tool, as a call of a function."""
    kind = item["type"]
    name = _flat_name(item.get("namespace"), item.get("name") or kind.removesuffix("_call"))
    arguments = item.get("arguments") or item.get("action") or item.get("operation") or {}
    if kind == "custom_tool_call":
        arguments = {_TEXT: item.get("input")}
    elif kind == "shell_call":
        commands = as_list(dig(item, "action", "commands"))
        arguments = {"command": "\n".join(str(command) for command in commands)}
    return chat_call(item.get("call_id"), name, arguments)


def call_item(call: Json, request: Json) -> Json:
    """A call of a function, as the item that calls the tool for which that function stood."""
    name = call["function"]["name"]
    arguments = call["function"]["arguments"]
    tool = _tools_by_flat_name(request).get(name, {})
    item = {"call_id": call["id"], "status": "completed"}
    if tool.get("type") == "tool_search":
        search = {"type": "tool_search_call", "execution": "client"}
        return item | search | {"arguments": json_object(arguments)}
    item["name"] = tool.get("name", name)
    if tool.get("namespace"):
        item["namespace"] = tool["namespace"]
    if tool.get("type") != "custom":
        return item | {"type": "function_call", "arguments": arguments}
    text = json_object(arguments).get(_TEXT)
    return item | {
        "type": "custom_tool_call",
        "input": text if isinstance(text, str) else arguments,
    }


def result_of(item: Json) -> Any:
    """What a tool gave, as the content of a chat message."""
    if item.get("type") == "tool_search_output":
        names = ", ".join(_tools_by_name(objects(item.get("tools"))))
        return f"These tools can now be called: {names or 'none'}"
    if item.get("type") == "shell_call_output":
        return json.dumps(item.get("output"), ensure_ascii=False)
    return item.get("output")


def _tools_by_flat_name(request: Json) -> dict[str, Json]:
    """Collect the tools on offer: the request's own, and any that its input items list."""
    tools = objects(request.get("tools"))
    for item in objects(request.get("input")):
        tools += objects(item.get("tools"))
    return _tools_by_name(tools)


def _tools_by_name(tools: list[Json]) -> dict[str, Json]:
    by_name = {}
    for tool in tools:
        if tool.get("type") != "namespace":
            by_name[str(tool.get("name") or tool.get("type"))] = tool
            continue
        for member in objects(tool.get("tools")):
            name = _flat_name(tool.get("name"), member.get("name"))
            by_name[name] = member | {"namespace": tool.get("name")}
    return by_name


def _flat_name(namespace: Any, name: Any) -> str:
    if not namespace or namespace == _DEFAULT_NAMESPACE:
        return str(name)
    return f"{str(namespace).removesuffix('__')}__{name}"


def _with_grammar(tool: Json) -> str:
    description = str(tool.get("description", ""))
    grammar = dig(tool, "format", "definition")
    if not grammar:
        return description
    return f"{description}\n\nThe argument `{_TEXT}` must follow this grammar:\n{grammar}"


def _text_schema() -> Json:
    text = {"type": "string", "description": "The tool's whole input, as plain text."}
    return {"type": "object", "properties": {_TEXT: text}, "required": [_TEXT]}
