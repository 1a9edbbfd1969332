"""The cluster as a place where jobs run."""

from collections.abc import Sequence
from concurrent.futures import CancelledError, Future
from dataclasses import replace
from typing import Self

from ...config.settings import SandboxSettings
from ...core.errors import FatalFault
from ...core.jobs import Job, Outcome, Toolchain
from ...core.threads import result_of
from ..messages import toolchains_for
from ..toolchains import BASE
from .connection import Cluster
from .member import Ticket
from .messages import Order
from .packages import bundle_of


class OnCluster:
    """A `Place` that waits for a free worker, and has it run the job in its own sandbox."""

    def __init__(self, cluster: Cluster, settings: SandboxSettings) -> None:
        self.name = settings.kind
        self.remedy = ""
        self._cluster = cluster
        self._settings = settings
        self._running: Future[Outcome] | None = None
        self._is_abandoned = False

    def prepare(self, toolchains: Sequence[Toolchain]) -> None:
        """Have one worker install the toolchains. The others do so when they need them."""
        folders = {toolchain.folder for toolchain in (BASE, *toolchains)}
        if not folders <= self._cluster.installed:
            self.run(Job(["true"], toolchains, tool=True))
            self._cluster.installed.update(folders)
        ready = self._cluster.first_ready
        if ready:
            self.name = ready.sandbox
            self.remedy = ready.remedy

    def run(self, job: Job) -> Outcome:
        return self._send(job, is_for_compiler=False)

    def ask(self, job: Job) -> Outcome:
        return self._send(job, is_for_compiler=True)

    def another(self) -> Self:
        return type(self)(self._cluster, self._settings)

    def close(self) -> None:
        """Do nothing, since the workers keep their sandboxes warm for all our runners."""

    def abandon(self) -> None:
        self._is_abandoned = True
        running = self._running
        if running:
            running.cancel()

    def _send(self, job: Job, *, is_for_compiler: bool) -> Outcome:
        needs = {toolchain.folder for toolchain in toolchains_for(job)}
        if job.workspace:
            needs.add(job.workspace.environment_hash)
        bundles = {}
        for toolchain in job.toolchains:
            if bundle_of(toolchain).digest:
                bundles[toolchain] = bundle_of(toolchain)
        order = Order(
            replace(job, service=None),
            self._settings,
            frozenset(needs),
            bundles,
            has_service=job.service is not None,
            is_for_compiler=is_for_compiler,
        )
        running = self._cluster.submit(Ticket(order, job.service))
        # Note the job before the check, so that `abandon` cannot slip in between the two.
        self._running = running
        try:
            if self._is_abandoned:
                running.cancel()
            return result_of(running)
        except CancelledError:
            raise FatalFault("the sandbox was closed") from None
        finally:
            running.cancel()  # after Ctrl-C
            self._running = None
