"""Several sandboxes that stay warm, for judging without pytest."""

from __future__ import annotations

import os
import queue
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from ..config.settings import Settings
from ..core.errors import InputError
from ..core.jobs import Sandbox
from ..core.threads import in_order
from ..sandbox.runner import Runner
from ..sandbox.toolchains import Notify

T = TypeVar("T")
R = TypeVar("R")


class Pool:
    """A sandbox starts when it is first needed. Any thread may call `map`."""

    def __init__(self, settings: Settings, workers: int | None, notify: Notify) -> None:
        if workers is not None and workers < 1:
            raise InputError(f"workers: {workers}: it must be 1 or more")
        workers = workers or os.cpu_count() or 1
        self._runners = [Runner(settings, notify) for _ in range(workers)]
        # Last in, first out, so that a light load keeps to the warmest sandbox.
        self._idle: queue.LifoQueue[Runner] = queue.LifoQueue()
        for runner in self._runners:
            self._idle.put(runner)
        self._threads = ThreadPoolExecutor(workers, "ifevalcode-judge")

    def map(self, function: Callable[[T, Sandbox], R], items: Iterable[T]) -> Iterable[R]:
        """The results, in the order of the items."""

        def call(item: T) -> R:
            runner = self._idle.get()
            try:
                return function(item, runner)
            finally:
                self._idle.put(runner)

        return in_order(self._threads, call, items)

    def abandon(self) -> None:
        """Ends the work in hand, so that `close` need not wait for it."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        for runner in self._runners:
            runner.abandon()

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        for runner in self._runners:
            runner.close()
