"""Waiting for work in other threads, so that Ctrl-C always ends the wait."""

from __future__ import annotations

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
    """As `threads.map`."""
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
