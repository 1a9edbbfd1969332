"""The sandbox as the judge sees it: picks a backend, keeps its agent running, and sets limits."""

from __future__ import annotations

import base64
import contextlib
import copy
import dataclasses
import re
import threading
from collections.abc import Iterable, Sequence
from typing import Self

from ..core.errors import FatalFault, Fault
from ..core.jobs import Job, Outcome, Toolchain
from ..core.settings import Settings
from . import advice
from .connection import Backend, Connection
from .host import Bubblewrap, NoSandbox
from .toolchains import BASE, Notify

TOOL_MEMORY = 2048 * 2**20
_DEATHS_BEFORE_STOPPING = 3


class Runner:
    """Nothing is installed or started until it is needed. It runs one job at a time."""

    def __init__(self, settings: Settings, notify: Notify = lambda message: None) -> None:
        self._settings, self._notify = settings, notify
        self._backend: Backend | None = None
        self._connection: Connection | None = None
        self._provided: set[str] = set()
        self._broken: FatalFault | None = None
        self._deaths = 0
        self._lock = threading.RLock()

    @property
    def name(self) -> str:
        """The kind in use, once it is known."""
        return self._backend.name if self._backend else self._settings.sandbox

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def run(self, job: Job) -> Outcome:
        return self._submit(job, warm=False)

    def ask(self, job: Job) -> Outcome:
        return self._submit(job, warm=True)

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
        vars(other).update(_connection=None, _provided={*self._provided}, _lock=threading.RLock())
        return other

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.close()

    def abandon(self) -> None:
        """From any thread: ends the job in hand, and refuses later ones."""
        self._broken = FatalFault("the sandbox was closed")
        self.close()

    def _choose(self) -> Backend:
        wanted, mirror = self._settings.sandbox, self._settings.conda_mirror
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
            self._exchange(backend, Job(["true"], tool=True), warm=False)
        except Fault as fault:
            raise Fault(f"{fault}\n{advice.for_bubblewrap(str(fault))}") from None
        self._provided.add(BASE.folder)
        return backend

    def _submit(self, job: Job, *, warm: bool) -> Outcome:
        with self._lock:
            backend = self.prepare(job.toolchains)
            try:
                outcome = self._exchange(backend, job, warm=warm)
            except Fault as fault:
                self._deaths += 1
                if isinstance(fault, FatalFault):
                    raise FatalFault(f"{fault}\n{backend.remedy}") from None
                if self._deaths >= _DEATHS_BEFORE_STOPPING:
                    raise FatalFault(f"{fault}\nRun 'ifevalcode doctor'.") from None
                raise
            self._deaths = 0
            return outcome

    def _exchange(self, backend: Backend, job: Job, *, warm: bool) -> Outcome:
        seconds = job.seconds if job.tool else self._settings.timeout or job.seconds
        wall_seconds = 20 * seconds + 30
        toolchains = [*job.toolchains, BASE]
        request = {
            "warm": warm,
            "command": [_expand(word, toolchains, backend.mount) for word in job.command],
            "environment": _environment(toolchains, backend.mount) | dict(job.environment),
            "files": {name: _encode(content) for name, content in job.files.items()},
            "stdin": _encode(job.stdin),
            "collect": job.collect,
            "kept_output": job.kept_output,
            "seconds": seconds,
            "wall_seconds": wall_seconds,
            "memory": TOOL_MEMORY if job.tool else self._settings.memory * 2**20,
        }
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self.close)
            if self._connection is None:
                self._connection = Connection(backend.start(_environment([BASE], backend.mount)))
            answer = self._connection.exchange(request, 2 * wall_seconds + 30, job.service)
            on_failure.pop_all()
        # Toolchain folders differ between machines, and say nothing about the answer.
        folders = re.compile(re.escape(backend.mount.encode()) + rb"/([\w.-]+)-[0-9a-f]{12}")
        stdout, stderr, report = map(base64.b64decode, answer["streams"])
        files = {name: base64.b64decode(content) for name, content in answer["files"].items()}
        stderr, report = (folders.sub(rb"<\1>", stream) for stream in (stderr, report))
        outcome = Outcome(answer["exit_code"], stdout, stderr, report, answer["exceeded"], files)
        return dataclasses.replace(outcome, seconds=answer.get("seconds", 0))


def _encode(content: str | bytes) -> str:
    data = content.encode(errors="replace") if isinstance(content, str) else content
    return base64.b64encode(data).decode()


def _expand(text: str, toolchains: Sequence[Toolchain], mount: str) -> str:
    for toolchain in toolchains:
        text = text.replace(f"@{{{toolchain.name}}}", f"{mount}/{toolchain.folder}")
    return text


def _environment(toolchains: Sequence[Toolchain], mount: str) -> dict[str, str]:
    values: dict[str, list[str]] = {}
    for toolchain in toolchains:
        for name, value in (("PATH", "@{}/bin"), *toolchain.environment):
            own = value.replace("@{}", f"{mount}/{toolchain.folder}")
            values.setdefault(name, []).append(_expand(own, toolchains, mount))
    return {
        name: ":".join(each) if name.endswith("PATH") else each[0] for name, each in values.items()
    }
