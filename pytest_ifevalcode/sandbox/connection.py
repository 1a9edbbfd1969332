"""The host's end of the line to an agent."""

from __future__ import annotations

import contextlib
import json
import queue
import threading
from collections.abc import Iterator, Sequence
from importlib import resources
from typing import Any, Protocol

from ..core.errors import FatalFault, Fault
from ..core.jobs import Toolchain
from ..core.service import Service
from ..core.text import clip
from .relay import Relay
from .toolchains import BASE

_AGENT_MODULES = (
    *("limits", "syscalls", "isolation", "watchdog", "relay", "files"),
    *("changes", "execs", "recorder", "child", "disk"),
    *("reads", "copies", "checkout", "workspace", "agent"),
)


class Link(Protocol):
    """A started agent."""

    def send(self, data: bytes) -> None: ...

    def receive(self) -> Iterator[bytes]:
        """Its output and its error output, until it ends."""

    def close(self) -> None:
        """End it, and all that it started."""


class Backend(Protocol):
    """One kind of sandbox."""

    name: str
    mount: str
    """The toolchains' folder, as jobs see it."""
    remedy: str
    """How the user mends a damaged toolchain."""
    lineage: str
    """Backends that agree in it can use each other's builds."""
    disposable: bool

    def provide(self, toolchains: Sequence[Toolchain]) -> bool:
        """Install what is missing. True if an agent that is running will not see it.

        The base toolchain is the first that is asked for.
        """

    def start(self, environment: dict[str, str]) -> Link:
        """An agent for jobs that have no workspace."""

    def start_builder(self, environment: dict[str, str]) -> Link:
        """An agent, with the network, that makes one build."""

    def keep(self, builder: Link, build: str) -> None:
        """Keep what that agent has made."""

    def holds(self, build: str) -> bool: ...

    def start_in(
        self, build: str, toolchains: Sequence[Toolchain], environment: dict[str, str]
    ) -> Link:
        """An agent for jobs in workspaces: for this one alone, if they are `disposable`."""


def _source(module: str) -> str:
    return (resources.files(__package__) / "inside" / f"{module}.py").read_text("utf-8")


def agent_command(mount: str, *isolation: str) -> list[str]:
    return [f"{mount}/{BASE.folder}/bin/python", "-c", _source("boot"), *isolation]


class Connection:
    def __init__(self, link: Link) -> None:
        self.link = link
        self._answers: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()
        self._send({module: _source(module) for module in _AGENT_MODULES})

    def exchange(
        self, request: dict[str, Any], seconds: float, service: Service | None = None
    ) -> dict[str, Any]:
        """After any exception the connection is of no more use."""
        relay = service and Relay(service, self._send)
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
            relay.take(answer)
        if "trouble" in answer:
            raise (FatalFault if answer.get("fatal") else Fault)(answer["trouble"])
        return answer

    def close(self) -> None:
        self.link.close()

    def _send(self, value: object) -> None:
        with contextlib.suppress(OSError, ValueError):  # the listener tells why it has gone
            self.link.send(json.dumps(value).encode() + b"\n")

    def _listen(self) -> None:
        pending, complaints = bytearray(), b""
        with contextlib.suppress(Exception):
            for chunk in self.link.receive():
                pending += chunk
                if b"\n" in chunk:
                    *lines, pending = pending.split(b"\n")
                    for line in lines:
                        if line.startswith(b"{"):
                            self._answers.put(json.loads(line))
                        else:
                            complaints = (complaints + line + b"\n")[-600:]
        why = clip(complaints.decode(errors="replace"), lines=20) or "it was killed"
        self._answers.put({"trouble": f"the sandbox died: {why}"})
