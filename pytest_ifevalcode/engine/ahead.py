"""Judges the replies on a cluster as they come, ahead of the items that need the verdicts.

pytest runs one item at a time in each process, which would leave all but a few slots idle.
"""

import contextlib
import threading
from collections.abc import Iterable
from concurrent.futures import CancelledError, Future

from ..core.checks import Verdict
from ..core.errors import FatalFault, Fault
from ..core.threads import result_of
from ..sandbox.runner import Runner
from .plan import Item
from .pool import Pool
from .worker import Worker, WorkSource


class JudgingAhead:
    """An evaluation has one. Without a pool it starts nothing, and each item judges for itself."""

    def __init__(self, evaluation: WorkSource, pool: Pool | None) -> None:
        self._evaluation = evaluation
        self._pool = pool
        self._positions: set[int] = set()
        self._not_started: list[int] = []
        self._verdicts: dict[int, Future[Verdict]] = {}
        self._own_threads = threading.local()
        self._lock = threading.Lock()

    def plan(self, items: Iterable[Item]) -> None:
        """Nothing starts until an item waits, as pytest may only be listing its fixtures."""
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
