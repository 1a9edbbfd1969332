"""Asks the grader about each reply as it comes, ahead of the items that need its opinion.

Otherwise the number of workers would be the limit on the grader's calls in flight.
"""

import collections
import contextlib
import threading
from collections.abc import Callable, Iterable

from ..core.errors import Fault
from ..models.broker import ProbesNeeded
from .plan import Item


class EarlyGrading:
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
