"""Makes one call to a model, and turns what comes back into a reply or a fault."""

import copy
import json
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ..config.settings import ModelSettings
from ..core.errors import FatalFault, Fault
from ..core.replies import Reply, Request
from .answers import ChatResponse
from .catalog import ample_token_limit, has_listed_price
from .credentials import ECHOED, Redactor
from .direct import CHAT, DirectServer, is_plain
from .failures import Adjusted, Failure, Rejected, Unanswered
from .gateway import Gateway, Translation
from .prices import listed_price
from .wire import HttpExchange, dig, json_object, watch_requests

if TYPE_CHECKING:
    import httpx


@dataclass(frozen=True)
class Completion:
    """What one call gave."""

    reply: Reply
    message: dict[str, Any]
    """The model's whole message in OpenAI's chat format, with its tool calls and signatures."""
    is_garbled: bool = False
    """The provider could not read the model's tool call."""


class Client:
    """Calls one model, and learns from its errors what the model takes."""

    timed_out: type[Fault] = Unanswered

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
        self._warming = False
        self._importing = threading.Lock()
        self._http: httpx.Client | None = None
        self._gateway: Gateway | None = None
        self._import_error: Exception | None = None
        # What earlier calls have shown.
        self._keyless = False
        self._refuses_temperature = False
        self._renames_limit = False
        self._accepted: set[str] = set()

    def warm_up(self) -> None:
        if not self._warming:
            self._warming = True
            threading.Thread(target=self.prepare, daemon=True).start()

    def prepare(self) -> None:
        """Import what the calls need. That may take seconds, which are no part of a call's time."""
        if self._server:
            self._connect()
        else:
            self._import_litellm()

    def _connect(self) -> "httpx.Client":
        with self._importing:
            if self._http is None:
                from .connections import new_client

                self._http = new_client()
            return self._http

    def _import_litellm(self) -> None:
        with self._importing:
            if self._gateway is None and self._import_error is None:
                try:
                    self._gateway = Gateway()
                except Exception as error:
                    self._import_error = error

    def require_gateway(self) -> Gateway:
        self._import_litellm()
        if self._gateway is None:
            raise FatalFault(f"litellm cannot be imported: {self._import_error!r}")
        return self._gateway

    def complete(self, request: Request) -> Reply:
        return self.converse(request.messages, request.parameters, {}, set()).reply

    def converse(
        self,
        messages: Sequence[Mapping[str, Any]],
        given: Mapping[str, Any],
        preferences: Mapping[str, Any],
        refused: set[str],
    ) -> Completion:
        """Make one call.

        `preferences` yield to the `given` parameters. One that the model refuses goes into
        `refused`, and is left out from then on.
        """
        left_out = {*given, *refused}
        if "max_completion_tokens" in given:
            left_out.add("max_tokens")
        optional = {name: preferences[name] for name in preferences.keys() - left_out}
        parameters, dropped = self._parameters({**optional, **given})
        dropped += tuple(sorted(refused & preferences.keys()))
        keyless = self._keyless
        server = self._server if is_plain(messages, parameters) else None
        gateway = None if server else self.require_gateway()
        translation = None
        error = None
        with watch_requests(self._timeout) as wire:
            try:
                if server:
                    self._post(server, messages, parameters)
                elif gateway:
                    translation = self._translate(gateway, messages, parameters, keyless)
            except Exception as raised:
                error = raised
        redactor = self._redactor.knowing(wire.sent_headers)
        # litellm makes a reply of some errors, and fails on some sound answers, such as those
        # whose content is a list of parts.
        is_answer = translation or _holds_answer(wire)
        if server:
            is_answer = isinstance(json_object(wire.text).get("choices"), list)
        if is_answer and not wire.is_error:
            self._accepted.update(parameters)
            completion = self._completion(wire, translation, redactor)
            return replace(completion, reply=replace(completion.reply, dropped_parameters=dropped))
        failure = Failure(error, wire, messages)
        if failure.filtered:
            return Completion(Reply("", cost=0.0, dropped_parameters=dropped), {})
        if failure.out_of_tokens:
            return Completion(Reply("", truncated=True, dropped_parameters=dropped), {})
        if self._adjust(failure, parameters, keyless):
            raise Adjusted
        unwanted = [name for name in optional if failure.refused(_spellings(name))]
        if unwanted:
            refused.update(unwanted)
            raise Adjusted
        raise self._fault(failure, parameters, redactor)

    def _post(
        self,
        server: DirectServer,
        messages: Sequence[Mapping[str, Any]],
        parameters: dict[str, Any],
    ) -> None:
        # Some local servers want a key, and take any.
        headers = {"content-type": "application/json", "authorization": "Bearer none"}
        body = {"model": server.model, "messages": [dict(message) for message in messages]}
        self._connect().post(
            server.url(CHAT),
            headers=headers | server.headers,
            content=json.dumps(body | parameters),
            timeout=self._timeout,
        )

    def _translate(
        self,
        gateway: Gateway,
        messages: Sequence[Mapping[str, Any]],
        parameters: dict[str, Any],
        keyless: bool,
    ) -> Translation:
        return gateway.complete(
            model=self._model.name,
            messages=copy.deepcopy([dict(message) for message in messages]),
            api_base=self._model.api_base,
            api_key="none" if keyless else None,
            timeout=self._timeout,
            **parameters,
        )

    def _parameters(self, given: Mapping[str, Any]) -> tuple[dict[str, Any], tuple[str, ...]]:
        """Return the parameters to send and the names left out. Neither is in the cache's key."""
        parameters = copy.deepcopy(dict(given))  # litellm edits what it is given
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
        sent = json_object(wire.text)
        answer = ChatResponse(sent, translation.body if translation else {})
        spent = answer.usage or Reply("")
        cost = answer.stated_cost
        if cost is None:
            cost = wire.stated_cost
        if cost is None and answer.usage:
            cost = self._listed_cost(translation, spent)
        reply = answer.reply(replace(spent, cost=cost), redactor.error)
        message = dig(translation.body if translation else sent, "choices", 0, "message") or {}
        if redactor.is_echoed_in(reply, json.dumps(message, default=str)):
            raise Rejected(ECHOED, paid_for=replace(reply, text="", reasoning=""))
        return Completion(reply, message, answer.is_garbled)

    def _listed_cost(self, translation: Translation | None, spent: Reply) -> float | None:
        model = self._model.name
        if translation is None:
            price = listed_price(model, spent.input_tokens)
            return price.cost(spent) if price else None
        if not translation.cost and not has_listed_price(model):
            return None  # for some providers, litellm says 0 when it does not know
        return translation.cost

    def _adjust(self, failure: Failure, parameters: dict[str, Any], keyless: bool) -> bool:
        """Change how later requests are put, if the error shows a way. Return whether it did."""
        refused = failure.refused(parameters.keys() - self._accepted)
        if failure.lacks_key and self._model.api_base and not keyless:
            self._keyless = True  # some clients insist on a key that a local server does not need
        elif "temperature" in refused:
            self._refuses_temperature = True
        elif "max_tokens" in refused and failure.mentions("max_completion_tokens"):
            self._renames_limit = True  # a deployment's name does not tell litellm of this
        else:
            return False
        return True

    def _fault(self, failure: Failure, parameters: dict[str, Any], redactor: Redactor) -> Fault:
        message = redactor.error(failure.text)
        refused = failure.refused(parameters.keys() - self._accepted)
        if refused:
            return FatalFault(f"the model refuses the parameter {refused[0]}: {message}")
        return failure.fault(message)


def _spellings(parameter: str) -> list[str]:
    """Return the names under which litellm may send the parameter."""
    if parameter == "max_tokens":
        return [parameter, "max_completion_tokens", "max_output_tokens"]
    if parameter == "reasoning_effort":
        return [parameter, "reasoning.effort"]
    return [parameter]


def _holds_answer(wire: HttpExchange) -> bool:
    sent = json_object(wire.text)
    if ChatResponse(sent, {}).is_garbled:
        return True
    message = dig(sent, "choices", 0, "message")
    return isinstance(message, dict) and "content" in message
