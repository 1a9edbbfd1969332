"""The model that grades: its calls are retried, limited and cached like any other's."""

import functools
import json
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from ..core.checks import Case
from ..core.errors import FatalFault, Fault
from ..core.replies import Message, Prompt, Reply, Request, Usage
from .client import Client
from .failures import Rejected
from .fetcher import Fetcher, NotCached
from .prompts import without_nulls

T = TypeVar("T")
MOST_TRIES = 3
_SCHEMA = "response_format"
_CASE = Case("grader", "", (), {})


class StructuredClient(Client):
    """Sends a request's schema if the provider takes it. The prompt states the form as well."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._refused: set[str] = set()

    def complete(self, request: Request) -> Reply:
        required = dict(request.parameters)
        schema = {}
        if _SCHEMA in required:
            schema[_SCHEMA] = required.pop(_SCHEMA)
        try:
            return self.converse(request.messages, required, schema, self._refused).reply
        except Rejected as refusal:  # in words that need not name the parameter
            had_schema = bool(schema) and _SCHEMA not in self._refused
            if refusal.paid_for or not had_schema:
                raise
            return self.converse(request.messages, required, schema, {_SCHEMA}).reply


class ModelGrader:
    """Answers the questions of graded rules. It lives in the controller, and is thread-safe."""

    def __init__(
        self,
        fetcher: Fetcher,
        parameters: Mapping[str, Any],
        description: dict[str, Any],
        warnings: Sequence[str] = (),
    ) -> None:
        self.name: str = description["model"]
        self.description = description
        self.warnings = warnings
        self.budget = fetcher.source.budget
        self._fetcher = fetcher
        self._parameters = parameters
        self._lock = threading.Lock()
        self._locks_by_key: dict[str, threading.Lock] = {}
        self._answers: dict[str, Reply | Fault] = {}
        self._cached = 0

    def ask(self, prompt: Prompt, read: Callable[[str], T]) -> T:
        """Return the answer as `read` parses it, which raises `ValueError` for an unusable one.

        Callers with the same prompt share one answer, or one fault.
        """
        parameters = without_nulls({**prompt.parameters, **self._parameters})
        request = Request(_CASE, 1, 1, prompt.messages, parameters)
        key = self._fetcher.key(request)
        with self._locks_by_key.setdefault(key, threading.Lock()):
            if key not in self._answers:
                self._answers[key] = self._answer(request, read)
        answer = self._answers[key]
        if isinstance(answer, Fault):
            kind = FatalFault if isinstance(answer, FatalFault) else Fault
            raise kind(f"the grader {self.name}: {answer}")
        return read(answer.text)

    def close(self, grace: float = 2) -> None:
        """Start no more calls, and give those in flight some seconds to reach the cache."""
        self._fetcher.close(FatalFault("the run ended before it was asked"), grace)

    @property
    def usage(self) -> Usage:
        replies = 0
        dropped: set[str] = set()
        for answer in self._answers.copy().values():
            if isinstance(answer, Reply):
                replies += 1
                dropped.update(answer.dropped_parameters)
        return replace(
            self.budget.usage,
            replies=replies,
            cached=self._cached,
            dropped_parameters=sorted(dropped),
        )

    def _answer(self, request: Request, read: Callable[[str], object]) -> Reply | Fault:
        try:
            reply = self._fetcher.cached_reply(request, lambda reply: not _objection(reply, read))
        except NotCached:
            return Fault("its answer is not cached, and --ifevalcode-offline forbids calls")
        if reply is None:
            return self._fetcher.fetch(request, functools.partial(self._buy_usable, read=read))
        with self._lock:
            self._cached += 1
        return reply

    def _buy_usable(self, request: Request, read: Callable[[str], object]) -> Reply:
        """Ask until the answer can be read. No other is cached, so the next run asks again."""
        request = replace(request, parameters=_with_shared_schema(request.parameters))
        for _ in range(MOST_TRIES):
            reply = self._fetcher.source.buy(request)
            objection = _objection(reply, read)
            if not objection:
                return reply
            request = replace(request, messages=_with_objection(request.messages, objection))
        raise Fault(f"no usable answer in {MOST_TRIES} tries; in the last, {objection}")


def _with_shared_schema(parameters: Mapping[str, Any]) -> Mapping[str, Any]:
    """Take this call's own values out of the schema, as providers compile each new one.

    Such values stay in the cache's key, and whoever reads the answer checks them.
    """
    if _SCHEMA not in parameters:
        return parameters
    text = json.dumps(parameters[_SCHEMA])
    return {**parameters, _SCHEMA: json.loads(text, object_hook=_without_own_values)}


def _without_own_values(schema: dict[str, Any]) -> dict[str, Any]:
    """Take out the highest line number, and the call's seal, which is an enum of one value."""
    schema.pop("maximum", None)
    if len(schema.get("enum", ())) == 1:
        del schema["enum"]
    return schema


def _objection(reply: Reply, read: Callable[[str], object]) -> str:
    """Return why the answer cannot be used, or nothing if it can."""
    if reply.truncated:
        return "it was cut off at the limit on tokens"
    try:
        read(reply.text)
    except ValueError as error:
        return str(error)
    return ""


def _with_objection(messages: Sequence[Message], objection: str) -> list[Message]:
    *earlier, last = messages
    correction = f"\n\nYour last answer could not be used: {objection}. Answer again, in full."
    return [*earlier, {**last, "content": last["content"] + correction}]
