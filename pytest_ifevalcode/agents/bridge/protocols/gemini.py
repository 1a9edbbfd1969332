"""Google's generateContent, which gemini-cli speaks. `Dialect` says what each function is for."""

import json
from typing import Any

from ....models.wire import dig, json_object
from . import chat
from .common import (
    LEFT_OUT,
    Json,
    Route,
    chat_call,
    chat_tool,
    count,
    objects,
    section,
    write_events,
)

NAME = "gemini"
ROUTES = [
    Route("/v1beta/models/.+:generateContent"),
    Route("/v1beta/models/.+:streamGenerateContent", always_streams=True),
    Route("/v1beta/models/.+:countTokens", count_field="totalTokens"),
]
_PARAMETERS = {
    "temperature": "temperature",
    "topP": "top_p",
    "maxOutputTokens": "max_tokens",
    "stopSequences": "stop",
}
_TOOL_CHOICES = {"ANY": "required", "NONE": "none"}


def confine(request: Json) -> None:
    """Do nothing: no request is passed on as it is, and only known fields are translated."""


def add_system(request: Json, text: str) -> None:
    instruction = section(request, "systemInstruction")
    instruction["parts"] = [*objects(instruction.get("parts")), {"text": text}]


def request_as_chat(request: Json) -> Json:
    messages = []
    system = objects(dig(request, "systemInstruction", "parts"))
    if system:
        messages.append({"role": "system", "content": [_content(part) for part in system]})
    for content in objects(request.get("contents")):
        parts = [part for part in objects(content.get("parts")) if not part.get("thought")]
        if content.get("role") == "model":
            messages.append(_assistant_message(parts))
        else:
            messages += _agents_messages(parts)
    tools = []
    for tool in objects(request.get("tools")):
        for function in objects(tool.get("functionDeclarations")):
            schema = function.get("parametersJsonSchema")
            tools.append(chat_tool(function.get("name"), function.get("description"), schema))
    mode = dig(request, "toolConfig", "functionCallingConfig", "mode")
    tool_fields = {"tools": tools, "tool_choice": _TOOL_CHOICES.get(str(mode))}
    return {"messages": messages} | tool_fields | _preferences(request.get("generationConfig"))


def answer_from_chat(completion: Json, request: Json) -> Json:
    choice = completion["choices"][0]
    parts: list[Json] = []
    if choice["message"]["content"]:
        parts.append({"text": choice["message"]["content"]})
    for call in choice["message"].get("tool_calls", ()):
        arguments = json_object(call["function"]["arguments"])
        name = call["function"]["name"]
        parts.append({"functionCall": {"id": call["id"], "name": name, "args": arguments}})
    candidate = {
        "content": {"role": "model", "parts": parts},
        "finishReason": "MAX_TOKENS" if choice["finish_reason"] == "length" else "STOP",
    }
    usage = completion["usage"]
    counts = {
        "promptTokenCount": usage["prompt_tokens"],
        "candidatesTokenCount": usage["completion_tokens"],
        "totalTokenCount": usage["total_tokens"],
        "cachedContentTokenCount": count(usage, "prompt_tokens_details", "cached_tokens"),
    }
    return {"candidates": [candidate], "usageMetadata": counts}


def stream(answer: Json, request: Json) -> bytes:
    return write_events([answer])


def overflow(message: str, request: Json) -> tuple[int, bytes]:
    return chat.overflow(message, request)  # Google's client reads that form too


def _preferences(config: Any) -> Json:
    preferences = {ours: dig(config, theirs) for theirs, ours in _PARAMETERS.items()}
    level = dig(config, "thinkingConfig", "thinkingLevel")
    budget = count(config, "thinkingConfig", "thinkingBudget")
    if isinstance(level, str):
        preferences["reasoning_effort"] = level.lower()
    elif budget > 0:
        preferences["thinking"] = {"type": "enabled", "budget_tokens": budget}
    schema = dig(config, "responseJsonSchema")
    if schema:
        preferences["response_format"] = {"json_schema": {"name": "answer", "schema": schema}}
    return preferences


def _assistant_message(parts: list[Json]) -> Json:
    text = ""
    calls = []
    for part in parts:
        call = part.get("functionCall")
        if isinstance(call, dict):
            calls.append(chat_call(call.get("id"), call.get("name"), call.get("args", {})))
        else:
            text += str(part.get("text", ""))
    return {"role": "assistant", "content": text or None, "tool_calls": calls}


def _agents_messages(parts: list[Json]) -> list[Json]:
    """Give each tool's result a message of its own, and all else one after those."""
    messages: list[Json] = []
    rest = []
    for part in parts:
        result = part.get("functionResponse")
        if not isinstance(result, dict):
            rest.append(_content(part))
            continue
        text = dig(result, "response", "output")
        if not isinstance(text, str):
            text = json.dumps(result.get("response"), ensure_ascii=False)
        messages.append({"role": "tool", "tool_call_id": result.get("id"), "content": text})
        rest += [_content(attached) for attached in objects(result.get("parts"))]
    if rest:
        messages.append({"role": "user", "content": rest})
    return messages


def _content(part: Json) -> Json:
    inline = part.get("inlineData")
    if isinstance(inline, dict):
        address = f"data:{inline.get('mimeType')};base64,{inline.get('data')}"
        return {"type": "image_url", "image_url": {"url": address}}
    return {"type": "text", "text": part.get("text", LEFT_OUT)}
