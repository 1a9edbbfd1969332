"""Runs a sample's servers beside one job.

They share the job's loopback and are confined as it is. They are not its descendants, so they are
neither recorded as its conduct nor counted against its limits.
"""

from typing import Any

from .child import Child, Outputs, Trouble
from .isolation import Unprotected
from .watchdog import SERVER_MEMORY, Watchdog

_SECONDS_TO_START = 60


class Servers:
    """The supervisor makes one for each job, and calls `close` once all processes have ended."""

    def __init__(self, job: dict[str, Any], isolation: Unprotected) -> None:
        self._job = job
        self._isolation = isolation
        self._children: list[Child] = []

    @property
    def pids(self) -> list[int]:
        return [child.pid for child in self._children]

    def start(self) -> None:
        """Start the job's servers, and wait until they are ready."""
        if not self._job["servers"]:
            return
        self._isolation.share_network()
        for name, server in self._job["servers"].items():
            self._start(name, server["script"], server["environment"])

    def _start(self, name: str, script: str, environment: dict[str, str]) -> None:
        threads = self._isolation.allowance.threads
        watchdog = Watchdog(_SECONDS_TO_START, SERVER_MEMORY, threads, self.pids)
        child = Child(["bash", "-ec", script], environment, "/", {}, self._isolation, warm=True)
        self._children.append(child)
        outputs = Outputs.of(2000)

        def is_ready() -> bool:
            return bool(outputs.stdout.buffer)

        exceeded = child.attend(b"", outputs, watchdog, 20 * _SECONDS_TO_START, is_ready)
        if not is_ready():
            self._children.pop().close(outputs)
            log = outputs.stderr.value().decode(errors="replace").strip()
            cause = f"it passed its limit on {exceeded}" if exceeded else log
            raise Trouble(f"the service {name} did not start: {cause}")

    def close(self) -> None:
        self._isolation.stop_sharing_network()
        for child in self._children:
            child.close(Outputs.of(0))
