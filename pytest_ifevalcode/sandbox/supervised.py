"""A place on this machine: a backend starts the supervisor in a sandbox, and we send it jobs."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

from ..config.settings import SandboxSettings
from ..core.errors import FatalFault, Fault
from ..core.jobs import Additions, Job, Outcome, Toolchain
from ..core.workspaces import Workspace
from . import workspace_jobs
from .additions import ALREADY_INSTALLED, require_usable, toolchains_to_install
from .builds import Build, Builds
from .connection import Backend, Connection, Pipes
from .messages import Json, environment_of, outcome_of, request_for, toolchains_for
from .servers import server_variables
from .toolchains import BASE, Notify
from .tools import GIT

_DEATHS_BEFORE_STOPPING = 3


class Supervised:
    """The `Place` of every backend. It keeps supervisors running from one job to the next."""

    def __init__(
        self,
        backend: Backend,
        settings: SandboxSettings,
        builds: Builds,
        provided: frozenset[str] = frozenset(),
    ) -> None:
        self.backend = backend
        self.name = backend.name
        self.remedy = backend.remedy
        self._settings = settings
        self._builds = builds
        self._provided = provided
        """The folders of the toolchains that are known to be installed."""
        self._idle: dict[bool, Connection] = {}
        """One supervisor for jobs that have a workspace (True), and one for the others."""
        self._busy: Connection | None = None
        self._abandoned = False
        self._deaths = 0

    @classmethod
    def open(
        cls, backend: Backend, settings: SandboxSettings, notify: Notify, started: float
    ) -> Self:
        return cls(backend, settings, Builds(backend, settings, notify, started))

    def prepare(self, toolchains: Sequence[Toolchain]) -> None:
        missing = {}
        for toolchain in (BASE, *toolchains):
            if toolchain.folder not in self._provided:
                missing[toolchain.folder] = toolchain
        if not missing:
            return
        needs_restart = self.backend.provide(list(missing.values()))
        if needs_restart:
            self.close()
        self._provided = self._provided.union(missing)

    def probe(self) -> None:
        """Run an empty job, to raise the backend's own complaint if it does not work here."""
        self._exchange(Job(["true"], tool=True), plan=None, warm=False)

    def run(self, job: Job) -> Outcome:
        workspace = job.workspace
        if workspace is None:
            return outcome_of(self._submit(job), self.backend.mount)
        build = self._build_for(job, workspace)
        if job.additions != Additions():
            job = replace(job, environment={**ALREADY_INSTALLED, **job.environment})
        answer = self._submit(job, workspace_jobs.make_plan(job, workspace, build))
        outcome = outcome_of(answer, self.backend.mount)
        require_usable(job.additions, outcome)
        return workspace_jobs.complete(outcome, answer, job, workspace, build)

    def ask(self, job: Job) -> Outcome:
        return outcome_of(self._submit(job, warm=True), self.backend.mount)

    def another(self) -> Self:
        return type(self)(self.backend, self._settings, self._builds, self._provided)

    def close(self) -> None:
        idle = self._idle
        self._idle = {}
        for connection in list(idle.values()):
            connection.close()

    def abandon(self) -> None:
        self._abandoned = True
        busy = self._busy
        if busy:
            busy.close()

    def _build_for(self, job: Job, workspace: Workspace) -> Build:
        environment = workspace.environment
        if environment.services and self.name == "none":
            # Tests that name the usual port would reach, and might empty, a real server.
            raise Fault("services need a loopback of their own, so use bubblewrap or Docker")
        build = Build()
        if environment.setup or not environment.image:
            build = self._builds.find_or_make(workspace, self._submit)
        has_package_manager = environment.tools or environment.image
        if not job.additions.needs_install or not has_package_manager:
            return build
        if self.name == "none":
            raise Fault("the edit adds packages, which are installed only in bubblewrap or Docker")
        self.prepare(toolchains_to_install(job.additions))
        return self._builds.with_additions(build, job.additions, workspace, self._submit)

    def _submit(self, job: Job, plan: Json | None = None, *, warm: bool = False) -> Json:
        """Return the supervisor's answer. A sandbox that keeps dying stops the run."""
        if job.workspace and job.workspace.environment.image:
            job = self._with_variables_of(job.workspace.environment.image, job, job.workspace)
        try:
            answer = self._exchange(job, plan, warm=warm)
        except Fault as fault:
            self._deaths += 1
            if isinstance(fault, FatalFault):
                raise FatalFault(f"{fault}\n{self.remedy}") from None
            if self._deaths >= _DEATHS_BEFORE_STOPPING:
                raise FatalFault(f"{fault}\nRun 'ifevalcode doctor'.") from None
            raise
        self._deaths = 0
        return answer

    def _exchange(self, job: Job, plan: Json | None, *, warm: bool) -> Json:
        request = request_for(job, self._settings, self.backend.mount, plan)
        request["warm"] = warm
        in_workspace = plan is not None
        building = plan is not None and plan["building"]
        # A builder has the network, so it must never be given an answer's job.
        single_use = building or (in_workspace and self.backend.disposable)
        connection = None if single_use else self._idle.pop(in_workspace, None)
        if connection is None:
            connection = Connection(self._start(job, plan))
        with contextlib.ExitStack() as cleanup:
            cleanup.callback(connection.close)
            answer = self._await_answer(connection, request, job)
            if not single_use:
                cleanup.pop_all()
                self._idle[in_workspace] = connection
            elif plan and building and not answer["exit_code"] and not answer["exceeded"]:
                self.backend.keep(connection.pipes, plan["build"])
        return answer

    def _await_answer(self, connection: Connection, request: Json, job: Job) -> Json:
        # Note the connection before the check, so that `abandon` cannot slip in between.
        self._busy = connection
        try:
            if self._abandoned:
                raise FatalFault("the sandbox was closed")
            return connection.exchange(request, 2 * request["wall_seconds"] + 30, job.service)
        finally:
            self._busy = None

    def _start(self, job: Job, plan: Json | None) -> Pipes:
        if not plan or not job.workspace:
            return self.backend.start()
        image = job.workspace.environment.image
        if plan["building"]:
            parent = plan.get("parent", "")
            downloads = plan.get("downloads", "")
            return self.backend.start_builder(image, parent, downloads, toolchains_for(job))
        return self.backend.start_in_build(image, plan["build"], toolchains_for(job))

    def _with_variables_of(self, image: str, job: Job, workspace: Workspace) -> Job:
        """Give a job an image's variables. The image's programs come before our git and base."""
        variables = self.backend.variables_of(image)
        mount = self.backend.mount
        toolchains = toolchains_for(job)
        paths = [environment_of([toolchain], mount)["PATH"] for toolchain in toolchains]
        paths.insert(toolchains.index(GIT), variables.get("PATH", "/usr/local/bin:/usr/bin:/bin"))
        if workspace.environment.programs:
            paths.insert(toolchains.index(GIT), workspace.environment.programs)
        path = ":".join(paths)
        # The image's own addresses are not those of the job's servers.
        for name in server_variables(workspace):
            variables.pop(name, None)
        environment = {"USER": "root", **variables, "PATH": path, **job.environment}
        return replace(job, environment=environment)
