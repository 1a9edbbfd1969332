"""The controller's end of its line to one worker. It is used on the connection's event loop."""

import asyncio
import contextlib
import itertools
import pickle
import threading
import uuid
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from distributed import Client, KilledWorker
from distributed.client import FutureCancelledError

from ...config.settings import SandboxSettings
from ...core.errors import FatalFault, Fault
from ...core.jobs import Outcome
from ...core.judge import source_hash
from ...core.objects import Objects
from ...core.service import Response, Service
from ..toolchains import Notify
from . import SECONDS_OF_SILENCE, JobLost, worker
from .messages import Abandon, CallResult, Ended, NoSandbox, Notice, Order, Question, Ready, pack
from .slots import Host

_SECONDS_TO_END_JOBS = 15


class Refusal(Exception):
    """The worker must be given no job."""


class Ticket:
    """One job in the controller. Its worker calls the methods, from several threads."""

    def __init__(self, order: Order, service: Service | None) -> None:
        self.needs = order.needs
        self.is_agent = order.has_service
        self.has_called_service = False
        self._order = order
        self._service = service

    def order(self) -> Order:
        return self._order

    def objects(self, names: Sequence[str]) -> list[bytes]:
        return Objects().batch(names)

    def answer(self, *request: Any) -> Response | None:
        assert self._service
        return self._service.answer(*request)


class Member:
    """A worker, from the time that we see it on the scheduler's list until it has gone."""

    def __init__(
        self, client: Client, address: str, identity: Mapping[str, Any], notify: Notify
    ) -> None:
        self.host = Host(address, identity["nthreads"])
        self.name = address if identity["name"] == address else f"{identity['name']} ({address})"
        self.ready: Ready | None = None
        self._client = client
        self._notify = notify
        self._session = uuid.uuid4().hex
        self._loop = asyncio.get_running_loop()
        self._numbers = itertools.count()
        self._jobs: dict[int, tuple[Ticket, asyncio.Future[Outcome]]] = {}
        self._outgoing: asyncio.Queue[bytes] = asyncio.Queue()
        self._has_gone = False

    async def attend(self, settings: SandboxSettings, on_ready: Callable[[], None]) -> None:
        """Serve the worker. This ends with a `Refusal`, or with whatever broke the line."""
        await self._require_our_version()
        await self._call(worker.open_session, self._session, settings)
        loops = [asyncio.create_task(self._send()), asyncio.create_task(self._receive(on_ready))]
        try:
            await asyncio.gather(*loops)
        finally:
            for loop in loops:
                loop.cancel()

    def give_up(self) -> int:
        """Take the worker for lost, and return how many jobs it had."""
        self._has_gone = True
        for number in self._jobs:
            self._end(number, self._loss())
        return len(self._jobs)

    async def close(self) -> None:
        """Have the worker end our jobs. One that cannot be reached ends them by itself."""
        with contextlib.suppress(Exception):
            closing = self._call(worker.close_session, self._session)
            await asyncio.wait_for(closing, _SECONDS_TO_END_JOBS)

    async def run(self, ticket: Ticket) -> Outcome:
        """Run a job on this worker. Cancelling the call ends the job."""
        if self._has_gone:
            raise self._loss()
        number = next(self._numbers)
        ended: asyncio.Future[Outcome] = self._loop.create_future()
        self._jobs[number] = ticket, ended
        submitted = asyncio.create_task(self._submit(number))
        try:
            return await ended
        except asyncio.CancelledError:
            self._outgoing.put_nowait(pack(Abandon(number)))
            raise
        finally:
            submitted.cancel()
            del self._jobs[number]

    async def _submit(self, number: int) -> None:
        """Have Dask start the job. Its outcome comes by mail, so the task only tells of trouble."""
        key = worker.key_of(self._session, number)
        try:
            await self._client.submit(
                worker.run_job, self._session, number, key=key, workers=[self.host.address]
            )
        except (KilledWorker, FutureCancelledError, OSError):
            self._end(number, self._loss())
        except Exception as error:
            advice = "see that the scheduler has the same pytest-ifevalcode"
            self._end(number, FatalFault(f"Dask cannot start our jobs; {advice}: {error!r}"))

    def _loss(self) -> JobLost:
        return JobLost(f"the worker {self.name} has gone")

    def _end(self, number: int, result: Outcome | Fault) -> None:
        _, ended = self._jobs.get(number, (None, None))
        if ended is None or ended.done():
            return
        if isinstance(result, Fault):
            ended.set_exception(result)
        else:
            ended.set_result(result)

    async def _call(self, function: Callable[..., Any], *arguments: object) -> Any:
        address = self.host.address
        async with asyncio.timeout(SECONDS_OF_SILENCE):
            results = await self._client.run(function, *arguments, workers=[address])
        return results[address]

    async def _require_our_version(self) -> None:
        advice = "Install the controller's version there, and start the worker again."
        try:
            version = await self._call(worker.version)
        except OSError:
            raise
        except Exception as error:
            raise Refusal(f"it cannot load our pytest-ifevalcode: {error}. {advice}") from None
        if version != source_hash():
            raise Refusal(f"it has another version of pytest-ifevalcode. {advice}")

    async def _send(self) -> None:
        while True:
            mail = [await self._outgoing.get()]
            while not self._outgoing.empty():
                mail.append(self._outgoing.get_nowait())
            await self._call(worker.deliver_mail, self._session, mail)

    async def _receive(self, on_ready: Callable[[], None]) -> None:
        while True:
            for content in await self._call(worker.collect_mail, self._session):
                message = pickle.loads(content)
                match message:
                    case Ready():
                        self.ready = message
                        self.host.has |= message.has
                        on_ready()
                    case NoSandbox():
                        raise Refusal(message.cause)
                    case Notice():
                        self._notify(f"worker {self.name}: {message.text}")
                    case Question():
                        await self._take_question(message)
                    case Ended():
                        self._end(message.job, message.result)

    async def _take_question(self, question: Question) -> None:
        ticket, ended = self._jobs.get(question.job, (None, None))
        if ticket is None or ended is None or ended.done():
            self._outgoing.put_nowait(pack(CallResult(question.number, Fault("the job has ended"))))
            return
        if question.method == "order":
            self._answer(ticket, question)
            return
        if question.method == "answer":
            ticket.has_called_service = True
        # Hundreds of threads that all want the interpreter would starve this loop. The more of
        # them there are, the longer a start takes, so a pause as long holds back a burst.
        started = self._loop.time()
        threading.Thread(target=self._answer, args=(ticket, question), daemon=True).start()
        await asyncio.sleep(self._loop.time() - started)

    def _answer(self, ticket: Ticket, question: Question) -> None:
        try:
            result = getattr(ticket, question.method)(*question.arguments)
            answer = pack(CallResult(question.number, result))
        except Exception as error:
            cause = str(error) if isinstance(error, Fault) else repr(error)
            answer = pack(CallResult(question.number, Fault(cause)))
        self._loop.call_soon_threadsafe(self._outgoing.put_nowait, answer)
