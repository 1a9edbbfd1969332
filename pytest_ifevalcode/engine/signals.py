"""Ends a run on Ctrl-C or SIGTERM, with which CI cancels a job, and keeps what was paid for.

Python raises `KeyboardInterrupt` wherever the main thread happens to be. In a finalizer or under a
library's bare `except` it is lost, and the run would go on spending. So it is raised again until
it is heeded.
"""

import _thread
import contextlib
import signal
import sys
import threading
import time
from collections.abc import Iterator

_SECONDS_TO_HEED = 1

_heeded = threading.Event()


def heed_interrupt() -> None:
    """Say that the run is ending. Whoever catches `KeyboardInterrupt` and goes on calls this."""
    _heeded.set()


@contextlib.contextmanager
def ending_on_signals() -> Iterator[None]:
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    interrupter = _Interrupter()
    _heeded.clear()
    repeater = threading.Thread(target=interrupter.repeat, name="ifevalcode-signals", daemon=True)
    repeater.start()
    on_ctrl_c = signal.getsignal(signal.SIGINT)
    signal.signal(signal.SIGTERM, interrupter.interrupt_unless_ending)
    if on_ctrl_c is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupter.interrupt)
    try:
        yield
    finally:
        heed_interrupt()
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if signal.getsignal(signal.SIGINT) == interrupter.interrupt:
            signal.signal(signal.SIGINT, on_ctrl_c)
        repeater.join()


class _Interrupter:
    """Its handlers take no lock, as the code that they interrupt may hold it."""

    def __init__(self) -> None:
        self._raised_at: float | None = None

    def interrupt(self, *_: object) -> None:
        self._raised_at = time.monotonic()
        raise KeyboardInterrupt

    def interrupt_unless_ending(self, *_: object) -> None:
        """Let the run save its results, though `timeout` signals both it and its group."""
        if self._raised_at is None:
            self.interrupt()
            return
        is_overdue = time.monotonic() - self._raised_at > _SECONDS_TO_HEED
        if is_overdue and not _heeded.is_set() and not _is_handling_an_interrupt():
            self.interrupt()

    def repeat(self) -> None:
        while not _heeded.wait(_SECONDS_TO_HEED):
            if self._raised_at is not None:
                _thread.interrupt_main(signal.SIGTERM)


def _is_handling_an_interrupt() -> bool:
    error = sys.exception()
    while error and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    return error is not None
