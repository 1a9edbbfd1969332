"""Google's generateContent, which gemini-cli speaks.

It is no `Dialect`, as no request is passed through in it. The bridge serves each as a chat request.
"""

import json
import re
from dataclasses import replace
from typing import Any

from ....core.service import Response
from ....models.wire import dig, json_object
from .common import EVENT_STREAM, LEFT_OUT, Json, chat_call, chat_tool, count, objects, write_events

ROUTE = re.compile(r"/v1beta/models/.+:(?P<method>(?:streamG|g)enerateContent|countTokens)")
_PARAMETERS = {
    "temperature": "temperature",
    "topP": "top_p",
    "maxOutputTokens": "max_tokens",
    "stopSequences": "stop",
}
_TOOL_CHOICES = {"ANY": "required", "NONE": "none"}


def as_chat(body: bytes) -> bytes:
    """Translate a request. Only known fields are copied, so Google's hosted tools are left out."""
    request = json_object(body)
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
    chat = {"messages": messages, "tools": tools, "tool_choice": _TOOL_CHOICES.get(str(mode))}
    return json.dumps(chat | _preferences(request.get("generationConfig"))).encode()


def from_chat(response: Response, is_stream: bool) -> Response:
    """Translate the answer. An error stays as it is, since the client reads that form too."""
    if response.status != 200:
        return response
    completion = json.loads(response.body)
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
    answer = {"candidates": [candidate], "usageMetadata": counts}
    if is_stream:
        return replace(response, body=write_events([answer]), content_type=EVENT_STREAM)
    return replace(response, body=json.dumps(answer).encode())


def _preferences(config: Any) -> Json:
    found = {ours: dig(config, theirs) for theirs, ours in _PARAMETERS.items()}
    level = dig(config, "thinkingConfig", "thinkingLevel")
    budget = count(config, "thinkingConfig", "thinkingBudget")
    if isinstance(level, str):
        found["reasoning_effort"] = level.lower()
    elif budget > 0:
        found["thinking"] = {"type": "enabled", "budget_tokens": budget}
    schema = dig(config, "responseJsonSchema")
    if schema:
        found["response_format"] = {"json_schema": {"name": "answer", "schema": schema}}
    return found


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
