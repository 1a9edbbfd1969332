"""Each protocol as Chat Completions and back, by litellm's translation.

The model is asked for a whole answer, which is known to have ended well before the agent gets any
of it. A stream is made from that.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from litellm import ModelResponse
from litellm.llms.anthropic.messages.adapters.transformation import LiteLLMAnthropicMessagesAdapter
from litellm.llms.anthropic.messages.native.fake_stream_iterator import (
    FakeAnthropicMessagesStreamIterator,
)
from litellm.responses.additional_tools import hoist_additional_tools
from litellm.responses.litellm_completion_transformation.client_tool_search import (
    bridge_client_tool_search,
)
from litellm.responses.litellm_completion_transformation.transformation import TOOL_CALLS_CACHE
from litellm.responses.litellm_completion_transformation.transformation import (
    LiteLLMCompletionResponsesConfig as _Config,
)
from litellm.responses.streaming_iterator import build_synthetic_response_events

from ...core.service import Response
from ..wire import dig, listed
from .vetting import with_sound_arguments

_WHOLE = 2**30
# litellm would remember every agent's tool calls by id, and put them into another's conversation.
TOOL_CALLS_CACHE.max_size_in_memory = 0


class Chat:
    """One request. `chat` is that request in Chat Completions' form, not yet vetted."""

    def __init__(self, body: dict[str, Any], model: str) -> None:
        # An agent that cuts a long output may leave half a character, which cannot be sent on.
        self._body = json.loads(json.dumps(body, ensure_ascii=False).encode(errors="replace"))
        self.chat = self._translated(self._body, model)

    def response(self, completion: dict[str, Any]) -> Response:
        if self._body.get("stream"):
            return Response(200, b"".join(self._stream(completion)), "text/event-stream")
        return Response(200, json.dumps(self._whole(completion)).encode())

    def _translated(self, body: dict[str, Any], model: str) -> dict[str, Any]:
        return body

    def _whole(self, completion: dict[str, Any]) -> Any:
        return completion

    def _stream(self, completion: dict[str, Any]) -> Iterable[bytes]:
        chunk = {name: completion[name] for name in ("id", "created", "model")}
        chunk["object"] = "chat.completion.chunk"
        choice = completion["choices"][0]
        delta = dict(choice["message"])
        if calls := delta.get("tool_calls"):
            delta["tool_calls"] = [{"index": n, **call} for n, call in enumerate(calls)]
        yield _event(chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]})
        last = {"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}
        yield _event(chunk | {"choices": [last]})
        if dig(self._body, "stream_options", "include_usage"):
            yield _event(chunk | {"choices": [], "usage": completion["usage"]})
        yield b"data: [DONE]\n\n"


class Responses(Chat):
    def _translated(self, body: dict[str, Any], model: str) -> dict[str, Any]:
        if body.get("previous_response_id") or body.get("conversation"):
            raise ValueError("no response is stored, so send the whole conversation as input")
        hoisted = hoist_additional_tools(body["input"], body.get("tools"), drop_params=True)
        searched = bridge_client_tool_search(hoisted.input, hoisted.tools)
        self._input, self._request = searched.input, body | {"tools": list(searched.tools)}
        translate = _Config.transform_responses_api_request_to_chat_completion_request
        return dict(translate(model, self._input, self._request, drop_params=True))

    def _answer(self, completion: dict[str, Any]) -> Any:
        translate = _Config.transform_chat_completion_response_to_responses_api_response
        answer = translate(self._input, self._request, completion)
        answer.tools, answer.instructions = [], None  # or a stream repeats them three times
        return answer

    def _whole(self, completion: dict[str, Any]) -> Any:
        return _plain(self._answer(completion))

    def _stream(self, completion: dict[str, Any]) -> Iterable[bytes]:
        events = build_synthetic_response_events(
            transformed=self._answer(completion), logging_obj=None, chunk_size=_WHOLE
        )
        for event in map(_plain, events):
            yield f"event: {event['type']}\n".encode() + _event(event)


class Messages(Chat):
    def _translated(self, body: dict[str, Any], model: str) -> dict[str, Any]:
        # litellm would make a plain function of some hosted tools, which nobody could then run.
        tools = [tool for tool in listed(body.get("tools")) if "input_schema" in tool]
        chat, self._names = LiteLLMAnthropicMessagesAdapter().translate_anthropic_to_openai(
            body | {"model": model, "tools": tools}
        )
        return dict(chat)

    def _whole(self, completion: dict[str, Any]) -> Any:
        [choice] = completion["choices"]
        choices = [choice | {"message": with_sound_arguments(choice["message"])}]
        return LiteLLMAnthropicMessagesAdapter().translate_openai_response_to_anthropic(
            ModelResponse(**completion | {"choices": choices}), self._names
        )

    def _stream(self, completion: dict[str, Any]) -> Iterable[bytes]:
        return list(FakeAnthropicMessagesStreamIterator(self._whole(completion)))


def _plain(value: Any) -> Any:
    return value.model_dump(mode="json", exclude_none=True, warnings=False)


def _event(value: Any) -> bytes:
    return f"data: {json.dumps(value)}\n\n".encode()
