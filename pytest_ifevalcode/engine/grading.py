"""Judges graded items in the controller, which has the keys, and ahead of their turn to run."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Iterable, Iterator

from ..config.settings import Settings
from ..core.checks import Verdict
from ..core.errors import Fault
from ..core.verifier import Context, Grader, Submission
from ..models import ProbesNeeded
from ..rules.verdicts import verdict_on
from ..sandbox.runner import Runner
from .plan import Item


class Grading:
    def __init__(self, settings: Settings, grader: Grader | None) -> None:
        self._context = Context(Runner(settings), grader)  # a sandbox that is never started
        self._connections = settings.max_connections
        self._lock = threading.Lock()
        self._due: Iterator[Item] | None = None
        self._stopped = False

    def verdict(self, item: Item, submission: Submission) -> Verdict:
        return verdict_on(item.check.verifier, submission, self._context)

    def start(self, items: Iterable[Item], submission_of: Callable[[Item], Submission]) -> None:
        """Ask about each reply as it comes, or -n would be the limit on the grader's calls."""
        with self._lock:
            if self._due is not None:
                return
            replies = {
                (item.case.id, item.case.variant, item.epoch, item.turn): item
                for item in items
                if item.check.verifier.asks_grader
            }
            self._due = iter(replies.values())
        for _ in range(min(self._connections, len(replies))):
            threading.Thread(
                target=self._work, args=(submission_of,), name="ifevalcode-grader", daemon=True
            ).start()

    def stop(self) -> None:
        self._stopped = True

    def _work(self, submission_of: Callable[[Item], Submission]) -> None:
        while item := self._next():
            with contextlib.suppress(Fault, ProbesNeeded):  # the item meets it again when it runs
                self.verdict(item, submission_of(item))

    def _next(self) -> Item | None:
        with self._lock:
            return None if self._stopped or self._due is None else next(self._due, None)
