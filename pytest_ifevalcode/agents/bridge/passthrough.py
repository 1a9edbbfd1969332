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
from ...models.catalog import listed_cost, listing
from ...models.credentials import Redactor
from ...models.direct import CHAT, MESSAGES, DirectServer
from ...models.failures import Adjusted, Failure, Rejected, Transient, require_no_echo
from ...models.wire import HttpExchange, dig
from . import vetting
from .calls import AgentCall, Answered, Overflow, TurnedDown
from .connection import ModelConnection
from .protocols import NativeDialect
from .protocols.common import EVENT_STREAM, Json, read_events, section

# Headers are passed on by name, as others choose an account or tell a gateway where to go.
_REQUEST_HEADER = re.compile(
    r"accept|user-agent|originator|version|x-app|x-title|http-referer|openai-beta"
    r"|anthropic-(?!.*(workspace|organization|key|auth)).+"
    r"|(x-)?(session|thread|conversation|client-request)[-_](id|affinity)"
    r"|x-(stainless|codex|openai|claude|opencode)-.+"
)
_RESPONSE_HEADER = re.compile(r"(x-)?request-id|openai-model|x-reasoning-included|x-codex-.+")
# Printable ASCII, with no space at either end.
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
        self,
        connection: ModelConnection,
        server: DirectServer,
        dialect: NativeDialect,
        parameters: Mapping[str, Any],
    ) -> None:
        self._dialect = dialect
        self._connection = connection
        self._server = server
        self._parameters = dict(parameters)
        self._extra_headers: Json = {}
        for name in ("extra_headers", "headers"):
            self._extra_headers |= self._parameters.pop(name, None) or {}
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
        url = self._server.url(self._dialect.NAME, query)
        wire = self._connection.client.post(url, self._headers(call), request)
        redactor = self._connection.redactor.with_header_keys(wire.sent_headers)
        if wire.error or wire.is_error:
            return self._handle_failure(call, request, Failure(wire, call.messages), wire, redactor)
        whole = wire.body or self._assemble_answer(wire)
        if whole.get("error") and not ChatResponse(whole, {}).is_garbled:
            failure = Failure.within_answer(whole["error"], call.messages)
            return self._handle_failure(call, request, failure, wire, redactor)
        answered = self._read(call, whole, wire, redactor)
        self._accepted.update(request)
        self._connection.spoken.add(self._dialect.NAME)
        return replace(answered, reply=replace(answered.reply, dropped_parameters=dropped))

    def _request(self, call: AgentCall) -> Json:
        request = copy.deepcopy(call.request)
        for name, value in self._parameters.items():
            if name == "extra_body":
                request.update(value or {})
            elif value is not None and name not in _LITELLM_SETTINGS:
                self._dialect.set_parameter(request, name, value)
        request["model"] = self._server.model
        if self._dialect.NAME == MESSAGES and "reasoning_effort" in self._parameters:
            _effort_as_budget(request, self._connection.model)
        if self._dialect.NAME == CHAT and request.get("stream"):
            section(request, "stream_options")["include_usage"] = True  # or no cost is known
        return request

    def _headers(self, call: AgentCall) -> dict[str, str]:
        headers = {"content-type": "application/json"}
        if self._dialect.NAME == MESSAGES:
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

    def _assemble_answer(self, wire: HttpExchange) -> Json:
        """Return the whole answer that a streamed response makes."""
        events = read_events(wire.text)
        if not events:
            return {}
        if self._dialect.NAME != CHAT and "choices" in events[0]:
            return {}  # the server has answered in Chat Completions
        whole = self._dialect.assemble(events)
        is_done = wire.text.rstrip().endswith("[DONE]")
        if is_done and dig(whole, "choices", 0, "finish_reason") == "unfinished":
            whole["choices"][0]["finish_reason"] = "stop"
        return whole

    def _read(
        self, call: AgentCall, whole: Json, wire: HttpExchange, redactor: Redactor
    ) -> Answered:
        """Check an answer and price it. The agent gets none that is not known to have ended."""
        completion = self._dialect.answer_as_chat(whole)
        if not completion:
            if self._may_lack_protocol and not self._has_worked:
                raise NotSpoken
            raise Transient("the response holds no answer")
        answer = ChatResponse(whole, completion)
        spent = answer.usage_reply(wire, lambda usage: self._listed_cost(usage, whole))
        reply = answer.reply(spent, redactor)
        response = _as_received(wire)
        # A stream may bring a key in pieces, which only the whole answer shows.
        require_no_echo(redactor, reply, wire.text + json.dumps([whole, response.headers]))
        was_streamed = response.content_type == EVENT_STREAM
        if answer.is_garbled and self._dialect.NAME == CHAT:
            # A router calls this an error, at which an agent would stop or try again unseen.
            message = whole["choices"][0]["message"]
            choice = {"index": 0, "message": message, "finish_reason": "stop"}
            whole.pop("error", None)
            response = call.response(whole | {"choices": [choice]})
        elif was_streamed != call.streams:
            response = call.response(whole)
        elif was_streamed and self._dialect.NAME == CHAT:
            response = _with_usage_as_asked(response, call.request)
        tool_calls = vetting.tool_calls(completion["choices"][0]["message"])
        return Answered(reply, tool_calls, response, answer.is_garbled)

    def _listed_cost(self, usage: Reply, whole: Json) -> float | None:
        cost = listed_cost(self._connection.model, usage)
        if cost is None and self._connection.model.startswith("azure/"):
            # A deployment has a name of its own, but its answer names the model.
            return listed_cost(f"azure/{whole.get('model')}", usage)
        return cost

    def _handle_failure(
        self,
        call: AgentCall,
        request: Json,
        failure: Failure,
        wire: HttpExchange,
        redactor: Redactor,
    ) -> Answered:
        """Raise the fault, unless the error stands for an answer, as a refusal does."""
        message = redactor.error(failure.text)
        if failure.reply:
            return Answered(failure.reply, [], _redacted_error(wire, redactor))
        if failure.too_long:
            is_marked = any(mark in wire.text for mark in self._dialect.OVERFLOW_MARKS)
            overflow = call.overflow(message)
            if is_marked and wire.response.status_code == overflow.response.status:
                raise Overflow(message, _redacted_error(wire, redactor))
            raise overflow
        self._adjust(request, failure, message)
        if self._shows_lack_of_protocol(failure):
            raise NotSpoken
        fault = failure.fault(message)
        if isinstance(fault, Rejected):
            raise TurnedDown(str(fault), _redacted_error(wire, redactor))
        raise fault

    def _adjust(self, request: Json, failure: Failure, message: str) -> None:
        """Raise `Adjusted` if the request can go again without a parameter that was refused."""
        refused = failure.refused_parameters(request.keys() - self._accepted)
        wants_other_name = "max_tokens" in refused and failure.mentions("max_completion_tokens")
        if wants_other_name and "max_tokens" in self._parameters:
            self._parameters["max_completion_tokens"] = self._parameters.pop("max_tokens")
            raise Adjusted
        users_own: Json = {}
        for name, value in self._parameters.items():
            self._dialect.set_parameter(users_own, name, value)
        for name in refused:
            if name in users_own and name != "temperature":
                raise FatalFault(f"the model refuses the parameter {name}: {message}")
        optional = set(refused).intersection(self._dialect.OPTIONAL)
        if optional:
            self._refused.update(optional)
            raise Adjusted

    @property
    def _has_worked(self) -> bool:
        return self._dialect.NAME in self._connection.spoken

    @property
    def _may_lack_protocol(self) -> bool:
        """Many servers that are not a provider's own speak only Chat Completions."""
        model = self._connection.model
        was_asked_for = "/responses/" in model or model.startswith("anthropic/")
        return self._dialect.NAME != CHAT and not self._server.is_official and not was_asked_for

    def _shows_lack_of_protocol(self, failure: Failure) -> bool:
        if not self._may_lack_protocol:
            return False
        if failure.status in _NO_SUCH_PATH and not self._has_worked:
            self._connection.unspoken.add(self._dialect.NAME)
            return True
        if listing(self._connection.model):
            return False
        # Local servers take a part of the protocol, and turn down the tools or items beyond it.
        if failure.status == 500 and not self._has_worked:
            self._server_errors += 1
            return self._server_errors > _SERVER_ERRORS_TO_BEAR
        return failure.status in (400, 422)


