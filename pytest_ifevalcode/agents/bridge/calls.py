"""One call of an agent: what it asks, and the ways in which that can end."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass

from ...core.errors import Fault
from ...core.replies import Reply
from ...core.service import Response
from ...models.direct import RESPONSES
from ...models.wire import json_object
from . import vetting
from .protocols import Dialect
from .protocols.common import EVENT_STREAM, Json, Route

# Whatever its protocol, a request may name these to a provider, a router or a litellm proxy.
_OUTSIDE_FIELDS = (
    # These fields choose another model, server or key.
    "models",
    "fallbacks",
    "context_window_fallbacks",
    "content_policy_fallbacks",
    "model_list",
    "route",
    "provider",
    "preset",
    "custom_llm_provider",
    "api_base",
    "base_url",
    "api_key",
    "user_config",
    "headers",
    "extra_headers",
    "extra_body",
    "extra_query",
    "mock_response",
    "mock_tool_calls",
    # These fields have the provider search, connect or run something.
    "web_search_options",
    "search_parameters",
    "data_sources",
    "plugins",
    "mcp_servers",
    "container",
    "background",
    # These fields make a call cost more than one answer at the model's price.
    "n",
    "best_of",
    "service_tier",
    "speed",
)


class AgentCall:
    """An agent's request, less what would reach outside, and with the team's system prompt."""

    def __init__(
        self,
        dialect: Dialect,
        route: Route,
        body: bytes,
        *,
        query: str,
        headers: Mapping[str, str],
        system: str | None,
    ) -> None:
        """Raises `ValueError` or `RecursionError` for a request that cannot be read or served."""
        self.dialect = dialect
        self.query = query
        self.headers = headers
        # An agent that cuts a long output may leave half a character, which providers refuse.
        valid_utf8 = json.dumps(json_object(body), ensure_ascii=False).encode(errors="replace")
        self.request: Json = json.loads(valid_utf8)
        self.streams = route.always_streams or bool(self.request.get("stream"))
        for name in _OUTSIDE_FIELDS:
            self.request.pop(name, None)
        # A lenient server might read another protocol's field of messages, which is unvetted.
        self.request.pop("messages" if dialect.NAME == RESPONSES else "input", None)
        dialect.confine(self.request)
        if not vetting.messages(dialect.request_as_chat(self.request)):
            raise ValueError("the request holds no messages")
        if system:
            dialect.add_system(self.request, system)
        self.chat = dialect.request_as_chat(self.request)
        self.messages = vetting.messages(self.chat)
        self.tools: list[Json] = vetting.tools(self.chat).get("tools", [])

    @property
    def opening(self) -> list[str]:
        """What the agent said before the first answer. It tells a sub-agent's calls from others."""
        texts = []
        for message in self.messages:
            if message["role"] == "assistant":
                break
            if message["role"] == "user":
                texts.append(vetting.text_of(message["content"]))
        return texts

    def response(self, answer: Json) -> Response:
        """Give a whole answer in the form that the agent asked for."""
        if self.streams:
            return Response(200, self.dialect.stream(answer, self.request), EVENT_STREAM)
        return Response(200, json.dumps(answer).encode())

    def overflow(self, message: str) -> Overflow:
        status, body = self.dialect.overflow(message, self.request)
        content_type = EVENT_STREAM if status == 200 else "application/json"
        return Overflow(message, Response(status, body, content_type))


@dataclass(frozen=True)
class Answered:
    """The model's answer to a call."""

    reply: Reply
    tool_calls: list[Json]
    """In the chat form, with the ids that the agent is given."""
    response: Response
    is_garbled: bool = False
    """The provider could not read the model's tool call, and so sent none."""


class TurnedDown(Fault):
    """The provider turned down this one request. The agent is told, and may try another."""

    def __init__(self, message: str, response: Response) -> None:
        super().__init__(message)
        self.response = response


class Overflow(TurnedDown):
    """The conversation does not fit the model's context."""
