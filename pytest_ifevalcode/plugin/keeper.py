"""Keeps the workspace of each answer that did not pass, on the controller's machine."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from ..core.checks import Verdict
from ..core.errors import Fault
from ..core.jobs import Job
from ..core.verifier import Submission
from ..engine.plan import Item
from ..repos.kept import keep


class Keeper:
    def __init__(self, folder: Path | None, notify: Callable[[str], None]) -> None:
        self._folder, self._notify = folder, notify
        self._waiting: dict[int, tuple[str, Job]] = {}

    def expect(self, item: Item, submission: Submission) -> None:
        if self._folder and (job := item.check.verifier.job_on(submission)):
            self._waiting[item.label.position] = item.case.id, job

    def settle(self, position: int, verdict: Verdict) -> None:
        waiting = self._waiting.pop(position, None)
        if self._folder and waiting and verdict.status != "passed":
            sample, job = waiting
            try:
                self._notify(f"kept the workspace of {sample} in {keep(job, sample, self._folder)}")
            except Fault as fault:  # the verdict stands
                self._notify(f"warning: {fault}")
