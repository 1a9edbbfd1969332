"""Runs on a Dask worker. `member.py` calls the public functions, by way of the scheduler."""

import asyncio
import functools
import logging
import pickle
import signal
import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import urlsplit

from distributed import Status, Worker

from ...config.settings import SandboxSettings
from ...core.errors import Fault
from ...core.jobs import Outcome
from ...core.judge import source_hash
from ...core.objects import Objects, fetch_with
from ...core.service import Response
from ...core.snapshots import Snapshot
from ..runner import Runner
from . import SECONDS_OF_SILENCE
from .mailbox import Mailbox
from .messages import Abandon, Ended, NoSandbox, Notice, Order, Ready
from .packages import with_bundle

_SECONDS_BETWEEN_CHECKS = 0.2
_SECONDS_TO_DIE_TOO = 1
# ssh, DNS and the web. Dask takes code from whoever connects to it without TLS.
_PORTS_OPEN_TO_A_SETUP = (22, 53, 80, 443)
_KILLED = (128 + signal.SIGTERM, 128 + signal.SIGKILL)

_sessions: dict[str, "Session"] = {}
_needs_met: set[str] = set()
# Jobs take turns to fetch, so that a file that several of them need travels once.
_fetching = threading.Lock()


def version() -> str:
    return source_hash()


def open_session(name: str, settings: SandboxSettings, dask_worker: Worker) -> None:
    logging.getLogger("distributed.worker").addFilter(_is_worth_logging)
    _sessions[name] = Session(name, settings, dask_worker)


async def collect_mail(name: str) -> list[bytes]:
    return await _sessions[name].mailbox.collect()


def deliver_mail(name: str, mail: Sequence[bytes]) -> None:
    session = _sessions[name]
    for content in mail:
        message = pickle.loads(content)
        if isinstance(message, Abandon):
            session.abandon(message.job)
        else:
            session.mailbox.take(message)


async def close_session(name: str) -> None:
    session = _sessions.pop(name, None)
    if session:
        await session.close()


def key_of(name: str, number: int) -> str:
    return f"ifevalcode-{name}-{number}"


def run_job(name: str, number: int) -> None:
    """Run a job as a Dask task, which holds one of the worker's threads until the job ends."""
    session = _sessions.get(name)
    if session:
        session.run(number)


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """Dask would log a line for each message that we pass."""
    return not record.getMessage().endswith(("function 'collect_mail'", "function 'deliver_mail'"))


def _may_have_been_killed(result: Outcome | Fault) -> bool:
    return isinstance(result, Fault) or (result.exit_code in _KILLED and not result.exceeded)


class _RemoteService:
    """Stands for a job's service, which stays in the controller beside the keys."""

    def __init__(self, mailbox: Mailbox, job: int) -> None:
        self._mailbox = mailbox
        self._job = job

    def answer(self, *request: object) -> Response | None:
        response: Response | None = self._mailbox.ask(self._job, "answer", *request)
        return response