def _effort_as_budget(request: Json, model: str) -> None:
    """Turn an effort into a budget of thinking tokens, which is all that older Claudes take."""
    model_facts = listing(model)
    if not model_facts or model_facts.get("supports_adaptive_thinking"):
        return
    effort = section(request, "output_config").pop("effort", None)
    if not request["output_config"]:
        del request["output_config"]
    if effort in (None, "none"):
        request.pop("thinking", None)
        return
    budget = _THINKING_BUDGETS.get(effort, _THINKING_BUDGETS["high"])
    request["thinking"] = {"type": "enabled", "budget_tokens": budget}


def _is_passed_on(name: str, value: str, names: re.Pattern[str]) -> bool:
    is_well_formed = re.fullmatch(r"[\w-]+", name, re.ASCII) and _HEADER_VALUE.fullmatch(value)
    return bool(is_well_formed and names.fullmatch(name.lower()))


def _as_received(wire: HttpExchange) -> Response:
    headers = {}
    for name, value in wire.response.headers.items():
        if _is_passed_on(name, value, _RESPONSE_HEADER):
            headers[name] = value
    is_stream = not wire.body and bool(read_events(wire.text))
    content_type = EVENT_STREAM if is_stream else "application/json"
    return Response(wire.response.status_code, wire.response.content, content_type, headers=headers)


def _redacted_error(wire: HttpExchange, redactor: Redactor) -> Response:
    """A provider's error, which may quote the key, as the agent may see it."""
    response = _as_received(wire)
    text = wire.text
    if wire.body:
        text = json.dumps(json.loads(text))  # so that no escape hides a key
    return replace(response, body=redactor.without_secrets(text).encode(), headers={})


def _with_usage_as_asked(response: Response, request: Json) -> Response:
    """Take out the chunk of usage if only we asked for it, as an agent may not expect it."""
    if dig(request, "stream_options", "include_usage"):
        return response
    kept_blocks = []
    for block in re.split(rb"(?<=\n\n)|(?<=\r\n\r\n)", response.body):
        event = dig(read_events(block.decode(errors="replace")), 0)
        if not dig(event, "usage") or dig(event, "choices"):
            kept_blocks.append(block)
    return replace(response, body=b"".join(kept_blocks))
