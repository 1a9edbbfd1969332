"""The run's one line to the model, which all its agents share."""

import functools
from collections.abc import Mapping
from typing import Any

from ...config.settings import CallSettings, ModelSettings
from ...models.caller import Caller
from ...models.catalog import context_size
from ...models.client import Client
from ...models.credentials import Redactor
from ...models.direct import DirectServer, direct_server
from ...models.wire import HttpExchange, as_list, dig, json_object, watch_requests

_SECONDS_FOR_A_LISTING = 5


class ModelConnection(Caller):
    """The model as all the bridges call it. It imports litellm only for a call that needs it."""

    def __init__(self, model: ModelSettings, limits: CallSettings, redactor: Redactor) -> None:
        super().__init__(model, limits)
        self.model = model.name
        self.redactor = redactor
        self.client = Client(model, limits.request_timeout, redactor)
        self.server = direct_server(model)
        self._settings = model
        self.spoken: set[str] = set()
        """The protocols in which the server has answered."""
        self.unspoken: set[str] = set()
        """The protocols for which it has turned out to have no path."""

    def warm_up(self) -> None:
        if self.server is None:
            self.client.warm_up()

    def prepare(self) -> None:
        """Import litellm, which takes seconds, once. Raises `FatalFault` if that fails."""
        self.client.prepare()
        self.client.require_gateway()

    def speaks(self, protocol: str) -> bool:
        """Whether a request in this protocol can go to the model as it is."""
        if self.server is None or protocol in self.unspoken:
            return False
        return protocol in self.server.protocols

    def post(
        self, url: str, headers: Mapping[str, str], body: bytes
    ) -> tuple[HttpExchange, Exception | None]:
        """Send one request. Gives what passed over the wire, and any error on the way."""
        import httpx

        seconds = self.limits.request_timeout
        with watch_requests(seconds) as wire:
            try:
                self._http.post(url, headers=headers, content=body, timeout=seconds)
            except (httpx.HTTPError, UnicodeError) as error:
                return wire, error
        return wire, None

    def context_size(self) -> int | None:
        """The most tokens that the model takes in one request, if that can be learned."""
        if self._settings.context_size:
            return self._settings.context_size
        ollamas_size = dict(self._settings.param).get("num_ctx")
        if isinstance(ollamas_size, int):
            return ollamas_size
        return context_size(self.model) or self._served_context_size

    @functools.cached_property
    def _http(self) -> Any:
        from ...models.connections import new_client

        return new_client()

    @functools.cached_property
    def _served_context_size(self) -> int | None:
        """What vLLM, llama.cpp and routers say of a model that is not in litellm's list."""
        server = self.server
        if server is None:
            return None
        for model in as_list(self._get(server, server.beside("/models")).get("data")):
            size = dig(model, "max_model_len") or dig(model, "context_length")
            if dig(model, "id") == server.model and isinstance(size, int):
                return size
            if dig(model, "owned_by") == "llamacpp":
                url = server.beside("/props").replace("/v1/props", "/props")
                properties = self._get(server, url)
                size = dig(properties, "default_generation_settings", "n_ctx")
                return size if isinstance(size, int) and size > 0 else None
        return None

    def _get(self, server: DirectServer, url: str) -> dict[str, Any]:
        import httpx

        try:
            response = self._http.get(url, headers=server.headers, timeout=_SECONDS_FOR_A_LISTING)
        except (httpx.HTTPError, UnicodeError):
            return {}
        return json_object(response.text)
