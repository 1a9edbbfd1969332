"""The connection to a scheduler. It follows the workers as they come and go, and runs jobs."""

import asyncio
import contextlib
import functools
import logging
import resource
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future
from typing import Any

from distributed import Client

from ...config.settings import SandboxSettings
from ...core.errors import FatalFault, Fault
from ...core.jobs import Outcome
from ...core.text import plural
from ...core.threads import result_of
from ..toolchains import Notify
from . import MOST_ATTEMPTS, SECONDS_OF_SILENCE, JobLost
from .member import Member, Refusal, Ticket
from .messages import Ready
from .slots import Slots

_OPEN_FILES = 10_240
_SECONDS_TO_CONNECT = 10
_SECONDS_TO_LEAVE = 2
_SECONDS_BETWEEN_LOOKS = 0.5
_SECONDS_WITHOUT_WORKER = 300
# If every worker so far has been refused, the next one is not likely to be better.
_SECONDS_WITH_ONLY_REFUSALS = 5


@functools.cache
def _event_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="ifevalcode-cluster", daemon=True).start()
    return loop


def _allow_more_open_files() -> None:
    """Raise the usual limit of 1,024 or 256, as each worker and each model call takes a socket."""
    allowed, ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, min(_OPEN_FILES, ceiling)), ceiling))


