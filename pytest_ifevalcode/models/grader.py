"""The model that grades: its calls are retried, limited and cached like any other's."""

from __future__ import annotations

import copy
import json
import threading
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from ..config.settings import Settings
from ..core.checks import Case
from ..core.errors import FatalFault, Fault
from ..core.replies import Message, Prompt, Reply, Request, Usage
from .cache import ReplyCache
from .client import Client
from .failures import Rejected
from .fetcher import Caller, Provider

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
        given = dict(request.parameters)
        schema = {_SCHEMA: given.pop(_SCHEMA)} if _SCHEMA in given else {}
        try:
            return self.converse(request.messages, given, schema, self._refused).reply
        except Rejected as refusal:  # in words that need not name the parameter
            if refusal.paid_for or not schema.keys() - self._refused:
                raise
            return self.converse(request.messages, given, schema, {_SCHEMA}).reply


class ModelGrader:
    """Lives in the controller. Any thread may call any method."""

    def __init__(
        self,
        settings: Settings,
        provider: Provider,
        cache: ReplyCache,
        description: dict[str, Any],
        warnings: Sequence[str] = (),
    ) -> None:
        """`settings` are those of `Settings.for_grader`."""
        self.name: str = description["model"]
        self.description, self.warnings = description, warnings
        self._settings, self._provider, self._cache = settings, provider, cache
        self._caller = Caller(settings, provider)
        self.budget = self._caller.budget
        self._lock = threading.Lock()
        self._asking: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._answers: dict[str, Reply | Fault] = {}
        self._cached = 0

    def ask(self, prompt: Prompt, read: Callable[[str], T]) -> T:
        """Those who ask the same share one answer, or one fault."""
        parameters = {**prompt.parameters, **dict(self._settings.model.param)}
        parameters = {name: value for name, value in parameters.items() if value is not None}
        request = Request(_CASE, 1, 1, prompt.messages, parameters)
        key = self._cache.key(request)
        with self._lock:
            asking = self._asking[key]
        with asking:
            if key not in self._answers:
                try:
                    self._answers[key] = self._from_cache(request, read) or self._buy(request, read)
                except Fault as fault:
                    kind = FatalFault if isinstance(fault, FatalFault) else Fault
                    self._answers[key] = kind(f"the grader {self.name}: {fault}")
        if isinstance(answer := self._answers[key], Fault):
            raise copy.copy(answer)
        return read(answer.text)

    def close(self, grace: float = 2) -> None:
        """Start no more calls, and give those in flight some seconds to reach the cache."""
        self._caller.stop(FatalFault("the run ended before it was asked"))
        self._caller.finish(grace)

    @property
    def usage(self) -> Usage:
        replies = [each for each in self._answers.copy().values() if isinstance(each, Reply)]
        dropped = sorted({name for reply in replies for name in reply.dropped_parameters})
        return replace(
            self._caller.usage,
            replies=len(replies),
            cached=self._cached,
            dropped_parameters=dropped,
        )

    def _from_cache(self, request: Request, read: Callable[[str], object]) -> Reply | None:
        reply = None if self._settings.cache.refresh else self._cache.get(request)
        if reply is None or _objection(reply, read):
            return None
        with self._lock:
            self._cached += 1
        return reply

    def _buy(self, request: Request, read: Callable[[str], object]) -> Reply:
        """Only a usable answer is cached, so that the next run asks again for any other."""
        if self._settings.cache.offline:
            raise Fault("its answer is not cached, and --ifevalcode-offline forbids calls")
        self._cache.require_room(request)
        asked = replace(request, parameters=_with_shared_schema(request.parameters))
        for _ in range(MOST_TRIES):
            reply = self._call(asked)
            if not (objection := _objection(reply, read)):
                self._cache.put(request, reply)
                return reply
            asked = replace(asked, messages=_with_objection(asked.messages, objection))
        raise Fault(f"no usable answer in {MOST_TRIES} tries; in the last, {objection}")

    def _call(self, request: Request) -> Reply:
        if isinstance(result := self._caller.call(lambda: self._provider.complete(request)), Fault):
            raise result
        return result


def _with_shared_schema(parameters: Mapping[str, Any]) -> Mapping[str, Any]:
    """Providers compile each new schema, so the one that is sent holds no value of one call.

    Such values stay in the cache's key, and whoever reads the answer checks them.
    """
    if _SCHEMA not in parameters:
        return parameters
    text = json.dumps(parameters[_SCHEMA])
    return {**parameters, _SCHEMA: json.loads(text, object_hook=_without_own_values)}


def _without_own_values(schema: dict[str, Any]) -> dict[str, Any]:
    """Those are the number of an answer's last line, and the seal, which is a choice of one."""
    schema.pop("maximum", None)
    if len(schema.get("enum", ())) == 1:
        del schema["enum"]
    return schema


def _objection(reply: Reply, read: Callable[[str], object]) -> str:
    if reply.truncated:
        return "it was cut off at the limit on tokens"
    try:
        read(reply.text)
    except ValueError as error:
        return str(error)
    return ""


def _with_objection(messages: Sequence[Message], objection: str) -> list[Message]:
    *earlier, last = messages
    again = f"\n\nYour last answer could not be used: {objection}. Answer again, in full."
    return [*earlier, {**last, "content": last["content"] + again}]
