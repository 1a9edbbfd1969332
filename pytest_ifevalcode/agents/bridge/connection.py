"""The run's one connection to the model, which all its agents share."""

import functools
from typing import Any

from ...config.settings import CallSettings, ModelSettings
from ...models.caller import Caller
from ...models.catalog import listing
from ...models.client import Client
from ...models.credentials import Redactor
from ...models.direct import DirectServer, direct_server
from ...models.wire import as_list, dig, json_object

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

    def speaks(self, protocol: str) -> bool:
        """Whether a request in this protocol can go to the model as it is."""
        if self.server is None or protocol in self.unspoken:
            return False
        return protocol in self.server.protocols

    def context_size(self) -> int | None:
        """The most tokens that the model takes in one request, if that can be learned."""
        if self._settings.context_size:
            return self._settings.context_size
        ollamas_size = dict(self._settings.param).get("num_ctx")
        if isinstance(ollamas_size, int):
            return ollamas_size
        return listing(self.model).get("max_input_tokens") or self._served_context_size

    @functools.cached_property
    def _served_context_size(self) -> int | None:
        """What vLLM, llama.cpp and routers say of a model that is not in litellm's list."""
        server = self.server
        if server is None:
            return None
        for model in as_list(self._get(server, server.url_of_path("/models")).get("data")):
            size = dig(model, "max_model_len") or dig(model, "context_length")
            if dig(model, "id") == server.model and isinstance(size, int):
                return size
            if dig(model, "owned_by") == "llamacpp":
                url = server.url_of_path("/props").replace("/v1/props", "/props")
                properties = self._get(server, url)
                size = dig(properties, "default_generation_settings", "n_ctx")
                return size if isinstance(size, int) and size > 0 else None
        return None

    def _get(self, server: DirectServer, url: str) -> dict[str, Any]:
        import httpx

        http = self.client.http()
        try:
            response = http.get(url, headers=server.headers, timeout=_SECONDS_FOR_A_LISTING)
        except (httpx.HTTPError, UnicodeError):
            return {}
        return json_object(response.text)
