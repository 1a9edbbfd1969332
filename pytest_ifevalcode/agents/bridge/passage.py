"""Passes an agent's calls to a server of its own protocol, and the answers back, unchanged."""

from __future__ import annotations

import copy
import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...core.errors import FatalFault, Fault
from ...core.replies import Reply
from ...core.service import Response
from ...models.answers import ChatResponse
from ...models.catalog import listing
from ...models.credentials import ECHOED, Redactor
from ...models.direct import CHAT, MESSAGES, DirectServer
from ...models.failures import Adjusted, Failure, Rejected, Transient
from ...models.prices import listed_price
from ...models.wire import HttpExchange, dig, json_object
from . import vetting
from .calls import AgentCall, Answered, Overflow, TurnedDown
from .line import ModelConnection
from .protocols.common import EVENT_STREAM, Json, read_events, section

# Headers are passed on by name, as others choose an account or tell a gateway where to go.
_REQUEST_HEADER = re.compile(
    r"accept|user-agent|originator|version|x-app|x-title|http-referer|openai-beta"
    r"|anthropic-(?!.*(workspace|organization|key|auth)).+"
    r"|(x-)?(session|thread|conversation|client-request)[-_](id|affinity)"
    r"|x-(stainless|codex|openai|claude|opencode)-.+"
)
_RESPONSE_HEADER = re.compile(r"(x-)?request-id|openai-model|x-reasoning-included|x-codex-.+")
_HEADER_VALUE = re.compile(r"[!-~]([ -~]*[!-~])?")
# Among the user's parameters, these are litellm's own, and mean nothing to a server.
_LITELLM_SETTINGS = ("allowed_openai_params", "additional_drop_params", "api_version")
_THINKING_BUDGETS = {"minimal": 1024, "low": 1024, "medium": 2048, "high": 4096, "max": 16384}
_NO_SUCH_PATH = (404, 405, 501)
_SERVER_ERRORS_TO_BEAR = 2


class NotSpoken(Fault):
    """The server does not speak the agent's protocol after all, or not enough of it."""


