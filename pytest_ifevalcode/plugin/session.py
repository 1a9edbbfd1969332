"""Our part of one pytest process that runs items: an xdist worker, or the only process."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

import pytest

from ..config.settings import SandboxSettings
from ..core.errors import FatalFault
from ..core.objects import fetch_with
from ..engine.extensions import Extensions
from ..engine.judge import version_hash
from ..engine.plan import Label
from ..engine.worker import Worker
from ..sandbox.runner import Runner
from .remote import RemoteEvaluation

if TYPE_CHECKING:
    from ..engine.evaluation import Evaluation


@dataclass(frozen=True)
class WorkerSetup:
    """What the controller tells a worker, which may be on another machine. It holds no key."""

    benchmark: str
    labels: Sequence[Label]
    sandbox: SandboxSettings
    shard: tuple[int, int] | None
    xfail: bool
    judge: str | None = None
    """The hash that its judge must have. None if it runs the controller's own files."""


class WorkerSession:
    """What a process that runs items holds: a `Worker`, and its way to the `Evaluation`."""

    def __init__(
        self, config: pytest.Config, setup: WorkerSetup, evaluation: "Evaluation | RemoteEvaluation"
    ) -> None:
        self.setup = setup
        self.evaluation = cast("Evaluation", evaluation)
        self.supplies_replies = False
        """Whether the team has its own `ifevalcode_completion`."""
        self._config = config
        self._is_confirmed = setup.judge is None

        runner = Runner(setup.sandbox, self.evaluation.notify)
        config.add_cleanup(runner.close)
        self.worker = Worker(self.evaluation, runner, self._require_same_judge)
        if isinstance(evaluation, RemoteEvaluation):
            fetch_with(self.evaluation.objects)
            config.add_cleanup(lambda: fetch_with(None))

    def _require_same_judge(self) -> None:
        if self._is_confirmed:
            return
        benchmark = Extensions(self._config.hook).benchmark(self.setup.benchmark)
        if version_hash(benchmark) != self.setup.judge:
            raise FatalFault("this worker's judge is not the controller's: install one version")
        self._is_confirmed = True


SESSION = pytest.StashKey[WorkerSession]()
