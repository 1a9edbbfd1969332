"""Judges items, in an xdist worker or in the only process. It needs no data set, cache or key."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

import pytest

from ..config.settings import Settings
from ..core.checks import Reason, Verdict
from ..core.errors import FatalFault, Fault
from ..core.objects import fetch_with
from ..core.replies import Reply
from ..core.verifier import Context
from ..engine.extensions import Extensions
from ..engine.identity import version_hash
from ..engine.plan import Label
from ..rules.verdicts import verdict_on
from ..sandbox.runner import Runner

if TYPE_CHECKING:
    from .dispatcher import Dispatcher
    from .remote import RemoteDispatcher


@dataclass(frozen=True)
class WorkerSetup:
    benchmark: str
    judge: str | None
    """The hash that the worker's judge must have. None if it runs the controller's own files."""
    labels: Sequence[Label]
    settings: Settings
    """Only those that a worker needs."""


class Worker:
    def __init__(
        self, config: pytest.Config, setup: WorkerSetup, dispatcher: Dispatcher | RemoteDispatcher
    ) -> None:
        self.labels, self.settings = setup.labels, setup.settings
        self.dispatcher = cast("Dispatcher", dispatcher)
        self.overridden = False
        """Whether the team has its own `ifevalcode_completion`."""
        self._config, self._setup = config, setup
        self._unconfirmed = setup.judge is not None
        self._runner = Runner(setup.settings, self.dispatcher.notify)
        config.add_cleanup(self._runner.close)
        if hasattr(config, "workerinput"):
            fetch_with(self.dispatcher.objects)
            config.add_cleanup(lambda: fetch_with(None))

    def replies(self, label: Label) -> list[Reply]:
        while (replies := self.dispatcher.replies(label.position)) is None:
            self.dispatcher.probed(self._probe())
        return replies

    def unasked(self, label: Label) -> Verdict | None:
        """The verdict of a follow-up for which the first answer gave no cause."""
        if label.occasion is None:
            return None
        if self.overridden:
            raise FatalFault("a follow-up needs a model, not your own ifevalcode_completion")
        first = label._replace(position=label.occasion)
        self.replies(first)
        if (verdict := self.verdict(first)).status == "error":
            return verdict
        if verdict.is_a_breach:
            return None
        return Verdict("skipped", Reason.NOT_ASKED, "the first answer did not break the rule")

    def verdict(self, label: Label) -> Verdict:
        self._require_same_judge()
        found = self.dispatcher.assign(label.position)
        if isinstance(found, Verdict):
            return found
        verdict = verdict_on(*found, self._context)
        self.dispatcher.settle(label.position, dataclasses.asdict(verdict))
        return verdict

    def _require_same_judge(self) -> None:
        if self._unconfirmed:
            benchmark = Extensions(self._config.hook).benchmark(self._setup.benchmark)
            if version_hash(benchmark) != self._setup.judge:
                raise FatalFault("this worker's judge is not the controller's: install one version")
            self._unconfirmed = False

    @functools.cached_property
    def _context(self) -> Context:
        self._runner.prepare(self.dispatcher.toolchains())
        self.dispatcher.using(self._runner.name)
        return Context(self._runner)

    def _probe(self) -> str | None:
        """What is wrong, if anything. Workers share the probes out among them."""
        try:
            self._require_same_judge()
            done = None
            while (due := self.dispatcher.next_probe(done)) is not None:
                done, verifier = due
                verifier.probe(self._context)
        except Fault as fault:
            return f"no model call was made, as {fault}"
        return None


WORKER = pytest.StashKey[Worker]()