class Cluster:
    """Any thread may call `submit` and `close`. All else happens on one event loop."""

    def __init__(self, settings: SandboxSettings, notify: Notify) -> None:
        self.slots = Slots()
        self.first_ready: Ready | None = None
        self.installed: set[str] = set()
        """The toolchains that some worker has been able to install."""
        self._settings = settings
        self._address = settings.cluster
        self._notify = notify
        self._client: Client | None = None
        self._members: dict[str, Member] = {}
        self._attending: dict[str, asyncio.Task[None]] = {}
        self._excuses: dict[str, str] = {}
        """Why a worker that is on the scheduler's list gets no job, by its address."""
        self._unserved_since: float | None = None
        self._is_closing = asyncio.Event()
        # Dask would print a traceback for a lost scheduler, beside the fault that we make of it.
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        _allow_more_open_files()
        self._living = asyncio.run_coroutine_threadsafe(self._live(), _event_loop())

    def submit(self, ticket: Ticket) -> Future[Outcome]:
        """Start a job. Cancelling the future ends it."""
        return asyncio.run_coroutine_threadsafe(self._run(ticket), _event_loop())

    def close(self) -> None:
        """End our jobs on every worker, and disconnect."""
        _event_loop().call_soon_threadsafe(self._is_closing.set)
        result_of(self._living)

    async def _run(self, ticket: Ticket) -> Outcome:
        """Run a job, on other workers too if that one is lost or cannot run it."""
        for _ in range(MOST_ATTEMPTS):
            try:
                return await self._run_once(ticket)
            except JobLost as lost:
                if ticket.has_called_service:
                    raise
                last = lost
        raise Fault(f"{MOST_ATTEMPTS} workers in a row could not finish the job; the last: {last}")

    async def _run_once(self, ticket: Ticket) -> Outcome:
        host = await self.slots.take(ticket)
        member = self._members.get(host.address)
        try:
            if member is None or member.host is not host:
                raise JobLost(f"the worker {host.address} has gone")
            return await member.run(ticket)
        except FatalFault as fault:  # a full disk or a broken sandbox is that worker's alone
            assert member
            cause = f"the worker {member.name} cannot run a job: {fault}"
            if ticket.needs not in host.cannot_meet and len(self.slots.hosts) > 1:
                self._notify(f"warning: {cause}")
            host.cannot_meet[ticket.needs] = FatalFault(cause)
            raise JobLost(cause) from None
        finally:
            self.slots.give_back(host)

    async def _live(self) -> None:
        """Follow the scheduler until the run ends, or no job can be run any more."""
        following = asyncio.create_task(self._follow())
        closing = asyncio.create_task(self._is_closing.wait())
        await asyncio.wait([following, closing], return_when=asyncio.FIRST_COMPLETED)
        self.slots.stop(following.result() if following.done() else FatalFault("the run has ended"))
        for task in (following, closing, *self._attending.values()):
            task.cancel()
        members = list(self._members.values())
        for member in members:
            member.give_up()
        if self._client is None:
            return
        if self._client.status == "running":
            await asyncio.gather(*(member.close() for member in members))
        with contextlib.suppress(Exception):
            await asyncio.wait_for(self._client.close(), _SECONDS_TO_LEAVE)

    async def _follow(self) -> FatalFault:
        """Connect, and keep up with the list of workers. Return why that cannot go on."""
        trouble = f"cannot reach the cluster's scheduler at {self._address}"
        try:
            client = Client(
                self._address,
                asynchronous=True,
                set_as_default=False,
                direct_to_workers=False,
                timeout=_SECONDS_TO_CONNECT,
            )
            self._client = client
            await client
            trouble = f"lost the cluster's scheduler at {self._address}"
            while True:
                self._take_list(client, await _workers_of(client))
                self._require_worker()
                await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
        except FatalFault as fault:
            return fault
        except Exception as error:
            return FatalFault(f"{trouble}: {str(error) or 'it does not answer'}")

    def _take_list(self, client: Client, listed_workers: Mapping[str, Mapping[str, Any]]) -> None:
        for address in self._attending.keys() - listed_workers.keys():
            self._attending.pop(address).cancel()
            self._excuses.pop(address, None)
            self._drop(address)
        for address in listed_workers.keys() - self._attending.keys():
            member = Member(client, address, listed_workers[address], self._notify)
            self._members[address] = member
            self._attending[address] = asyncio.create_task(self._attend(member))

    async def _attend(self, member: Member) -> None:
        address = member.host.address
        try:
            await member.attend(self._settings, functools.partial(self._admit, member))
        except Refusal as refusal:
            self._excuses[address] = f"refused the worker {member.name}: {refusal}"
            self._notify(f"warning: {self._excuses[address]}")
        except Exception as error:
            self._excuses[address] = f"the worker {member.name} does not answer: {error!r}"
            del self._attending[address]  # if it stays on the list, we greet it again
        self._drop(address)

    def _admit(self, member: Member) -> None:
        self.first_ready = self.first_ready or member.ready
        self._excuses.pop(member.host.address, None)
        self.slots.set_hosts([*self.slots.hosts, member.host])

    def _drop(self, address: str) -> None:
        member = self._members.pop(address, None)
        if member is None:
            return
        self.slots.set_hosts([host for host in self.slots.hosts if host is not member.host])
        jobs = member.give_up()
        if jobs and self._client and self._client.status == "running":
            self._notify(f"lost the worker {member.name}; {plural(jobs, 'job')} will start again")

    def _require_worker(self) -> None:
        """Say that jobs are waiting for a worker, and in the end raise `FatalFault`."""
        has_prospect = self.slots.hosts or self._members.keys() - self._excuses.keys()
        if has_prospect or not self.slots.is_wanted:
            self._unserved_since = None
            return
        has_only_refusals = self._excuses and not self._members and not self.first_ready
        patience = _SECONDS_WITH_ONLY_REFUSALS if has_only_refusals else _SECONDS_WITHOUT_WORKER
        lack = f"the cluster at {self._address} has no worker that can run our jobs"
        if self._unserved_since is None:
            self._unserved_since = time.monotonic()
            self._notify(f"{lack}; waiting up to {patience} s for one")
        if time.monotonic() - self._unserved_since > patience:
            raise FatalFault("\n".join([lack, *self._excuses.values()]))


async def _workers_of(client: Client) -> dict[str, Mapping[str, Any]]:
    """List the workers that take jobs, which leaves out those that are paused or retiring."""
    if client.status != "running":  # it would try to reconnect, but the workers do not
        raise ConnectionError("the connection was closed")
    assert client.scheduler
    async with asyncio.timeout(SECONDS_OF_SILENCE):
        identity = await client.scheduler.identity(n_workers=-1)
    running = {}
    for address, worker in identity["workers"].items():
        if worker["status"] == "running":
            running[address] = worker
    return running
