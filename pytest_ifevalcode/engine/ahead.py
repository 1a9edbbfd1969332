"""Judges replies as they come, ahead of the items that need the verdicts.

pytest runs one item at a time in each process. That would leave most of a cluster's slots idle,
and make the number of workers the limit on the grader's calls in flight.
"""

import collections
import contextlib
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, Future

from ..core.checks import Verdict
from ..core.errors import FatalFault, Fault
from ..core.threads import result_of
from ..models.broker import ProbesNeeded
from ..sandbox.runner import Runner
from .plan import Item
from .pool import Pool
from .worker import Worker, WorkSource


class JudgingAhead:
    """Judges items on a cluster. Without a pool it starts nothing, and each judges for itself."""

    def __init__(self, evaluation: WorkSource, pool: Pool | None) -> None:
        self._evaluation = evaluation
        self._pool = pool
        self._positions: set[int] = set()
        self._not_started: list[int] = []
        self._verdicts: dict[int, Future[Verdict]] = {}
        self._own_threads = threading.local()
        self._lock = threading.Lock()

    def plan(self, items: Iterable[Item]) -> None:
        """Queue the items. None starts until one is awaited, as pytest may only list fixtures."""
        with self._lock:
            for item in items:
                if self._pool and item.position not in self._positions:
                    self._positions.add(item.position)
                    self._not_started.append(item.position)

    def wait_for(self, position: int) -> None:
        """Wait until the item has been judged here, if it is to be, whatever comes of that."""
        with contextlib.suppress(Fault):
            self._result(position)

    def take(self, position: int) -> Verdict | None:
        """Wait for the item's verdict. It is given once, so that a rerun of an error is real."""
        try:
            return self._result(position)
        finally:
            if not self._is_own_thread():
                self._verdicts.pop(position, None)

    def stop(self) -> None:
        with self._lock:
            pool = self._pool
            self._pool = None
        if pool:
            pool.abandon()

    def _start(self) -> None:
        with self._lock:
            if self._pool:
                for position in self._not_started:
                    self._verdicts[position] = self._pool.submit(self._judge, position)
            self._not_started.clear()

    def _result(self, position: int) -> Verdict | None:
        self._start()
        verdict = self._verdicts.get(position)
        if verdict is None or self._is_own_thread():
            return None
        try:
            return result_of(verdict)
        except CancelledError:
            raise FatalFault("the run has ended") from None

    def _is_own_thread(self) -> bool:
        """Our threads ask the evaluation just as an item does, and must not wait for themselves."""
        return hasattr(self._own_threads, "is_judging")

    def _judge(self, position: int, runner: Runner) -> Verdict:
        self._own_threads.is_judging = True
        worker = Worker(self._evaluation, runner)
        worker.replies(position)
        return worker.verdict(position)


class GradingAhead:
    """Asks the grader about each reply, so that its opinion is cached when the item runs."""

    def __init__(self, grade: Callable[[Item], object], connections: int) -> None:
        self._grade = grade
        self._connections = connections
        self._waiting: collections.deque[Item] = collections.deque()
        self._has_started = False
        self._lock = threading.Lock()

    def start(self, items: Iterable[Item]) -> None:
        """Start grading the items' replies. Later calls do nothing."""
        with self._lock:
            if self._has_started:
                return
            self._has_started = True
            # One call covers all the graded checks of a reply.
            graded = [item for item in items if item.check.verifier.asks_grader]
            by_reply = {(item.conversation, item.turn): item for item in graded}
            self._waiting.extend(by_reply.values())
        for _ in range(min(self._connections, len(by_reply))):
            threading.Thread(target=self._work, name="ifevalcode-grader", daemon=True).start()

    def stop(self) -> None:
        """Drop what is waiting, and make a later `start` do nothing. Calls in flight go on."""
        with self._lock:
            self._has_started = True
            self._waiting.clear()

    def _work(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    return
                item = self._waiting.popleft()
            with contextlib.suppress(Fault, ProbesNeeded):  # the item meets it again when it runs
                self._grade(item)
