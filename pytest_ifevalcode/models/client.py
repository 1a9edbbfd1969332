"""Makes one call to a model, and turns what comes back into a reply or a fault."""

import contextlib
import copy
import json
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ..config.settings import ModelSettings
from ..core.errors import FatalFault
from ..core.replies import Reply, Request
from .answers import ChatResponse
from .caller import Provider
from .catalog import ample_token_limit, has_listed_price, listed_cost
from .credentials import Redactor
from .direct import CHAT, DirectServer, is_plain
from .failures import Adjusted, Failure, require_no_echo
from .gateway import Gateway, Translation
from .wire import HttpExchange, dig, watch_requests

if TYPE_CHECKING:
    import httpx

_Messages = Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class Completion:
    """What one call gave."""

    reply: Reply
    message: dict[str, Any]
    """The model's whole message in OpenAI's chat format, with its tool calls and signatures."""
    is_garbled: bool = False
    """The provider could not read the model's tool call."""


class Client(Provider):
    """Calls one model, and learns from its errors what the model takes."""

    def __init__(
        self,
        model: ModelSettings,
        timeout: float,
        redactor: Redactor,
        server: DirectServer | None = None,
    ) -> None:
        """Plain requests go straight to `server`, if one is given. litellm makes all others."""
        self._server = server
        self._model = model
        self._timeout = timeout
        self._redactor = redactor
        self._importing = threading.Lock()
        self._http: httpx.Client | None = None
        self._gateway: Gateway | Exception | None = None
        # What earlier calls have shown.
        self._keyless = False
        self._refuses_temperature = False
        self._renames_limit = False
        self._accepted: set[str] = set()

    def prepare(self) -> None:
        if self._server:
            self.http()
        else:
            with contextlib.suppress(FatalFault):  # the first call meets it again
                self.gateway()

    def http(self) -> "httpx.Client":
        with self._importing:
            if self._http is None:
                from .connections import new_client

                self._http = new_client()
            return self._http

    def gateway(self) -> Gateway:
        """Import litellm, which takes seconds, once. Raises `FatalFault` if that fails."""
        with self._importing:
            if self._gateway is None:
                try:
                    self._gateway = Gateway()
                except Exception as error:
                    self._gateway = error
        if isinstance(self._gateway, Exception):
            raise FatalFault(f"litellm cannot be imported: {self._gateway!r}")
        return self._gateway

    def complete(self, request: Request) -> Reply:
        return self.converse(request.messages, request.parameters, {}, set()).reply

    def converse(
        self,
        messages: _Messages,
        required: Mapping[str, Any],
        preferences: Mapping[str, Any],
        refused: set[str],
    ) -> Completion:
        """Make one call.

        `preferences` yield to the `required` parameters. One that the model refuses goes into
        `refused`, and is left out from then on.
        """
        left_out = {*required, *refused}
        if "max_completion_tokens" in required:
            left_out.add("max_tokens")
        optional = {name: preferences[name] for name in preferences.keys() - left_out}
        parameters, dropped = self._parameters({**optional, **required})
        dropped += tuple(sorted(refused & preferences.keys()))

        keyless = self._keyless
        if self._server and is_plain(messages, parameters):
            wire = self._ask_directly(self._server, messages, parameters)
            translation = None
            is_answer = isinstance(wire.body.get("choices"), list)
        else:
            wire, translation = self._ask_litellm(messages, parameters, keyless=keyless)
            # litellm makes a reply of some errors, and fails on some sound answers, such as those
            # whose content is a list of parts.
            is_answer = bool(translation) or _holds_answer(wire)
        redactor = self._redactor.with_header_keys(wire.sent_headers)
        if is_answer and not wire.is_error:
            self._accepted.update(parameters)
            completion = self._completion(wire, translation, redactor)
            return replace(completion, reply=replace(completion.reply, dropped_parameters=dropped))

        failure = Failure(wire, messages)
        if failure.reply:
            return Completion(replace(failure.reply, dropped_parameters=dropped), {})
        objected_to = failure.refused_parameters(parameters.keys() - self._accepted)
        if self._adjust(failure, objected_to, keyless=keyless):
            raise Adjusted
        unwanted = [name for name in optional if failure.refused_parameters(_spellings(name))]
        if unwanted:
            refused.update(unwanted)
            raise Adjusted
        message = redactor.error(failure.text)
        if objected_to:
            raise FatalFault(f"the model refuses the parameter {objected_to[0]}: {message}")
        raise failure.fault(message)

    def post(self, url: str, headers: Mapping[str, str], body: Mapping[str, Any]) -> HttpExchange:
        """Send one request without litellm. The bridge does so too."""
        with watch_requests(self._timeout) as wire:
            try:
                self.http().post(
                    url, headers=headers, content=json.dumps(body), timeout=self._timeout
                )
            except Exception as error:
                wire.error = error
        return wire

    def _ask_directly(
        self, server: DirectServer, messages: _Messages, parameters: dict[str, Any]
    ) -> HttpExchange:
        # Some local servers want a key, and take any.
        headers = {"content-type": "application/json", "authorization": "Bearer none"}
        body = {"model": server.model, "messages": [dict(message) for message in messages]}
        return self.post(server.url(CHAT), headers | server.headers, body | parameters)

    def _ask_litellm(
        self, messages: _Messages, parameters: dict[str, Any], *, keyless: bool
    ) -> tuple[HttpExchange, Translation | None]:
        gateway = self.gateway()
        with watch_requests(self._timeout) as wire:
            try:
                return wire, gateway.complete(
                    model=self._model.name,
                    messages=copy.deepcopy([dict(message) for message in messages]),
                    api_base=self._model.api_base,
                    api_key="none" if keyless else None,
                    timeout=self._timeout,
                    **parameters,
                )
            except Exception as error:
                wire.error = error
                return wire, None

    def _parameters(self, requested: Mapping[str, Any]) -> tuple[dict[str, Any], tuple[str, ...]]:
        """Return the parameters to send and the names left out. Neither is in the cache's key."""
        parameters = copy.deepcopy(dict(requested))  # litellm edits what it is given
        limit = ample_token_limit(self._model.name)
        if limit and "max_completion_tokens" not in parameters:
            parameters.setdefault("max_tokens", limit)
        if self._renames_limit and "max_tokens" in parameters:
            parameters["max_completion_tokens"] = parameters.pop("max_tokens")
        if self._refuses_temperature and parameters.pop("temperature", None) is not None:
            return parameters, ("temperature",)
        return parameters, ()

    def _completion(
        self, wire: HttpExchange, translation: Translation | None, redactor: Redactor
    ) -> Completion:
        translated = translation.body if translation else {}
        response = ChatResponse(wire.body, translated)
        spent = response.usage_reply(wire, lambda usage: self._listed_cost(translation, usage))
        reply = response.reply(spent, redactor)
        message = dig(translated or wire.body, "choices", 0, "message") or {}
        require_no_echo(redactor, reply, json.dumps(message, default=str))
        return Completion(reply, message, response.is_garbled)

    def _listed_cost(self, translation: Translation | None, usage: Reply) -> float | None:
        if translation is None:
            return listed_cost(self._model.name, usage)
        if not translation.cost and not has_listed_price(self._model.name):
            return None  # for some providers, litellm says 0 when it does not know
        return translation.cost

    def _adjust(self, failure: Failure, refused: list[str], *, keyless: bool) -> bool:
        """Change how later requests are put, if the error shows a way. Return whether it did."""
        if failure.lacks_key and self._model.api_base and not keyless:
            self._keyless = True  # some clients insist on a key that a local server does not need
        elif "temperature" in refused:
            self._refuses_temperature = True
        elif "max_tokens" in refused and failure.mentions("max_completion_tokens"):
            self._renames_limit = True  # a deployment's name does not tell litellm of this
        else:
            return False
        return True


def _spellings(parameter: str) -> list[str]:
    """Return the names under which litellm may send the parameter."""
    if parameter == "max_tokens":
        return [parameter, "max_completion_tokens", "max_output_tokens"]
    if parameter == "reasoning_effort":
        return [parameter, "reasoning.effort"]
    return [parameter]


def _holds_answer(wire: HttpExchange) -> bool:
    if ChatResponse(wire.body, {}).is_garbled:
        return True
    message = dig(wire.body, "choices", 0, "message")
    return isinstance(message, dict) and "content" in message
