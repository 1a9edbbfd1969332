"""Says which waiting job gets a worker's free thread.

Dask cannot choose for us. It would move or repeat a task unseen, while an agent's job must start
only once for each transcript, and only on a worker that we have accepted.
"""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Protocol

from ...core.errors import FatalFault

# An agent's tests come just after it, and should find room on the worker that has its environment.
_SECONDS_KEPT = 0.5


class Claim(Protocol):
    """What is known here of a job."""

    needs: frozenset[str]
    is_agent: bool


@dataclass(eq=False)
class Host:
    """What is known here of a worker."""

    address: str
    threads: int
    has: set[str] = field(default_factory=set)
    cannot_meet: dict[frozenset[str], FatalFault] = field(default_factory=dict)
    """The needs of the jobs that have gone wrong there, as when a toolchain would not install."""
    busy: int = 0
    just_freed: int = 0
    """How many threads have just become free."""

    def can_take(self, claim: Claim) -> bool:
        free = self.threads - self.busy
        if claim.is_agent and not claim.needs <= self.has:
            free -= self.just_freed
        return free > 0 and claim.needs not in self.cannot_meet


class Slots:
    """It is used on the connection's event loop, but any thread may read `total`."""

    def __init__(self) -> None:
        self.total = 0
        self.hosts: list[Host] = []
        self._waiting: dict[Claim, asyncio.Future[Host]] = {}
        self._fault: FatalFault | None = None

    @property
    def is_wanted(self) -> bool:
        return bool(self._waiting)

    def set_hosts(self, hosts: Collection[Host]) -> None:
        self.hosts = list(hosts)
        self.total = sum(host.threads for host in hosts)
        self._share_out()

    async def take(self, claim: Claim) -> Host:
        """Wait for a thread, which must be given back. Raises `FatalFault` if none will come."""
        granted: asyncio.Future[Host] = asyncio.get_running_loop().create_future()
        self._waiting[claim] = granted
        self._share_out()
        try:
            return await asyncio.shield(granted)
        except asyncio.CancelledError:
            if not self._waiting.pop(claim, None) and not granted.exception():
                self.give_back(granted.result())
            raise

    def give_back(self, host: Host) -> None:
        host.busy -= 1
        host.just_freed += 1
        asyncio.get_running_loop().call_later(_SECONDS_KEPT, self._stop_keeping, host)
        self._share_out()

    def stop(self, fault: FatalFault) -> None:
        """Refuse the jobs that wait, and all later ones. The first cause stands."""
        self._fault = self._fault or fault
        self._share_out()

    def _stop_keeping(self, host: Host) -> None:
        host.just_freed -= 1
        self._share_out()

    def _share_out(self) -> None:
        """Serve the jobs in their order, but agents last, or no verdict would come till the end."""
        with_room = [host for host in self.hosts if host.busy < host.threads]
        for claim in sorted(self._waiting, key=lambda claim: claim.is_agent):
            fault = self._fault or self._fault_of_every_host(claim)
            if fault:
                self._waiting.pop(claim).set_exception(FatalFault(str(fault)))
                continue
            host = _best_of(with_room, claim)
            if host:
                host.busy += 1
                host.has |= claim.needs
                self._waiting.pop(claim).set_result(host)

    def _fault_of_every_host(self, claim: Claim) -> FatalFault | None:
        fault = None
        for host in self.hosts:
            fault = host.cannot_meet.get(claim.needs)
            if fault is None:
                break
        return fault


def _best_of(hosts: Collection[Host], claim: Claim) -> Host | None:
    """Choose the worker that has the least to install for the job, and then the least busy."""

    def drawbacks(host: Host) -> tuple[int, float]:
        return len(claim.needs - host.has), host.busy / host.threads

    able = [host for host in hosts if host.can_take(claim)]
    return min(able, key=drawbacks, default=None)
