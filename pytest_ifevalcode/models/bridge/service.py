"""Answers one agent's requests in one turn, and so knows what came of that turn."""

from __future__ import annotations

import json
import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...core.errors import FatalFault, Fault
from ...core.replies import Reply
from ...core.service import Response
from ...core.steps import Step
from ...core.text import clip, printable
from ..wire import json_object
from . import vetting
from .line import Line
from .recorder import Recorder, was_told

_PROTOCOLS = {"/chat/completions": "Chat", "/responses": "Responses", "/messages": "Messages"}
_COUNTS = ("/messages/count_tokens", "/responses/input_tokens")
# Only an agent's reckoning of its context rests on a count, and no model is called for it.
_BYTES_PER_TOKEN = 4


class Bridge:
    def __init__(
        self,
        line: Line,
        parameters: Mapping[str, Any],
        *,
        max_calls: int | None = None,
        max_cost: float | None = None,
        earlier: Sequence[Step] = (),
        system: str | None = None,
    ) -> None:
        """`parameters` win over the agent's. The limits count the `earlier` turns' steps too."""
        self._line, self._parameters, self._system = line, parameters, system
        self._max_calls, self._max_cost, self._earlier = max_calls, max_cost, earlier
        self._recorder = Recorder(earlier)
        self._read: Sequence[Step] = ()
        """The steps as they stood at the model's last answer."""
        self._lock = threading.Lock()
        self._in_flight: list[Sequence[Any]] = []
        """The tools that each call offers."""
        self._refused: set[str] = set()
        self._dropped: set[str] = set()
        self._unreadable = self._cut_off = ""
        self._fault: Fault | None = None
        self._over = False

    @property
    def calls(self) -> int:
        """Those that the model has answered in this turn."""
        return len(_answers(self._recorder.steps))

    def has_seen(self, text: str) -> bool:
        """Whether the text has reached the model, white space aside."""
        return was_told([*self._earlier, *self._read], text)

    def answer(self, method: str, path: str, body: bytes) -> Response | None:
        route = path.partition("?")[0].rstrip("/").removeprefix("/v1").removeprefix("/v1")
        if method == "POST" and route in _PROTOCOLS:
            try:
                return self._converse(_PROTOCOLS[route], json_object(body))
            except Fault as fault:
                with self._lock:
                    self._fault = self._fault or fault
                return None
        if method == "POST" and route in _COUNTS:
            return _json(200, {"input_tokens": len(body) // _BYTES_PER_TOKEN + 1})
        if method == "GET" and route.startswith("/models"):
            name = self._line.model.rpartition("/")[2]
            model = {"id": name, "object": "model", "type": "model", "display_name": name}
            listing = {"object": "list", "data": [model], "models": [], "has_more": False}
            return _json(200, listing if route == "/models" else model)
        served = ", ".join(f"/v1{each}" for each in _PROTOCOLS)
        return _error(404, "not_found_error", f"this port serves only {served}")

    def reply(self, cut_off: str = "") -> Reply:
        """Call once the agent has ended, with any limit of the sandbox's that ended it.

        Raises `Fault` if its work must not be judged.
        """
        with self._lock:
            self._over = True
            cut_off = self._cut_off or cut_off
            if self._fault:
                raise self._fault
            if self._unreadable and not cut_off:
                raise Fault(f"the agent's last request could not be read: {self._unreadable}")
            if not cut_off and not all(map(self._recorder.is_aside, self._in_flight)):
                raise Fault("the agent ended while it was waiting for the model's answer")
            answers = _answers(self._recorder.steps)
            return Reply(
                self._recorder.last_message,
                truncated=bool(cut_off) or self._recorder.ran_out,
                input_tokens=sum(step.input_tokens for step in answers),
                output_tokens=sum(step.output_tokens for step in answers),
                cost=_cost(answers),
                dropped_parameters=tuple(sorted(self._dropped)),
                transcript=self._recorder.transcript,
                cut_off=cut_off,
            )

    def _converse(self, protocol: str, body: dict[str, Any]) -> Response | None:
        translate = self._line.protocol(protocol)
        try:
            request = translate(body, self._line.model)
            messages = self._with_system(vetting.messages(request.chat))
        except Exception as error:  # litellm's translation raises all kinds
            self._unreadable = clip(printable(repr(error)), lines=2, width=300)
            return _error(400, "invalid_request_error", self._unreadable)
        offer = vetting.tools(request.chat)
        tools = offer.get("tools", [])
        with self._lock:
            self._unreadable = ""
            self._cut_off = self._cut_off or self._limit_reached()
            if self._cut_off or self._fault or self._over:
                # The last command's result is part of the work, though no model will read it.
                self._recorder.asked([each for each in messages if each["role"] == "tool"], ())
                return None
            self._in_flight.append(tools)
        reply, translated = self._ask(messages, offer, vetting.preferences(request.chat))
        completion = vetting.completion(reply, translated, str(body.get("model", "")))
        with self._lock:
            self._in_flight.remove(tools)
            self._dropped.update(reply.dropped_parameters)
            self._recorder.asked(messages, tools)
            self._recorder.answered(completion["choices"][0]["message"], reply, tools)
            self._read = tuple(self._recorder.steps)
        response: Response = request.response(completion)
        return replace(response, seconds=reply.seconds or 0)

    def _ask(
        self, messages: list[dict[str, Any]], offer: dict[str, Any], preferences: dict[str, Any]
    ) -> tuple[Reply, dict[str, Any]]:
        bodies = []

        def attempt() -> Reply:
            if self._over or self._fault:
                raise Fault("the agent has ended")
            reply, body = self._line.client.converse(
                messages, {**offer, **self._parameters}, preferences, self._refused
            )
            bodies.append(body)
            return reply

        if isinstance(result := self._line.call(attempt), Fault):
            raise result
        return result, bodies[-1]

    def _with_system(self, messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Some servers take one system message only, and only as the first."""
        count = next((n for n, each in enumerate(messages) if each["role"] != "system"), 0)
        added = [{"role": "system", "content": self._system}] if self._system else []
        opening = [*messages[:count], *added]
        if len(opening) > 1 and all(isinstance(each["content"], str) for each in opening):
            text = "\n\n".join(str(each["content"]) for each in opening)
            opening = [{"role": "system", "content": text}]
        return [*opening, *messages[count:]]

    def _limit_reached(self) -> str:
        answers = _answers([*self._earlier, *self._recorder.steps])
        if self._max_calls is not None and len(answers) + len(self._in_flight) >= self._max_calls:
            return "calls"
        if self._max_cost is None:
            return ""
        if (cost := _cost(answers)) is None:
            raise FatalFault(
                "the limit on a sample's cost cannot be kept: a reply had no usage or price; give "
                "--ifevalcode-price=INPUT,OUTPUT in US dollars per million tokens"
            )
        return "cost" if cost >= self._max_cost else ""


def _answers(steps: Sequence[Step]) -> list[Step]:
    return [step for step in steps if step.role == "assistant"]


def _cost(answers: Sequence[Step]) -> float | None:
    known = [step.cost for step in answers if step.cost is not None]
    return float(sum(known)) if len(known) == len(answers) else None


def _json(status: int, value: Any) -> Response:
    return Response(status, json.dumps(value).encode())


def _error(status: int, kind: str, message: str) -> Response:
    """In a form that the clients of all three protocols read."""
    return _json(status, {"type": "error", "error": {"type": kind, "message": message}})
