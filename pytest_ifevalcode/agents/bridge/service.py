"""Answers one agent's requests in one turn, and so knows what came of that turn."""

import json
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...core.errors import FatalFault, Fault
from ...core.replies import Reply
from ...core.service import Response
from ...core.steps import Step
from ...core.text import clip, escape_controls
from ...models.direct import PATHS
from .calls import AgentCall, Answered, Overflow, TurnedDown
from .connection import ModelConnection
from .passthrough import NotSpoken, PassThrough
from .protocols import DIALECTS, NATIVE_DIALECTS, Dialect
from .protocols.common import Json, Route, error_body
from .recorder import TranscriptRecorder
from .translation import Translator

# An agent may add /v1 to an address that already ends with it.
_VERSION_PREFIX = re.compile(r"^(/v1){1,2}(?=/)")
# Only an agent's reckoning of its context rests on a count, and no model is called for it.
_BYTES_PER_TOKEN = 4
_TRIES_FOR_A_GARBLED_CALL = 3
_TURNED_DOWN_IN_A_ROW = 4
# An agent may shorten its history by one message for each try.
_OVERFLOWS_IN_A_ROW = 100


class Bridge:
    """The service behind an agent's port. The relay calls `answer` from several threads."""

    def __init__(
        self,
        connection: ModelConnection,
        parameters: Mapping[str, Any],
        *,
        max_calls: int | None = None,
        max_cost: float | None = None,
        earlier: Sequence[Step] = (),
        system: str | None = None,
    ) -> None:
        """`parameters` win over the agent's. The limits count the `earlier` turns' steps too."""
        self.answers_before: list[int] = []
        """For each request, how many answers came before it. It dates the sandbox's trace."""
        self._connection = connection
        self._system = system
        self._max_calls = max_calls
        self._max_cost = max_cost
        self._earlier = earlier
        self._pass_throughs: dict[str, PassThrough] = {}
        if connection.server:
            for dialect in NATIVE_DIALECTS:
                pass_through = PassThrough(connection, connection.server, dialect, parameters)
                self._pass_throughs[dialect.NAME] = pass_through
        self._translator = Translator(connection.client, connection.model, parameters)
        self._recorder = TranscriptRecorder(earlier)
        self._lock = threading.Lock()
        self._in_flight: list[AgentCall] = []
        self._main_opening: list[str] | None = None
        """How the agent's own conversation opens. Those of its sub-agents open otherwise."""
        self._main_tools: list[Json] = []
        self._is_compacting = False
        """Whether the agent is shortening its history, after which that may open otherwise."""
        self._summary_call: AgentCall | None = None
        self._has_finished = False
        """Whether the last answer in the agent's own conversation called no tool."""
        self._turned_down: list[TurnedDown] = []
        """The provider's errors that the agent has been shown since the last answer."""
        self._overflows = 0
        self._unanswered: AgentCall | None = None
        """The last call, if the model did not read it. It may hold the last command's result."""
        self._dropped: set[str] = set()
        self._unreadable = ""
        """Why the last request could not be read."""
        self._cut_off = ""
        """The limit that the agent has reached."""
        self._fault: Fault | None = None
        self._has_ended = False

    @property
    def calls(self) -> int:
        """How many calls the model has answered in this turn, or has found too long."""
        return len(_answers(self._recorder.steps)) + self._overflows

    def answer(
        self, method: str, path: str, body: bytes, headers: Mapping[str, str] | None = None
    ) -> Response | None:
        """Give the response to one of the agent's requests, or None to end the agent."""
        self.answers_before.append(len(_answers(self._recorder.steps)))
        path, _, query = path.partition("?")
        path = _VERSION_PREFIX.sub("", path.rstrip("/"))
        if method == "GET" and path.startswith("/models"):
            name = self._connection.model.rpartition("/")[2]
            model = {"id": name, "object": "model", "type": "model", "display_name": name}
            listing = {"object": "list", "data": [model], "models": [], "has_more": False}
            return _json(listing if path == "/models" else model)
        destination = _find_route(path) if method == "POST" else None
        if destination is None:
            served = ", ".join(f"/v1{served_path}" for served_path in PATHS.values())
            return Response(404, error_body("not_found_error", f"this port serves only {served}"))
        dialect, route = destination
        if route.count_field:
            return _json({route.count_field: len(body) // _BYTES_PER_TOKEN + 1})
        try:
            call = AgentCall(
                dialect, route, body, query=query, headers=headers or {}, system=self._system
            )
        except (ValueError, RecursionError) as error:
            self._unreadable = clip(escape_controls(str(error)), lines=2, width=300)
            return Response(400, error_body("invalid_request_error", self._unreadable))
        return self._serve(call)

    def reply(self, cut_off: str = "") -> Reply:
        """Call once the agent has ended, with any limit of the sandbox's that ended it.

        Raises `Fault` if its work must not be judged.
        """
        with self._lock:
            self._has_ended = True
            cut_off = self._cut_off or cut_off
            if self._fault:
                raise self._fault
            if self._turned_down and not isinstance(self._turned_down[-1], Overflow):
                raise self._connection.count_failure(self._turned_down[-1])
            # This comes first, as an agent that went on after an overflow was not ended by it.
            if not cut_off and any(self._is_awaited(call) for call in self._in_flight):
                raise Fault("the agent ended while it was waiting for the model's answer")
            if self._turned_down:
                cut_off = "context"
            if self._unreadable and not cut_off:
                raise Fault(f"the agent's last request could not be read: {self._unreadable}")
            if self._unanswered:
                self._record_results(self._unanswered)
            answers = _answers(self._recorder.steps)
            return Reply(
                self._recorder.last_message,
                truncated=bool(cut_off) or self._recorder.ran_out,
                input_tokens=sum(step.input_tokens for step in answers),
                output_tokens=sum(step.output_tokens for step in answers),
                cached_tokens=sum(step.cached_tokens for step in answers),
                cache_write_tokens=sum(step.cache_write_tokens for step in answers),
                cost=_cost(answers),
                dropped_parameters=tuple(sorted(self._dropped)),
                transcript=self._recorder.transcript,
                cut_off=cut_off,
            )

    def _serve(self, call: AgentCall) -> Response | None:
        try:
            # Gemini garbles a tool call now and then, and sends nothing that an agent could use.
            seconds = 0.0
            for _ in range(_TRIES_FOR_A_GARBLED_CALL):
                if not self._admit(call):
                    return None
                answered = self._answer_admitted(call)
                seconds += answered.reply.seconds or 0
                if not answered.is_garbled:
                    break
            return replace(answered.response, seconds=seconds)
        except TurnedDown as error:
            return self._pass_on_error(call, error)
        except Fault as fault:
            with self._lock:
                self._fault = self._fault or fault
            return None

    def _admit(self, call: AgentCall) -> bool:
        """Count the call as in flight, unless the agent must end."""
        with self._lock:
            self._unreadable = ""
            self._cut_off = self._cut_off or self._limit_reached()
            if self._cut_off or self._fault or self._has_ended:
                self._unanswered = call
                return False
            self._follow_main_conversation(call)
            if self._is_main(call):
                self._has_finished = False
            self._in_flight.append(call)
            return True

    def _follow_main_conversation(self, call: AgentCall) -> None:
        """Learn how the agent's own conversation opens, at first and after each compaction."""
        if not call.tools:
            has_history = any(message["role"] == "assistant" for message in call.messages)
            is_own_history = has_history and call.opening == self._main_opening
            if self._is_compacting or is_own_history:
                self._is_compacting = True
                self._summary_call = call
            return
        goes_on = self._is_compacting and call.tools == self._main_tools
        if self._main_opening is None or goes_on:
            self._main_opening = call.opening
        if self._is_main(call):
            self._main_tools = call.tools

    def _answer_admitted(self, call: AgentCall) -> Answered:
        try:
            answered = self._ask(call)
        except Fault:
            with self._lock:
                self._in_flight.remove(call)
            raise
        with self._lock:
            self._in_flight.remove(call)
            self._dropped.update(answered.reply.dropped_parameters)
            self._recorder.record_request(call.messages, call.tools)
            self._recorder.record_answer(answered.tool_calls, answered.reply, call.tools)
            if self._is_main(call):
                self._has_finished = not answered.tool_calls
            if self._is_main(call) and answered.tool_calls:
                self._is_compacting = False
            if not self._recorder.is_aside(call.tools):
                self._turned_down.clear()
                self._unanswered = None
        return answered

    def _ask(self, call: AgentCall) -> Answered:
        pass_through = self._pass_throughs.get(call.dialect.NAME)
        if pass_through and self._connection.speaks(call.dialect.NAME):
            try:
                return self._with_retries(lambda: pass_through.attempt(call))
            except NotSpoken:
                self._pass_throughs.clear()
        self._connection.client.gateway()  # its import is no part of the call's time
        return self._with_retries(lambda: self._translator.attempt(call))

    def _with_retries(self, attempt: Callable[[], Answered]) -> Answered:
        """Make the call on the connection, which retries it, times it and charges for it."""
        answers: list[Answered] = []

        def complete() -> Reply:
            if self._has_ended or self._fault:
                raise Fault("the agent has ended")
            answered = attempt()
            answers.append(answered)
            return answered.reply

        reply = self._connection.call(complete)
        return replace(answers[-1], reply=reply)

    def _pass_on_error(self, call: AgentCall, error: TurnedDown) -> Response | None:
        """Give the agent the provider's error, or end an agent that keeps meeting it."""
        with self._lock:
            self._unanswered = call
            is_overflow = isinstance(error, Overflow)
            if is_overflow:
                self._overflows += 1
            if is_overflow and self._is_main(call):
                self._is_compacting = True
            # Nothing rests on a title, or on what a sub-agent asks once the work is done.
            # A call with no tools that overflows is the agent's try at a summary of its history.
            is_title = self._recorder.is_aside(call.tools) and not is_overflow
            if is_title or (self._has_finished and not self._is_main(call)):
                return error.response
            self._turned_down.append(error)
            alike = [refusal for refusal in self._turned_down if type(refusal) is type(error)]
            limit = _OVERFLOWS_IN_A_ROW if is_overflow else _TURNED_DOWN_IN_A_ROW
            return error.response if len(alike) < limit else None

    def _record_results(self, call: AgentCall) -> None:
        """Record the last tool results, which are part of the work though no model read them."""
        results = [message for message in call.messages if message["role"] == "tool"]
        self._recorder.record_request(results, ())

    def _is_main(self, call: AgentCall) -> bool:
        """Whether the call is in the agent's own conversation: no sub-agent's, and no title."""
        if self._main_opening is None:
            return True
        return bool(call.tools) and call.opening == self._main_opening

    def _is_awaited(self, call: AgentCall) -> bool:
        """Whether an agent that ends during this call has given up on it."""
        is_needed = self._is_main(call) or call is self._summary_call
        return is_needed and not self._has_finished

    def _limit_reached(self) -> str:
        answers = _answers([*self._earlier, *self._recorder.steps])
        if self._max_calls is not None and len(answers) + len(self._in_flight) >= self._max_calls:
            return "calls"
        if self._max_cost is None:
            return ""
        cost = _cost(answers)
        if cost is None:
            raise FatalFault(
                "the limit on a sample's cost cannot be kept: a reply had no usage or price; give "
                "--ifevalcode-price=INPUT,OUTPUT in US dollars per million tokens"
            )
        return "cost" if cost >= self._max_cost else ""


def _find_route(path: str) -> tuple[Dialect, Route] | None:
    for dialect in DIALECTS:
        for route in dialect.ROUTES:
            if re.fullmatch(route.pattern, path):
                return dialect, route
    return None


def _answers(steps: Sequence[Step]) -> list[Step]:
    return [step for step in steps if step.role == "assistant"]


def _cost(answers: Sequence[Step]) -> float | None:
    costs = [step.cost for step in answers if step.cost is not None]
    return float(sum(costs)) if len(costs) == len(answers) else None


def _json(body: Any) -> Response:
    return Response(200, json.dumps(body).encode())
