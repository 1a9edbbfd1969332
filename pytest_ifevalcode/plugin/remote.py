"""Carries a worker's calls to the controller's `Desk`. Only JSON travels towards the controller.

A worker may give up on a call, as pytest-timeout makes it do. So each answer bears its call's
number, and no call waits behind another.
"""

from __future__ import annotations

import contextlib
import itertools
import json
import pickle
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from ..core.errors import Fault, InputError

if TYPE_CHECKING:
    import execnet

    from .dispatcher import Dispatcher

_SERVED = {
    *("select", "using", "toolchains", "case", "messages", "notify"),
    *("replies", "next_probe", "probed", "conversation", "offer", "assign", "settle"),
}


class RemoteDispatcher:
    def __init__(self, channel: execnet.Channel) -> None:
        self._channel = channel
        self._numbers = itertools.count()

    def __getattr__(self, method: str) -> Callable[..., Any]:
        def call(*arguments: object) -> Any:
            number, answered = next(self._numbers), None
            self._channel.send(json.dumps([number, method, arguments]))
            while answered != number:
                answered, answer = self._channel.receive()
            result = pickle.loads(answer)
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
        return pickle.dumps(getattr(dispatcher, method)(*arguments))
    except Fault as fault:
        return pickle.dumps(fault)
    except Exception as error:
        return pickle.dumps(Fault(str(error) if isinstance(error, InputError) else repr(error)))
