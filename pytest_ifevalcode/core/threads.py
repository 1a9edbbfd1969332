"""Waiting for work in other threads, so that Ctrl-C always ends the wait."""

import contextlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from typing import TypeVar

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
            while not futures[0].done():
                with contextlib.suppress(TimeoutError):
                    futures[0].exception(_SECONDS_AT_A_TIME)
            yield futures.popleft().result()
    finally:
        for future in futures:
            future.cancel()
