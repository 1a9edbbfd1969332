"""Carries a worker's calls to the controller's `Dispatcher`. Only JSON travels towards it.

A worker may give up on a call, as pytest-timeout makes it do. So each answer bears its call's
number, and no call waits behind another.
"""

from __future__ import annotations

import contextlib
import io
import itertools
import json
import pickle
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from ..core.errors import Fault, InputError
from ..engine.extensions import Extensions
from ..rules.catalog import RuleCatalog
from ..samples.benchmark import Benchmark

if TYPE_CHECKING:
    import execnet

    from .dispatcher import Dispatcher

_SERVED = {
    *("select", "using", "toolchains", "case", "messages", "notify"),
    *("replies", "next_probe", "probed", "conversation", "offer", "assign", "settle"),
    "objects",
}


class _Pickler(pickle.Pickler):
    """A team's benchmark and rules may not be picklable, so the worker looks up its own."""

    def persistent_id(self, value: object) -> object:
        if isinstance(value, Benchmark):
            return value.name
        return RuleCatalog if isinstance(value, RuleCatalog) else None


class _Unpickler(pickle.Unpickler):
    def __init__(self, data: bytes, extensions: Extensions) -> None:
        super().__init__(io.BytesIO(data))
        self._extensions = extensions

    def persistent_load(self, name: Any) -> object:
        return self._extensions.catalog if name is RuleCatalog else self._extensions.benchmark(name)


class RemoteDispatcher:
    def __init__(self, channel: execnet.Channel, extensions: Extensions) -> None:
        self._channel, self._extensions = channel, extensions
        self._numbers = itertools.count()

    def __getattr__(self, method: str) -> Callable[..., Any]:
        def call(*arguments: object) -> Any:
            number, answered = next(self._numbers), None
            self._channel.send(json.dumps([number, method, arguments]))
            while answered != number:
                answered, answer = self._channel.receive()
            result = _Unpickler(answer, self._extensions).load()
            if isinstance(result, Fault):
                raise result
            return result

        return call


def serve(dispatcher: Dispatcher, channel: execnet.Channel) -> None:
    """Answer one worker's `RemoteDispatcher` until it goes away."""
    sending = threading.Lock()

    def respond(number: int, method: str, arguments: Sequence[object]) -> None:
        answer = _answer(dispatcher, method, arguments)
        with sending, contextlib.suppress(OSError):
            channel.send((number, answer))

    with contextlib.suppress(EOFError, OSError):
        while True:
            call = json.loads(channel.receive())
            threading.Thread(target=respond, args=call, daemon=True).start()


def _answer(dispatcher: Dispatcher, method: str, arguments: Sequence[object]) -> bytes:
    try:
        if method not in _SERVED:
            raise Fault(f"a worker asked for {method!r}")
        answer = io.BytesIO()
        _Pickler(answer).dump(getattr(dispatcher, method)(*arguments))
        return answer.getvalue()
    except Fault as fault:
        return pickle.dumps(fault)
    except Exception as error:
        return pickle.dumps(Fault(str(error) if isinstance(error, InputError) else repr(error)))