class PassThrough:
    """Passes one turn's calls on untranslated, to a server that speaks the agent's protocol."""

    def __init__(
        self, line: ModelConnection, server: DirectServer, parameters: Mapping[str, Any]
    ) -> None:
        self._line = line
        self._server = server
        self._parameters = dict(parameters)
        self._extra_headers = self._parameters.pop("extra_headers", None) or {}
        self._extra_headers = self._extra_headers | (self._parameters.pop("headers", None) or {})
        self._accepted: set[str] = set()
        self._refused: set[str] = set()
        self._server_errors = 0

    def attempt(self, call: AgentCall) -> Answered:
        """Ask the model once. Raises what `Caller` needs to decide on another try."""
        request = self._request(call)
        dropped = tuple(sorted(self._refused & request.keys()))
        for name in dropped:
            del request[name]
        query = "beta=true" if "beta=true" in call.query.split("&") else ""
        url = self._server.url(call.dialect.NAME, query)
        wire, error = self._line.post(url, self._headers(call), json.dumps(request).encode())
        redactor = self._line.redactor.knowing(wire.sent_headers)
        if error or wire.is_error:
            failure = Failure(error, wire, call.messages)
            return self._failed(call, request, failure, wire, redactor)
        whole = json_object(wire.text)
        if not whole:
            whole = self._assembled(call, wire)
        if whole.get("error") and not _is_garbled(whole):
            failure = Failure.within_answer(whole["error"], call.messages)
            return self._failed(call, request, failure, wire, redactor)
        answered = self._read(call, whole, wire, redactor)
        self._accepted.update(request)
        self._line.spoken.add(call.dialect.NAME)
        return replace(answered, reply=replace(answered.reply, dropped_parameters=dropped))

    def _request(self, call: AgentCall) -> Json:
        request = copy.deepcopy(call.request)
        for name, value in self._parameters.items():
            if name == "extra_body":
                request.update(value or {})
            elif value is not None and name not in _LITELLM_SETTINGS:
                call.dialect.set_parameter(request, name, value)
        request["model"] = self._server.model
        if call.dialect.NAME == MESSAGES and "reasoning_effort" in self._parameters:
            _effort_as_budget(request, self._line.model)
        if call.dialect.NAME == CHAT and request.get("stream"):
            section(request, "stream_options")["include_usage"] = True  # or no cost is known
        return request

    def _headers(self, call: AgentCall) -> dict[str, str]:
        headers = {"content-type": "application/json"}
        if call.dialect.NAME == MESSAGES:
            headers["anthropic-version"] = "2023-06-01"
        for name, value in call.headers.items():
            if _is_passed_on(name, value, _REQUEST_HEADER):
                headers[name.lower()] = value
        headers.update(self._server.headers)
        for name, value in self._extra_headers.items():
            if name.lower() == "anthropic-beta" and "anthropic-beta" in headers:
                headers["anthropic-beta"] += f",{value}"
            else:
                headers[name.lower()] = str(value)
        return headers

    def _assembled(self, call: AgentCall, wire: HttpExchange) -> Json:
        events = read_events(wire.text)
        if not events:
            return {}
        if call.dialect.NAME != CHAT and "choices" in events[0]:
            return {}  # the server has answered in Chat Completions
        whole = call.dialect.assemble(events)
        is_done = wire.text.rstrip().endswith("[DONE]")
        if is_done and dig(whole, "choices", 0, "finish_reason") == "unfinished":
            whole["choices"][0]["finish_reason"] = "stop"
        return whole

    def _read(
        self, call: AgentCall, whole: Json, wire: HttpExchange, redactor: Redactor
    ) -> Answered:
        """Check an answer and price it. The agent gets none that is not known to have ended."""
        completion = call.dialect.answer_as_chat(whole)
        if not completion and self._may_lack(call) and call.dialect.NAME not in self._line.spoken:
            raise NotSpoken
        if not completion:
            raise Transient("the response holds no answer")
        answer = ChatResponse(whole, completion)
        reply = answer.reply(self._spent(answer, whole, wire), redactor.error)
        response = _as_received(wire)
        # A stream may bring a key in pieces, which only the whole answer shows.
        everything = wire.text + json.dumps([whole, response.headers])
        if redactor.is_echoed_in(reply, everything):
            raise Rejected(ECHOED, paid_for=replace(reply, text="", reasoning=""))
        was_streamed = response.content_type == EVENT_STREAM
        if answer.is_garbled and call.dialect.NAME == CHAT:
            # A router calls this an error, at which an agent would stop or try again unseen.
            choice = {
                "index": 0,
                "message": whole["choices"][0]["message"],
                "finish_reason": "stop",
            }
            whole.pop("error", None)
            response = call.response(whole | {"choices": [choice]})
        elif was_streamed != bool(call.request.get("stream")):
            response = call.response(whole)
        elif was_streamed and call.dialect.NAME == CHAT:
            response = _with_usage_as_asked(response, call.request)
        tool_calls = vetting.tool_calls(completion["choices"][0]["message"])
        return Answered(reply, tool_calls, response, answer.is_garbled)

    def _spent(self, answer: ChatResponse, whole: Json, wire: HttpExchange) -> Reply:
        spent = answer.usage
        if spent is None:
            return Reply("")
        if answer.stated_cost is not None:
            return replace(spent, cost=answer.stated_cost)
        if wire.stated_cost is not None:
            return replace(spent, cost=wire.stated_cost)
        price = listed_price(self._line.model, spent.input_tokens)
        if price is None and self._line.model.startswith("azure/"):
            # A deployment has a name of its own, but its answer names the model.
            price = listed_price(f"azure/{whole.get('model')}", spent.input_tokens)
        return replace(spent, cost=price.cost(spent) if price else None)

    def _failed(
        self,
        call: AgentCall,
        request: Json,
        failure: Failure,
        wire: HttpExchange,
        redactor: Redactor,
    ) -> Answered:
        """Raises the fault, unless the error stands for an answer, as a refusal does."""
        message = redactor.error(failure.text)
        if failure.filtered:
            return Answered(Reply("", cost=0.0), [], _redacted(wire, redactor))
        if failure.out_of_tokens:
            return Answered(Reply("", truncated=True), [], _redacted(wire, redactor))
        if failure.too_long:
            is_marked = any(mark in wire.text for mark in call.dialect.OVERFLOW_MARKS)
            overflow = call.overflow(message)
            if is_marked and wire.response.status_code == overflow.response.status:
                raise Overflow(message, _redacted(wire, redactor))
            raise overflow
        self._adjust(call, request, failure, message)
        if self._shows_lack(call, failure):
            raise NotSpoken
        fault = failure.fault(message)
        if isinstance(fault, Rejected):
            raise TurnedDown(str(fault), _redacted(wire, redactor))
        raise fault

    def _adjust(self, call: AgentCall, request: Json, failure: Failure, message: str) -> None:
        """Raises `Adjusted` if the request can go again without a parameter that was refused."""
        refused = failure.refused(request.keys() - self._accepted)
        wants_other_name = "max_tokens" in refused and failure.mentions("max_completion_tokens")
        if wants_other_name and "max_tokens" in self._parameters:
            self._parameters["max_completion_tokens"] = self._parameters.pop("max_tokens")
            raise Adjusted
        users_own: Json = {}
        for name, value in self._parameters.items():
            call.dialect.set_parameter(users_own, name, value)
        for name in refused:
            if name in users_own and name != "temperature":
                raise FatalFault(f"the model refuses the parameter {name}: {message}")
        optional = set(refused).intersection(call.dialect.OPTIONAL)
        if optional:
            self._refused.update(optional)
            raise Adjusted

    def _may_lack(self, call: AgentCall) -> bool:
        """Whether the server may lack the call's protocol. Many speak only Chat Completions."""
        was_asked_for = "/responses/" in self._line.model
        is_doubtful = call.dialect.NAME != CHAT and not self._line.model.startswith("anthropic/")
        return is_doubtful and not self._server.is_official and not was_asked_for

    def _shows_lack(self, call: AgentCall, failure: Failure) -> bool:
        if not self._may_lack(call):
            return False
        has_worked = call.dialect.NAME in self._line.spoken
        if failure.status in _NO_SUCH_PATH and not has_worked:
            self._line.unspoken.add(call.dialect.NAME)
            return True
        if listing(self._line.model):
            return False
        # Local servers take a part of the protocol, and turn down the tools or items beyond it.
        if failure.status == 500 and not has_worked:
            self._server_errors += 1
            return self._server_errors > _SERVER_ERRORS_TO_BEAR
        return failure.status in (400, 422)


