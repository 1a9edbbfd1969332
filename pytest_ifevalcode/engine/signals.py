"""Ends a run on Ctrl-C or SIGTERM, with which CI cancels a job, and keeps what was paid for.

Python raises `KeyboardInterrupt` wherever the main thread happens to be. In a finalizer or under a
library's bare `except` it is lost, and the run would go on spending, so it is raised again until
it is heeded. While results are saved it would lose them, so it is held back.
"""

import contextlib
import signal
import sys
import threading
import time
from collections.abc import Iterator

_SECONDS_TO_HEED = 1


class _Interrupter:
    """Its handlers take no lock, as the code that they interrupt may hold it."""

    def __init__(self) -> None:
        self.raised_at: float | None = None
        self.is_heeded = False
        self.is_holding = False
        self.is_held_back = False

    def on_ctrl_c(self, *_: object) -> None:
        if self.is_holding and not self.is_held_back:  # to press it twice is to insist
            self.is_held_back = True
        else:
            self.interrupt()

    def on_sigterm(self, *_: object) -> None:
        """Interrupt only once, as `timeout` signals both the process and its group."""
        if self.raised_at is not None and not self._is_lost(self.raised_at):
            return
        if self.is_holding:
            self.is_held_back = True
        else:
            self.interrupt()

    def interrupt(self) -> None:
        self.is_held_back = False
        self.raised_at = time.monotonic()
        raise KeyboardInterrupt

    def _is_lost(self, raised_at: float) -> bool:
        is_overdue = time.monotonic() - raised_at > _SECONDS_TO_HEED
        return is_overdue and not self.is_heeded and not _is_handling_an_interrupt()

    def repeat_until(self, ended: threading.Event, main_thread: int) -> None:
        while not ended.wait(_SECONDS_TO_HEED):
            if self.raised_at is not None and not self.is_heeded:
                signal.pthread_kill(main_thread, signal.SIGTERM)  # it also ends a wait


_interrupter = _Interrupter()


@contextlib.contextmanager
def ending_on_signals() -> Iterator[None]:
    """Handle both signals, unless the program around us does."""
    global _interrupter
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    _interrupter = _Interrupter()
    ended = threading.Event()
    arguments = (ended, threading.get_ident())
    repeater = threading.Thread(target=_interrupter.repeat_until, args=arguments, daemon=True)
    repeater.start()
    signal.signal(signal.SIGTERM, _interrupter.on_sigterm)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupter.on_ctrl_c)
    try:
        yield
    finally:
        heed_interrupt()
        ended.set()
        repeater.join()
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        leave_ctrl_c_to_python()


def leave_ctrl_c_to_python() -> None:
    if signal.getsignal(signal.SIGINT) == _interrupter.on_ctrl_c:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def heed_interrupt() -> None:
    """Say that the run is ending. Whoever catches `KeyboardInterrupt` and goes on calls this."""
    _interrupter.is_heeded = _interrupter.raised_at is not None


@contextlib.contextmanager
def holding_interrupts() -> Iterator[None]:
    """Finish this short work before an interrupt is raised."""
    was_holding = _set_holding(is_holding=True)
    try:
        yield
    finally:
        _set_holding(is_holding=was_holding)


@contextlib.contextmanager
def allowing_interrupts() -> Iterator[None]:
    """Let an interrupt end this long part of work that holds them."""
    was_holding = _interrupter.is_holding
    try:
        _set_holding(is_holding=False)
        yield
    finally:
        _interrupter.is_holding = was_holding


def _set_holding(*, is_holding: bool) -> bool:
    """Return the setting before. Raises the interrupt that is no longer held back."""
    was_holding = _interrupter.is_holding
    _interrupter.is_holding = is_holding
    if _interrupter.is_held_back and not is_holding:
        _interrupter.interrupt()
    return was_holding


def _is_handling_an_interrupt() -> bool:
    error = sys.exception()
    while error and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    return error is not None
