"""OpenAI's Chat Completions. `NativeDialect` says what each function is for."""

from typing import Any

from ....models.direct import CHAT
from ....models.wire import dig
from .common import Json, Route, confine_messages, error_body, keep_tools, objects, write_events

NAME = CHAT
ROUTES = [Route("/chat/completions")]
OPTIONAL: tuple[str, ...] = (
    "temperature",
    "top_p",
    "max_tokens",
    "max_completion_tokens",
    "reasoning_effort",
    "stop",
    "parallel_tool_calls",
    "response_format",
    "stream_options",
)
OVERFLOW_MARKS: tuple[str, ...] = ("context_length_exceeded",)
# A stream may repeat these in each chunk, whereas other strings come in pieces.
_WHOLE_STRINGS = ("role", "id", "type", "name")


def confine(request: Json) -> None:
    keep_tools(request, lambda tool: tool.get("type") in ("function", "custom"))
    confine_messages(request)


def add_system(request: Json, text: str) -> None:
    """Add to the opening system message, as some servers take only one, and only first."""
    messages = request["messages"]
    if dig(messages, 0, "role") not in ("system", "developer"):
        messages.insert(0, {"role": "system", "content": text})
    elif isinstance(messages[0].get("content"), list):
        messages[0]["content"].append({"type": "text", "text": text})
    else:
        messages[0]["content"] = f"{messages[0].get('content') or ''}\n\n{text}"


def set_parameter(request: Json, name: str, value: object) -> None:
    if name == "max_tokens" and "max_completion_tokens" in request:
        name = "max_completion_tokens"
    if name == "max_completion_tokens":
        request.pop("max_tokens", None)
    request[name] = value


def request_as_chat(request: Json) -> Json:
    return request


def answer_as_chat(answer: Json) -> Json:
    return answer if isinstance(dig(answer, "choices", 0, "message"), dict) else {}


def answer_from_chat(completion: Json, request: Json) -> Json:
    return completion


def assemble(events: list[Json]) -> Json:
    message: Json = {"role": "assistant", "content": None}
    choice: Json = {"finish_reason": "unfinished"}
    calls: dict[str, Json] = {}
    answer: Json = {}
    for event in events:
        answer.update(_filled_fields(event))
        for part in objects(event.get("choices"))[:1]:
            choice.update(_filled_fields(part))
            delta = _filled_fields(part.get("delta"))
            for piece in objects(delta.pop("tool_calls", None)):
                call = calls.setdefault(_call_key(piece, calls), {})
                _extend(call, piece)
            _extend(message, delta)
    if calls:
        message["tool_calls"] = list(calls.values())
    answer["choices"] = [choice | {"message": message}]
    return answer


def stream(answer: Json, request: Json) -> bytes:
    chunk = {name: answer.get(name) for name in ("id", "created", "model")}
    chunk["object"] = "chat.completion.chunk"
    choice = answer["choices"][0]
    delta = dict(choice["message"])
    if delta.get("tool_calls"):
        numbered = enumerate(objects(delta["tool_calls"]))
        delta["tool_calls"] = [{"index": index, **call} for index, call in numbered]
    opening = {"index": 0, "delta": delta, "finish_reason": None}
    ending: Json = {"index": 0, "delta": {}, "finish_reason": choice.get("finish_reason") or "stop"}
    events = [chunk | {"choices": [opening]}, chunk | {"choices": [ending]}]
    if dig(request, "stream_options", "include_usage"):
        events.append(chunk | {"choices": [], "usage": answer.get("usage")})
    return write_events(events) + b"data: [DONE]\n\n"


def overflow(message: str, request: Json) -> tuple[int, bytes]:
    cause = f"This model's maximum context length is exceeded: {message}"
    return 400, error_body("invalid_request_error", cause, "context_length_exceeded")


def _filled_fields(fields: Any) -> Json:
    if not isinstance(fields, dict):
        return {}
    return {name: value for name, value in fields.items() if value not in (None, "")}


def _call_key(piece: Json, calls: dict[str, Json]) -> str:
    """Which call a piece belongs to. Some servers number none of their calls."""
    if piece.get("index") is not None:
        return str(piece["index"])
    return str(piece.get("id") or next(reversed(calls), ""))


def _extend(whole: Json, piece: Json) -> None:
    for name, value in _filled_fields(piece).items():
        before: Any = whole.get(name)
        comes_in_pieces = isinstance(value, str | list) and name not in _WHOLE_STRINGS
        if isinstance(before, dict) and isinstance(value, dict):
            _extend(before, value)
        elif comes_in_pieces and type(before) is type(value):
            whole[name] = before + value
        else:
            whole[name] = value
