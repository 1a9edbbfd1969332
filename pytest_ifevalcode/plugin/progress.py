"""Says what is going on while pytest's own progress stands still."""

import contextlib
import os
import sys
import threading
from collections.abc import Callable

from ..core.text import as_message
from ..reports.figures import dollars

_SECONDS_BEFORE_FIRST_LINE = 3
_SECONDS_BETWEEN_LINES = 10


class Progress:
    """Writes to the real stderr from any thread, even while pytest captures output."""

    def __init__(self) -> None:
        # A copy of stderr as it is now, since pytest captures the original during items.
        self._descriptor = os.dup(2)
        self._closed = threading.Event()
        self._lock = threading.Lock()

    def say(self, message: str) -> None:
        with self._lock, contextlib.suppress(OSError):
            if not self._closed.is_set() and sys.__stdout__:
                sys.__stdout__.flush()
                os.write(self._descriptor, f"\nifevalcode: {as_message(message)}\n".encode())

    def follow(self, progress: Callable[[], tuple[int, int, float | None]]) -> None:
        def watch() -> None:
            wait = _SECONDS_BEFORE_FIRST_LINE
            while not self._closed.wait(wait):
                done, planned, cost = progress()
                if done < planned:
                    spent = f", {dollars(cost)} spent" if cost else ""
                    self.say(f"{done:,} of {planned:,} replies{spent}")
                    wait = _SECONDS_BETWEEN_LINES

        threading.Thread(target=watch, daemon=True).start()

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            os.close(self._descriptor)
