"""Decides when a call may start, for all threads together."""

import contextlib
import threading
import time
from collections.abc import Iterator

from ..core.errors import Fault
from .budget import Budget

_REGAINED_PER_REPLY = 0.25


class Throttle:
    """Hands out slots: fewer after a rate limit, and none once the budget is spent."""

    def __init__(self, connections: int, budget: Budget) -> None:
        self._budget = budget
        self._connections = connections
        self._allowed = float(connections)
        self._in_flight = 0
        self._most_in_flight = 0
        self._paused_until = 0.0
        self._halved_at = 0.0
        self._changed = threading.Condition()
        self.fault: Fault | None = None
        """Once set, no call starts."""

    @contextlib.contextmanager
    def slot(self, not_before: float = 0) -> Iterator[float]:
        """Wait for a turn to call, and give its time. Raises `fault` when calls have stopped."""
        with self._changed:
            while True:
                fault = self.fault or self._budget.fault()
                if fault:
                    raise fault.with_traceback(None)
                pause = max(not_before, self._paused_until) - time.monotonic()
                free = self._in_flight < int(self._allowed)
                if pause <= 0 and free and self._budget.has_room(self._in_flight):
                    break
                self._changed.wait(pause if pause > 0 else None)
            self._in_flight += 1
            self._most_in_flight = max(self._most_in_flight, self._in_flight)
        try:
            yield time.monotonic()
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify_all()

    def back_off(self, started: float, seconds: float) -> None:
        """Slow down, as a call that began at `started` met a rate limit."""
        with self._changed:
            now = time.monotonic()
            self._paused_until = max(self._paused_until, now + seconds)
            if started > self._halved_at:  # the calls of one burst count once
                # Far more may be allowed than were ever made, as on a cluster.
                too_many = min(self._allowed, self._most_in_flight or self._allowed)
                self._allowed = max(1.0, too_many / 2)
                self._halved_at = now

    def recover(self) -> None:
        with self._changed:
            self._allowed = min(self._connections, self._allowed + _REGAINED_PER_REPLY)

    def stop(self, fault: Fault) -> None:
        with self._changed:
            self.fault = self.fault or fault
            self._changed.notify_all()

    def wait_until_idle(self, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._in_flight, seconds)
