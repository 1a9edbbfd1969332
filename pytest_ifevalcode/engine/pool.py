"""Several sandboxes that stay warm, for judging without pytest's workers."""

import functools
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import TypeVar

from ..config.settings import SandboxSettings
from ..core.errors import FatalFault
from ..core.threads import ElasticThreads, in_order
from ..sandbox.cluster import slots_of
from ..sandbox.runner import Runner
from ..sandbox.toolchains import Notify

Task = TypeVar("Task")
Result = TypeVar("Result")

_THREAD_NAME = "ifevalcode-judge"


class Pool:
    """Runs work in several sandboxes, each started when first needed. Any thread may call `map`."""

    def __init__(self, settings: SandboxSettings, size: int | None, notify: Notify) -> None:
        """With no `size`, there is a sandbox for each core, or for each of a cluster's slots."""
        self._new_runner = functools.partial(Runner, settings, notify)
        self._runners: list[Runner] = []
        # Last in, first out, so that a light load keeps to the warmest sandbox.
        self._idle: list[Runner] = []
        self._is_abandoned = False
        self._lock = threading.Lock()
        self._threads: Executor
        if settings.cluster and not size:
            self._threads = ElasticThreads(functools.partial(slots_of, settings), _THREAD_NAME)
        else:
            self._threads = ThreadPoolExecutor(size or os.cpu_count() or 1, _THREAD_NAME)

    def map(
        self, function: Callable[[Task, Runner], Result], tasks: Iterable[Task]
    ) -> Iterator[Result]:
        """Call the function with each task and a free sandbox. The results come in order."""
        return in_order(self._threads, functools.partial(self._call, function), tasks)

    def submit(self, function: Callable[[Task, Runner], Result], task: Task) -> Future[Result]:
        return self._threads.submit(self._call, function, task)

    def _call(self, function: Callable[[Task, Runner], Result], task: Task) -> Result:
        with self._lock:
            if self._is_abandoned:
                raise FatalFault("the sandbox was closed")
            if not self._idle:
                self._runners.append(self._new_runner())
                self._idle.append(self._runners[-1])
            runner = self._idle.pop()
        try:
            return function(task, runner)
        finally:
            self._idle.append(runner)

    def abandon(self) -> None:
        """End the work in hand, so that `close` need not wait for it."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        with self._lock:
            self._is_abandoned = True
        for runner in self._runners:
            runner.abandon()

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        for runner in self._runners:
            runner.close()
