"""A worker's end of its line to one controller, which comes to fetch what the worker has to say."""

import asyncio
import contextlib
import itertools
import threading
import time
from concurrent.futures import Future
from typing import Any

from ...core.errors import FatalFault, Fault
from .messages import CallResult, Question, pack

_SECONDS_TO_WAIT_FOR_MAIL = 3
_ABANDONED = "the job was abandoned"
_CLOSED = "the controller has gone"


class Mailbox:
    """It is made on the worker's event loop. Jobs call `post` and `ask` from their own threads."""

    def __init__(self) -> None:
        self.last_visit = time.monotonic()
        self._loop = asyncio.get_running_loop()
        self._outgoing: list[bytes] = []
        self._has_mail = asyncio.Event()
        self._numbers = itertools.count()
        self._awaited: dict[int, tuple[int, Future[Any]]] = {}
        """The job that asked each open question, and what it waits on."""
        self._abandoned: set[int] = set()
        self._is_closed = False
        self._lock = threading.Lock()

    def post(self, message: object) -> None:
        content = pack(message)
        with self._lock:
            if not self._is_closed:
                self._loop.call_soon_threadsafe(self._add, content)

    def _add(self, content: bytes) -> None:
        self._outgoing.append(content)
        self._has_mail.set()

    def ask(self, job: int, method: str, *arguments: object) -> Any:
        """Call a method of the job's ticket in the controller, and return its result."""
        answered: Future[Any] = Future()
        with self._lock:
            if self._is_closed:
                raise FatalFault(_CLOSED)
            if job in self._abandoned:
                raise Fault(_ABANDONED)
            number = next(self._numbers)
            self._awaited[number] = job, answered
        self.post(Question(number, job, method, arguments))
        result = answered.result()
        if isinstance(result, Fault):
            raise result
        return result

    async def collect(self) -> list[bytes]:
        """Hand over the mail. If there is none, wait some seconds for it."""
        self.last_visit = time.monotonic()
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._has_mail.wait(), _SECONDS_TO_WAIT_FOR_MAIL)
        self._has_mail.clear()
        mail = self._outgoing
        self._outgoing = []
        return mail

    def take(self, answer: CallResult) -> None:
        with self._lock:
            _, answered = self._awaited.pop(answer.number, (None, None))
        if answered:
            answered.set_result(answer.result)

    def abandon(self, job: int) -> None:
        """Fail the job's questions, open or to come, as there may be nobody left to answer."""
        with self._lock:
            self._abandoned.add(job)
            numbers = [number for number, (asker, _) in self._awaited.items() if asker == job]
        for number in numbers:
            self.take(CallResult(number, Fault(_ABANDONED)))

    def close(self) -> None:
        """Send nothing more, and fail the questions that are open."""
        with self._lock:
            self._is_closed = True
            numbers = list(self._awaited)
        for number in numbers:
            self.take(CallResult(number, FatalFault(_CLOSED)))
