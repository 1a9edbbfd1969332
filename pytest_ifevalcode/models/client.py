"""Makes one call through litellm, and turns what comes back into a reply or a fault."""

from __future__ import annotations

import copy
import json
import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..core.errors import FatalFault, Fault
from ..core.replies import Reply, Request
from ..core.settings import Settings
from .answers import Answer
from .catalog import ample_token_limit, has_listed_price
from .credentials import ECHOED, Redactor, untidy_keys
from .failures import Adjusted, Failure, Rejected, Unanswered
from .gateway import Gateway, Translation
from .wire import Wire, dig, install_tap, json_object, tapped


class Client:
    def __init__(self, settings: Settings, redactor: Redactor) -> None:
        self._settings = settings
        self._redactor = redactor
        self._importing = threading.Lock()
        self._gateway: Gateway | None = None
        self._import_error: Exception | None = None
        # What earlier calls have shown.
        self._keyless = self._refuses_temperature = self._renames_limit = False
        self._accepted: set[str] = set()

    def prepare(self) -> None:
        with self._importing:
            if self._gateway is None and self._import_error is None:
                try:
                    install_tap()
                    self._gateway = Gateway()
                except Exception as error:
                    self._import_error = error

    def overdue(self, message: str) -> Fault:
        return Unanswered(message)

    def require_gateway(self) -> Gateway:
        if self._gateway is None:
            raise FatalFault(f"litellm cannot be imported: {self._import_error!r}")
        return self._gateway

    def complete(self, request: Request) -> Reply:
        return self.converse(request.messages, request.parameters, {}, set())[0]

    def converse(
        self,
        messages: Sequence[Mapping[str, Any]],
        given: Mapping[str, Any],
        preferences: Mapping[str, Any],
        refused: set[str],
    ) -> tuple[Reply, dict[str, Any]]:
        """The reply, and the whole answer in OpenAI's chat format.

        `preferences` yield to the `given` parameters. One that the model refuses goes into
        `refused`, and is left out from then on.
        """
        gateway = self.require_gateway()
        settled = {*given, *(["max_tokens"] if "max_completion_tokens" in given else [])}
        optional = {name: preferences[name] for name in preferences.keys() - settled - refused}
        parameters, dropped = self._parameters({**optional, **given})
        dropped += tuple(sorted(refused & preferences.keys()))
        keyless = self._keyless
        translation = error = None
        with tapped(self._settings.request_timeout) as wire:
            try:
                translation = gateway.complete(
                    model=self._settings.model,
                    messages=copy.deepcopy([dict(message) for message in messages]),
                    api_base=self._settings.api_base,
                    api_key="none" if keyless else None,
                    timeout=self._settings.request_timeout,
                    **parameters,
                )
            except Exception as raised:
                error = raised
        redactor = self._redactor.knowing(wire.sent_headers)
        body = translation.body if translation else json_object(wire.text)
        # litellm makes a reply of some errors, and fails on some sound answers, such as those
        # whose content is a list of parts.
        if not wire.is_error and (translation or _holds_chat_message(wire)):
            self._accepted.update(parameters)
            reply = self._reply(gateway, wire, translation, redactor)
            if redactor.is_echoed_in(reply, json.dumps(dig(body, "choices"), default=str)):
                raise Rejected(ECHOED, paid_for=replace(reply, text="", reasoning=""))
        elif (failure := Failure(error, wire, messages)).filtered:
            reply, body = Reply("", cost=0.0), {}
        elif failure.out_of_tokens:
            reply, body = Reply("", truncated=True), {}
        elif adjusted := self._adjustment(failure, parameters, keyless):
            raise adjusted
        elif unwanted := [name for name in optional if failure.refused(_spellings(name))]:
            refused.update(unwanted)
            raise Adjusted
        else:
            raise self._fault(failure, parameters, redactor)
        return replace(reply, dropped_parameters=dropped), body

    def _parameters(self, given: Mapping[str, Any]) -> tuple[dict[str, Any], tuple[str, ...]]:
        """Those to send, and the names of those left out. The cache's key knows of neither."""
        parameters = copy.deepcopy(dict(given))  # litellm edits what it is given
        limit = ample_token_limit(self._settings.model)
        if limit and "max_completion_tokens" not in parameters:
            parameters.setdefault("max_tokens", limit)
        if self._renames_limit and "max_tokens" in parameters:
            parameters["max_completion_tokens"] = parameters.pop("max_tokens")
        if self._refuses_temperature and parameters.pop("temperature", None) is not None:
            return parameters, ("temperature",)
        return parameters, ()

    def _reply(
        self, gateway: Gateway, wire: Wire, translation: Translation | None, redactor: Redactor
    ) -> Reply:
        model = self._settings.model
        answer = Answer(json_object(wire.text), translation.body if translation else {})
        tokens, cost = answer.tokens, answer.stated_cost
        if tokens and cost is None:
            cost = translation.cost if translation else gateway.cost(model, *tokens)
            if not cost and not has_listed_price(model):
                cost = None  # for some providers, litellm says 0 when it does not know
        return answer.reply(Reply("", False, *(tokens or (0, 0)), cost), redactor.error)

    def _adjustment(
        self, failure: Failure, parameters: dict[str, Any], keyless: bool
    ) -> Adjusted | None:
        refused = failure.refused(parameters.keys() - self._accepted)
        if failure.lacks_key and self._settings.api_base and not keyless:
            self._keyless = True  # some clients insist on a key that a local server does not need
        elif "temperature" in refused:
            self._refuses_temperature = True
        elif "max_tokens" in refused and failure.mentions("max_completion_tokens"):
            self._renames_limit = True  # a deployment's name does not tell litellm of this
        else:
            return None
        return Adjusted()

    def _fault(self, failure: Failure, parameters: dict[str, Any], redactor: Redactor) -> Fault:
        if failure.unsendable:
            holder = " or ".join(untidy_keys()) or "a key or header"
            return FatalFault(
                f"{holder} holds a line break, a space or another character that cannot be sent"
            )
        message = redactor.error(failure.text)
        if refused := failure.refused(parameters.keys() - self._accepted):
            return FatalFault(f"the model refuses the parameter {refused[0]}: {message}")
        return failure.fault(message)


def _spellings(parameter: str) -> list[str]:
    """litellm may send it under another name."""
    if parameter == "max_tokens":
        return [parameter, "max_completion_tokens", "max_output_tokens"]
    return [parameter, "reasoning.effort"] if parameter == "reasoning_effort" else [parameter]


def _holds_chat_message(wire: Wire) -> bool:
    message = dig(json_object(wire.text), "choices", 0, "message")
    return isinstance(message, dict) and "content" in message
