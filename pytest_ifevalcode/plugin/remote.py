"""Carries an xdist worker's calls to the controller's `Evaluation`. Only JSON travels towards it.

A worker may give up on a call, as pytest-timeout makes it do. So each answer bears its call's
number, and no call waits behind another.
"""

import contextlib
import functools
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

    from ..engine.evaluation import Evaluation

_SERVED_METHODS = {
    "assign",
    "case",
    "claim_fixture",
    "end_probes",
    "messages",
    "next_probe",
    "note_sandbox",
    "notify",
    "objects",
    "replies",
    "select",
    "take_fixture_replies",
    "take_verdict",
    "toolchains",
    "withhold_samples",
}


class _AnswerPickler(pickle.Pickler):
    """Sends a benchmark or the rules by name, as a team's own may not be picklable."""

    def persistent_id(self, value: object) -> object:
        if isinstance(value, Benchmark):
            return value.name
        if isinstance(value, RuleCatalog):
            return RuleCatalog
        return None


class _AnswerUnpickler(pickle.Unpickler):
    def __init__(self, content: bytes, extensions: Extensions) -> None:
        super().__init__(io.BytesIO(content))
        self._extensions = extensions

    def persistent_load(self, name: Any) -> object:
        if name is RuleCatalog:
            return self._extensions.catalog
        return self._extensions.benchmark(name)


class RemoteEvaluation:
    """Stands for the evaluation in a worker. `serve` answers it."""

    def __init__(self, channel: "execnet.Channel", extensions: Extensions) -> None:
        self._channel = channel
        self._extensions = extensions
        self._numbers = itertools.count()
        self._calling = threading.Lock()  # a cluster's threads call too

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return functools.partial(self._call, method)

    def _call(self, method: str, *arguments: object) -> Any:
        number = next(self._numbers)
        answered_number = None
        with self._calling:
            self._channel.send(json.dumps([number, method, arguments]))
            while answered_number != number:
                answered_number, answer = self._channel.receive()
        result = _AnswerUnpickler(answer, self._extensions).load()
        if isinstance(result, Fault):
            raise result
        return result


def serve(evaluation: "Evaluation", channel: "execnet.Channel") -> None:
    """Answer one worker until it goes away. The controller runs this in a thread."""
    sending = threading.Lock()

    def respond(number: int, method: str, arguments: Sequence[object]) -> None:
        answer = _answer(evaluation, method, arguments)
        with sending, contextlib.suppress(OSError):
            channel.send((number, answer))

    with contextlib.suppress(EOFError, OSError):
        while True:
            call = json.loads(channel.receive())
            threading.Thread(target=respond, args=call, daemon=True).start()


def _answer(evaluation: "Evaluation", method: str, arguments: Sequence[object]) -> bytes:
    try:
        if method not in _SERVED_METHODS:
            raise Fault(f"a worker asked for {method!r}")
        result = getattr(evaluation, method)(*arguments)
        answer = io.BytesIO()
        _AnswerPickler(answer).dump(result)
        return answer.getvalue()
    except Fault as fault:
        return pickle.dumps(fault)
    except InputError as error:
        return pickle.dumps(Fault(str(error)))
    except Exception as error:
        return pickle.dumps(Fault(repr(error)))
