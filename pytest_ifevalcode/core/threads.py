"""Running work in other threads, and waiting for it so that Ctrl-C always ends the wait."""

import contextlib
import functools
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

# Python sees a signal that comes just as a wait starts, or to another thread, only when it ends.
_SECONDS_AT_A_TIME = 0.2


def in_order(threads: Executor, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Do what `threads.map` does, with a wait that Ctrl-C ends."""
    return _results(deque(threads.submit(function, item) for item in items))


def _results(futures: deque[Future[R]]) -> Iterator[R]:
    try:
        while futures:
            result_of(futures[0])
            yield futures.popleft().result()
    finally:
        for future in futures:
            future.cancel()


def result_of(future: Future[R]) -> R:
    """Do what `future.result` does, with a wait that Ctrl-C ends."""
    while not future.done():
        with contextlib.suppress(TimeoutError):
            future.exception(longest_wait())
    return future.result()


def longest_wait() -> float | None:
    """Return a wait's timeout. Of hundreds of threads, only the main one must wake for Ctrl-C."""
    return _SECONDS_AT_A_TIME if threading.current_thread() is threading.main_thread() else None


class ElasticThreads(Executor):
    """Starts calls in their order, and runs as many at once as `size` gives at that moment."""

    def __init__(self, size: Callable[[], int], name: str) -> None:
        self._size = size
        self._name = name
        self._starter = ThreadPoolExecutor(1, name)
        self._running = 0
        self._is_cancelled = False
        self._changed = threading.Condition()

    def submit(self, function: Callable[..., R], /, *args: Any, **kwargs: Any) -> Future[R]:
        future: Future[R] = Future()
        self._starter.submit(self._start, future, functools.partial(function, *args, **kwargs))
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._is_cancelled |= cancel_futures
        self._starter.shutdown(wait)
        with self._changed:
            self._changed.wait_for(lambda: not wait or not self._running)

    def _start(self, future: Future[R], call: Callable[[], R]) -> None:
        with self._changed:
            while self._running >= self._size() and not self._is_cancelled:
                self._changed.wait(_SECONDS_AT_A_TIME)
            if self._is_cancelled:
                future.cancel()
            if not future.set_running_or_notify_cancel():
                return
            self._running += 1
        threading.Thread(target=self._run, args=(future, call), name=self._name).start()

    def _run(self, future: Future[R], call: Callable[[], R]) -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)
        with self._changed:
            self._running -= 1
            self._changed.notify_all()
