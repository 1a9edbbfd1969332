"""Judges an evaluation's items in one sandbox. A worker needs no data set, cache or key.

Under pytest there is one in each xdist process, and `Evaluation.run` has one for each thread.
"""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

from ..core.checks import Reason, Verdict
from ..core.errors import CannotJudge, Fault
from ..core.jobs import Toolchain
from ..core.replies import Reply
from ..core.verifier import Context, Verifier
from ..sandbox.runner import Runner
from .judge import Assignment
from .plan import Label


class WorkSource(Protocol):
    """What a worker asks of its `Evaluation`, which may be on another machine."""

    def toolchains(self) -> Sequence[Toolchain]: ...

    def note_sandbox(self, name: str) -> None: ...

    def next_probe(self, passed: int | None) -> tuple[int, Verifier] | None: ...

    def withhold_samples(self, probe: int, cause: str) -> None: ...

    def end_probes(self, trouble: str | None) -> None: ...

    def replies(self, position: int) -> list[Reply] | None: ...

    def assign(self, position: int) -> Verdict | Assignment: ...

    def take_verdict(self, position: int, fields: Mapping[str, Any]) -> None: ...


class Worker:
    """Judges one item at a time in its own sandbox, for pytest's fixtures or for a command."""

    def __init__(
        self, source: WorkSource, runner: Runner, require_ready: Callable[[], None] = lambda: None
    ) -> None:
        """`require_ready` raises `Fault` if this worker must not judge."""
        self._source = source
        self._runner = runner
        self._require_ready = require_ready
        self._is_prepared = False

    def replies(self, position: int) -> list[Reply]:
        """Wait for an item's replies. Before the first one is bought, the checks are tried."""
        while True:
            replies = self._source.replies(position)
            if replies is not None:
                return replies
            self._source.end_probes(self._run_probes())

    def verdict(self, position: int) -> Verdict:
        """The verdict on an item whose replies have come."""
        self._require_ready()
        assignment = self._source.assign(position)
        if isinstance(assignment, Verdict):
            return assignment
        verdict = assignment.judge(self._sandbox())
        self._source.take_verdict(position, dataclasses.asdict(verdict))
        return verdict

    def verdict_if_not_due(self, label: Label) -> Verdict | None:
        """The verdict on a follow-up that is not due. None if the model is to be asked."""
        if label.trigger is None:
            return None
        self.replies(label.trigger)
        first = self.verdict(label.trigger)
        if first.status == "error":
            return first
        if first.is_a_breach:
            return None
        return Verdict("skipped", Reason.NOT_ASKED, "the first answer did not break the rule")

    def _run_probes(self) -> str | None:
        """Return what is wrong, if anything. The workers share the probes out among them."""
        try:
            self._require_ready()
            probe = self._source.next_probe(None)
            while probe is not None:
                number, verifier = probe
                try:
                    verifier.probe(Context(self._sandbox()))
                except CannotJudge as fault:
                    self._source.withhold_samples(number, str(fault))
                probe = self._source.next_probe(number)
        except Fault as fault:
            return f"no model call was made, as {fault}"
        return None

    def _sandbox(self) -> Runner:
        """Prepare the sandbox on first use, so that a run with cached verdicts installs nothing."""
        if not self._is_prepared:
            self._runner.prepare(self._source.toolchains())
            self._source.note_sandbox(self._runner.name)
            self._is_prepared = True
        return self._runner