def _effort_as_budget(request: Json, model: str) -> None:
    """Turn an effort into a budget of thinking tokens, which is all that older Claudes take."""
    facts = listing(model)
    if not facts or facts.get("supports_adaptive_thinking"):
        return
    effort = section(request, "output_config").pop("effort", None)
    if not request["output_config"]:
        del request["output_config"]
    if effort in (None, "none"):
        request.pop("thinking", None)
        return
    budget = _THINKING_BUDGETS.get(effort, _THINKING_BUDGETS["high"])
    request["thinking"] = {"type": "enabled", "budget_tokens": budget}


def _is_garbled(whole: Json) -> bool:
    return ChatResponse(whole, {}).is_garbled


def _is_passed_on(name: str, value: str, names: re.Pattern[str]) -> bool:
    is_well_formed = re.fullmatch(r"[\w-]+", name, re.ASCII) and _HEADER_VALUE.fullmatch(value)
    return bool(is_well_formed and names.fullmatch(name.lower()))


def _as_received(wire: HttpExchange) -> Response:
    headers = {}
    for name, value in wire.response.headers.items():
        if _is_passed_on(name, value, _RESPONSE_HEADER):
            headers[name] = value
    is_stream = not json_object(wire.text) and bool(read_events(wire.text))
    content_type = EVENT_STREAM if is_stream else "application/json"
    return Response(wire.response.status_code, wire.response.content, content_type, headers=headers)


def _redacted(wire: HttpExchange, redactor: Redactor) -> Response:
    """A provider's error, which may quote the key, as the agent may see it."""
    response = _as_received(wire)
    text = wire.text
    if json_object(text):
        text = json.dumps(json.loads(text))  # so that no escape hides a key
    return replace(response, body=redactor.without_secrets(text).encode(), headers={})


def _with_usage_as_asked(response: Response, request: Json) -> Response:
    """Take out the chunk of usage if only we asked for it, as an agent may not expect it."""
    if dig(request, "stream_options", "include_usage"):
        return response
    kept = []
    for block in re.split(rb"(?<=\n\n)|(?<=\r\n\r\n)", response.body):
        event = dig(read_events(block.decode(errors="replace")), 0)
        if not dig(event, "usage") or dig(event, "choices"):
            kept.append(block)
    return replace(response, body=b"".join(kept))
