"""The host's end of the line to a supervisor."""

import base64
import contextlib
import json
import queue
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from importlib import resources
from typing import Any, Protocol

from ..core.errors import FatalFault, Fault
from ..core.jobs import Toolchain
from ..core.service import Service
from ..core.text import clip
from .toolchains import BASE

# Each comes after the modules that it imports.
_MODULES = (
    "limits syscalls isolation watchdog relay files reads changes execs recorder child ports "
    "disk servers downloads copies checkout workspace"
)
_KEPT_COMPLAINT_BYTES = 600


class Pipes(Protocol):
    """The pipes to a supervisor that a backend has started."""

    def send(self, line: bytes) -> None: ...

    def receive(self) -> Iterator[bytes]:
        """Yield the supervisor's output and its error output, until it ends."""

    def close(self) -> None:
        """End the supervisor, and all that it started."""


class Backend(Protocol):
    """One kind of sandbox on this machine. `Supervised` has it start supervisors."""

    name: str
    mount: str
    """The toolchains' folder, as jobs see it."""
    remedy: str
    """How the user mends a damaged toolchain."""
    lineage: str
    """Backends of the same lineage can use one another's builds."""
    disposable: bool
    """Whether every job in a workspace needs a new supervisor."""

    def provide(self, toolchains: Sequence[Toolchain]) -> bool:
        """Install what is missing. Return True if a running supervisor will not see it.

        The base toolchain is the first that is asked for.
        """

    def start(self) -> Pipes:
        """Start a supervisor for jobs that have no workspace."""

    def start_builder(
        self, image: str | None, parent: str, downloads: str, toolchains: Sequence[Toolchain]
    ) -> Pipes:
        """Start a supervisor that has the network, to make one build.

        It starts from the build `parent` if there is one, or else from a team's `image`.
        It may read the home folder of the build `downloads`, if that is still there.
        """

    def keep(self, builder: Pipes, build: str) -> None:
        """Keep what a builder has made."""

    def holds(self, build: str) -> bool:
        """Tell whether a build that was kept is still there."""

    def start_in_build(
        self, image: str | None, build: str, toolchains: Sequence[Toolchain]
    ) -> Pipes:
        """Start a supervisor for jobs in copies of a build, which may be of a team's `image`.

        An image that needs no setup has no build.
        """

    def id_of(self, image: str) -> str:
        """Return what tells an image from a later one of the same name, or raise a `Fault`."""

    def variables_of(self, image: str) -> dict[str, str]:
        """Return the variables that a team's own image sets, or raise a `Fault`."""


def _source(module: str) -> str:
    return (resources.files(__package__) / "inside" / f"{module}.py").read_text("utf-8")


def sources_of(program: str) -> dict[str, str]:
    """Return the first message to a sandbox. The module `program` then takes the requests."""
    return {module: _source(module) for module in [*_MODULES.split(), program]}


def supervisor_command(mount: str, *isolation: str) -> list[str]:
    """Return the command that starts a supervisor. `isolation` is a class and its arguments."""
    return [f"{mount}/{BASE.folder}/bin/python", "-c", _source("boot"), *isolation]


class Connection:
    """Sends a supervisor its own source and then requests, each as one line of JSON."""

    def __init__(self, pipes: Pipes) -> None:
        self.pipes = pipes
        self._answers: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()
        self._send(sources_of("supervisor"))

    def exchange(
        self, request: dict[str, Any], seconds: float, service: Service | None = None
    ) -> dict[str, Any]:
        """Send a request and return its answer. After an exception the connection is useless."""
        relay = _ServiceRelay(service, self._send) if service else None
        self._send(request | {"service": bool(relay)})
        while True:
            try:
                answer = self._answers.get(timeout=min(seconds, threading.TIMEOUT_MAX))
            except queue.Empty:
                if relay and relay.busy_within(seconds):
                    continue
                raise Fault(f"the sandbox did not answer in {seconds:.0f} s") from None
            if not relay or "relay" not in answer:
                break
            relay.handle(answer)
        if answer.get("fatal"):
            raise FatalFault(answer["trouble"])
        if "trouble" in answer:
            raise Fault(answer["trouble"])
        return answer

    def close(self) -> None:
        self.pipes.close()

    def _send(self, message: object) -> None:
        with contextlib.suppress(OSError, ValueError):  # the listener tells why it has gone
            self.pipes.send(json.dumps(message).encode() + b"\n")

    def _listen(self) -> None:
        pending = bytearray()
        complaints = b""
        with contextlib.suppress(Exception):
            for chunk in self.pipes.receive():
                pending += chunk
                if b"\n" not in chunk:
                    continue
                *lines, pending = pending.split(b"\n")
                for line in lines:
                    if line.startswith(b"{"):
                        self._answers.put(json.loads(line))
                    else:
                        complaints = (complaints + line + b"\n")[-_KEPT_COMPLAINT_BYTES:]
        why = clip(complaints.decode(errors="replace"), lines=20) or "it was killed"
        self._answers.put({"trouble": f"the sandbox died: {why}"})


class _ServiceRelay:
    """The host's end of a job's port. It hands each request to the job's service."""

    def __init__(self, service: Service, send: Callable[[object], None]) -> None:
        self._service = service
        self._send = send
        self._lock = threading.Lock()
        self._open = True
        self._calls = 0
        self._last_answer_time = time.monotonic()
        self._error: Exception | None = None

    def handle(self, message: dict[str, Any]) -> None:
        """Act on a message from the supervisor, which is a call or says that the job has ended."""
        if message["relay"] == "call":
            with self._lock:
                self._calls += 1
            threading.Thread(target=self._answer, args=(message,), daemon=True).start()
            return
        with self._lock:  # a later answer would be taken for the next job
            self._open = False
            self._send({"relay": "closed"})
        if self._error:
            raise Fault(f"an internal error ended the job: {self._error!r}")

    def busy_within(self, seconds: float) -> bool:
        """Whether the job may have spent some of the last seconds waiting for us."""
        return bool(self._calls) or time.monotonic() - self._last_answer_time < seconds

    def _answer(self, call: dict[str, Any]) -> None:
        message: dict[str, Any] = {"relay": "end"}
        try:
            body = base64.b64decode(call["body"])
            response = self._service.answer(call["method"], call["path"], body, call["headers"])
            if response:
                message = {
                    "relay": "answer",
                    "number": call["number"],
                    "seconds": response.seconds,
                    "status": response.status,
                    "content_type": response.content_type,
                    "headers": dict(response.headers),
                    "body": base64.b64encode(response.body).decode(),
                }
        except Exception as error:
            self._error = error
        with self._lock:
            self._calls -= 1
            self._last_answer_time = time.monotonic()
            if self._open:
                self._send(message)
