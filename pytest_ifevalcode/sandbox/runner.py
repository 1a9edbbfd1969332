"""The sandbox as the judge sees it: picks a backend, keeps its agent running, and sets limits."""

from __future__ import annotations

import contextlib
import copy
import functools
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Self

from ..config.settings import SandboxSettings
from ..core.errors import FatalFault, Fault
from ..core.jobs import Job, Outcome, Toolchain
from . import advice
from .builds import Build, Builds
from .connection import Backend, Connection, Link
from .host import Bubblewrap, NoSandbox
from .messages import TOOL_MEMORY, Json, environment_of, outcome_of, request_for, toolchains_for
from .toolchains import BASE, Notify
from .visits import Visit

if TYPE_CHECKING:
    from .container import Docker

_DEATHS_BEFORE_STOPPING = 3


class Runner:
    """Nothing is installed or started until it is needed. It runs one job at a time."""

    def __init__(self, settings: SandboxSettings, notify: Notify = lambda message: None) -> None:
        self._settings, self._notify = settings, notify
        self._backend: Backend | None = None
        self._connections: dict[bool, Connection] = {}
        """For jobs with a workspace, and for those without."""
        self._in_hand: list[Callable[[], None]] = []
        self._builds = Builds(settings, notify)
        in_docker = replace(settings, kind="docker")
        self._for_images = Runner(in_docker, notify) if settings.kind == "auto" else None
        self._provided: set[str] = set()
        self._broken: FatalFault | None = None
        self._deaths = 0
        self._lock = threading.RLock()

    @property
    def name(self) -> str:
        """The kind in use, once it is known."""
        return self._backend.name if self._backend else self._settings.kind

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def run(self, job: Job) -> Outcome:
        workspace = job.workspace
        if workspace and workspace.environment.image and self._for_images:
            try:
                self._for_images.prepare(toolchains_for(job))
            except FatalFault as fault:
                raise Fault(f"the image {workspace.environment.image}: {fault}") from None
            with self._for_images.another() as other, self._ended_by(other.abandon):
                return other.run(job)
        with self._lock:
            backend = self.prepare(toolchains_for(job))
            if workspace is None:
                return outcome_of(self._submit(backend, job), backend.mount)
            if image := workspace.environment.image:
                job, build = _in_image(job, image, backend), Build()
            else:
                submit = functools.partial(self._submit, backend)
                build = self._builds.serving(workspace, backend, submit)
            visit = Visit(job, workspace, build)
            answer = self._submit(backend, job, visit.plan())
            return visit.completed(outcome_of(answer, backend.mount), answer)

    def ask(self, job: Job) -> Outcome:
        with self._lock:
            backend = self.prepare(job.toolchains)
            return outcome_of(self._submit(backend, job, warm=True), backend.mount)

    def prepare(self, toolchains: Iterable[Toolchain]) -> Backend:
        """Choose the sandbox, and install the toolchains for it."""
        with self._lock:
            if self._broken:
                raise self._broken
            try:
                self._backend = self._backend or self._choose()
                wanted = (BASE, *toolchains)
                missing = {t.folder: t for t in wanted if t.folder not in self._provided}
                if missing and self._backend.provide(list(missing.values())):
                    self.close()
            except FatalFault as fault:
                self._broken = fault
                raise
            self._provided |= set(missing)
            return self._backend

    def another(self) -> Self:
        """One for a job beside this one's, which need not check again what has been prepared."""
        other = copy.copy(self)
        vars(other).update(_connections={}, _in_hand=[], _provided={*self._provided})
        vars(other).update(_lock=threading.RLock())
        return other

    def close(self) -> None:
        connections, self._connections = self._connections, {}
        for connection in list(connections.values()):
            connection.close()

    def abandon(self) -> None:
        """From any thread: ends the job in hand, and refuses later ones."""
        self._broken = FatalFault("the sandbox was closed")
        for end in list(self._in_hand):
            end()
        self.close()

    @contextlib.contextmanager
    def _ended_by(self, end: Callable[[], None]) -> Iterator[None]:
        self._in_hand.append(end)
        try:
            if self._broken:
                raise self._broken
            yield
        finally:
            self._in_hand.remove(end)

    def _choose(self) -> Backend:
        wanted, mirror = self._settings.kind, self._settings.conda_mirror
        if wanted == "none":
            return NoSandbox(self._notify, mirror)
        refusals = []
        if wanted != "docker":
            try:
                return self._try_bubblewrap()
            except Fault as fault:
                refusals.append(f"bubblewrap does not work: {fault}")
        if wanted != "bubblewrap":
            from .container import Docker

            # Room for the job, its files and two warm compilers. The watchdog limits each.
            memory = max(self._settings.memory * 2**20, TOOL_MEMORY) + 2 * TOOL_MEMORY
            try:
                docker = Docker(self._settings.docker_base_image, memory, self._notify, mirror)
            except Fault as fault:
                refusals.append(str(fault))
            else:
                for refusal in refusals:
                    self._notify(f"using Docker, as {refusal}")
                return docker
        refusals.append(advice.last_resort())
        raise FatalFault("\n".join(["there is no sandbox to run code in.", *refusals]))

    def _try_bubblewrap(self) -> Backend:
        backend = Bubblewrap(self._notify, self._settings.conda_mirror)
        backend.provide([BASE])
        try:
            self._exchange(backend, Job(["true"], tool=True), None, warm=False)
        except Fault as fault:
            raise Fault(f"{fault}\n{advice.for_bubblewrap(str(fault))}") from None
        self._provided.add(BASE.folder)
        return backend

    def _submit(
        self, backend: Backend, job: Job, plan: Json | None = None, *, warm: bool = False
    ) -> Json:
        try:
            answer = self._exchange(backend, job, plan, warm=warm)
        except Fault as fault:
            self._deaths += 1
            if isinstance(fault, FatalFault):
                raise FatalFault(f"{fault}\n{backend.remedy}") from None
            if self._deaths >= _DEATHS_BEFORE_STOPPING:
                raise FatalFault(f"{fault}\nRun 'ifevalcode doctor'.") from None
            raise
        self._deaths = 0
        return answer

    def _exchange(self, backend: Backend, job: Job, plan: Json | None, *, warm: bool) -> Json:
        request = request_for(job, self._settings, backend.mount, plan) | {"warm": warm}
        building = bool(plan and plan["building"])
        reusable = not (building or (plan and backend.disposable))
        with contextlib.ExitStack() as closing:
            connection = self._connections.pop(bool(plan), None) if reusable else None
            connection = connection or Connection(_start(backend, job, plan))
            closing.callback(connection.close)
            with self._ended_by(connection.close):
                answer = connection.exchange(request, 2 * request["wall_seconds"] + 30, job.service)
            if reusable:
                closing.pop_all()
                self._connections[bool(plan)] = connection
            elif plan and building and not (answer["exit_code"] or answer["exceeded"]):
                backend.keep(connection.link, plan["build"])
        return answer


def _start(backend: Backend, job: Job, plan: Json | None) -> Link:
    environment = environment_of([BASE], backend.mount)
    if not plan or not job.workspace:
        return backend.start(environment)
    if plan["building"]:
        return backend.start_builder(environment)
    if image := job.workspace.environment.image:
        return _docker(backend, image).start_in_image(image, toolchains_for(job), environment)
    return backend.start_in(plan["build"], toolchains_for(job), environment)


def _in_image(job: Job, image: str, backend: Backend) -> Job:
    """With the image's own variables. Its programs come before those of the base toolchain."""
    theirs = _docker(backend, image).variables_of(image)
    *first, git, base = (
        environment_of([each], backend.mount)["PATH"] for each in toolchains_for(job)
    )
    path = ":".join([*first, theirs.get("PATH", "/usr/local/bin:/usr/bin:/bin"), git, base])
    return replace(job, environment={"USER": "root", **theirs, "PATH": path, **job.environment})


def _docker(backend: Backend, image: str) -> Docker:
    from .container import Docker

    if not isinstance(backend, Docker):
        raise Fault(f"the image {image} needs Docker, and the sandbox is {backend.name}")
    return backend
