"""Several sandboxes that stay warm, for judging without pytest's workers."""

import os
import queue
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from ..config.settings import SandboxSettings
from ..core.threads import in_order
from ..sandbox.runner import Runner
from ..sandbox.toolchains import Notify

Task = TypeVar("Task")
Result = TypeVar("Result")


class Pool:
    """A sandbox starts when it is first needed. Any thread may call `map`."""

    def __init__(self, settings: SandboxSettings, size: int | None, notify: Notify) -> None:
        size = size or os.cpu_count() or 1
        self._runners = [Runner(settings, notify) for _ in range(size)]
        # Last in, first out, so that a light load keeps to the warmest sandbox.
        self._idle: queue.LifoQueue[Runner] = queue.LifoQueue()
        for runner in self._runners:
            self._idle.put(runner)
        self._threads = ThreadPoolExecutor(size, "ifevalcode-judge")

    def map(
        self, function: Callable[[Task, Runner], Result], tasks: Iterable[Task]
    ) -> Iterator[Result]:
        """Call the function with each task and a free sandbox. The results come in order."""

        def call(task: Task) -> Result:
            runner = self._idle.get()
            try:
                return function(task, runner)
            finally:
                self._idle.put(runner)

        return in_order(self._threads, call, tasks)

    def run(self, function: Callable[[Task, Runner], None], tasks: Iterable[Task]) -> None:
        """Call the function on every task as `map` does, and wait until all have finished."""
        for _ in self.map(function, tasks):
            pass

    def abandon(self) -> None:
        """End the work in hand, so that `close` need not wait for it."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        for runner in self._runners:
            runner.abandon()

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        for runner in self._runners:
            runner.close()