class Session:
    """One controller's sandboxes on this worker. They stay warm from one job to the next."""

    def __init__(self, name: str, settings: SandboxSettings, dask_worker: Worker) -> None:
        self.mailbox = Mailbox()
        self._dask_addresses = [dask_worker.address, dask_worker.scheduler.address]
        self._first_runners: dict[SandboxSettings, Runner] = {}
        self._idle: dict[SandboxSettings, list[Runner]] = defaultdict(list)
        self._running: set[int] = set()
        self._busy: dict[int, Runner] = {}
        """The runners of those jobs that have got as far as a sandbox."""
        self._abandoned: set[int] = set()
        self._is_closed = False
        self._fetched: set[Snapshot] = set()
        self._lock = threading.Lock()
        self._preparing = threading.Lock()
        self._watching = asyncio.create_task(self._watch(name, dask_worker))
        threading.Thread(target=self._try_sandbox, args=(settings,), daemon=True).start()

    def run(self, number: int) -> None:
        result: Outcome | Fault
        self._running.add(number)
        try:
            result = self._carry_out(number, self.mailbox.ask(number, "order"))
        except Fault as fault:
            result = fault
        except Exception as error:
            result = Fault(f"an internal error ended the job: {error!r}")
        self._running.remove(number)
        # A machine that shuts down may kill the job just before the worker. That is a lost job,
        # and must not be reported as a failed one.
        if _may_have_been_killed(result) and not self._is_closed:
            time.sleep(_SECONDS_TO_DIE_TOO)
        self.mailbox.post(Ended(number, result))

    def abandon(self, number: int) -> None:
        with self._lock:
            self._abandoned.add(number)
            runner = self._busy.get(number)
        self.mailbox.abandon(number)
        if runner:
            threading.Thread(target=runner.abandon, daemon=True).start()

    async def close(self) -> None:
        self.mailbox.close()
        with self._lock:
            self._is_closed = True
            runners = list(self._busy.values())
            for idle in self._idle.values():
                runners += idle
        await asyncio.gather(*(asyncio.to_thread(runner.abandon) for runner in runners))

    async def _watch(self, name: str, dask_worker: Worker) -> None:
        """End the session once the controller has gone, or the worker is on its way out."""
        while not self._is_closed:
            await asyncio.sleep(_SECONDS_BETWEEN_CHECKS)
            silence = time.monotonic() - self.mailbox.last_visit
            if silence > SECONDS_OF_SILENCE or dask_worker.status != Status.running:
                await close_session(name)
            # A controller that was killed cannot end its jobs, but Dask cancels their tasks.
            for number in self._running - self._abandoned:
                task = dask_worker.state.tasks.get(key_of(name, number))
                if task and task.state == "cancelled":
                    self.abandon(number)

    def _try_sandbox(self, settings: SandboxSettings) -> None:
        try:
            place = self._first_runner(settings).prepare([])
        except Exception as error:
            self.mailbox.post(NoSandbox(str(error)))
        else:
            self.mailbox.post(Ready(place.name, place.remedy, frozenset(_needs_met)))

    def _first_runner(self, settings: SandboxSettings) -> Runner:
        """Return the runner that has chosen the sandbox. Jobs are run by its twins."""
        with self._preparing:
            if settings not in self._first_runners:
                self._first_runners[settings] = Runner(self._on_this_worker(settings), self._notify)
            runner = self._first_runners[settings]
            runner.prepare([])
            runner.close()
            return runner

    def _on_this_worker(self, settings: SandboxSettings) -> SandboxSettings:
        """Return the settings for our own sandbox, whose setups must not reach Dask."""
        settings = replace(settings, cluster="")
        if settings.setup_port or all(url.startswith("tls://") for url in self._dask_addresses):
            return settings
        dask_ports = [urlsplit(url).port for url in self._dask_addresses]
        ports = [port for port in _PORTS_OPEN_TO_A_SETUP if port not in dask_ports]
        return replace(settings, setup_port=tuple(ports))

    def _notify(self, text: str) -> None:
        self.mailbox.post(Notice(text))

    def _carry_out(self, number: int, order: Order) -> Outcome:
        job = order.job
        if job.workspace:
            self._fetch_files(number, job.workspace.snapshot)
        toolchains = list(job.toolchains)
        for toolchain, bundle in order.bundles.items():
            self._fetch_files(number, bundle)
            toolchains[toolchains.index(toolchain)] = with_bundle(toolchain, bundle)
        job = replace(job, toolchains=toolchains)
        if order.has_service:
            job = replace(job, service=_RemoteService(self.mailbox, number))
        runner = self._take_runner(number, order.settings)
        is_sound = False
        try:
            outcome = runner.ask(job) if order.is_for_compiler else runner.run(job)
            is_sound = True
        finally:
            if order.has_service or not is_sound:  # each agent gets a new sandbox
                runner.close()
            with self._lock:
                del self._busy[number]
                if is_sound and number not in self._abandoned:
                    self._idle[order.settings].append(runner)
        _needs_met.update(order.needs)
        return outcome

    def _take_runner(self, number: int, settings: SandboxSettings) -> Runner:
        first_runner = self._first_runner(settings)
        with self._lock:
            if self._is_closed or number in self._abandoned:
                raise Fault("the job was abandoned")
            idle = self._idle[settings]
            runner = idle.pop() if idle else first_runner.another()
            self._busy[number] = runner
            return runner

    def _fetch_files(self, number: int, snapshot: Snapshot) -> None:
        """Get those of the files that are not in this machine's cache."""
        if snapshot in self._fetched:
            return
        with _fetching:
            fetch_with(functools.partial(self.mailbox.ask, number, "objects"))
            try:
                Objects().require(entry.content for entry in snapshot.entries.values())
            finally:
                fetch_with(None)
        self._fetched.add(snapshot)
