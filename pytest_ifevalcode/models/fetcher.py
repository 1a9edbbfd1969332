"""Gets one paid reply: from the cache, or by calling with retries and then caching it."""

from __future__ import annotations

import random
import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from dataclasses import replace
from typing import Protocol, runtime_checkable

from ..config.settings import Settings
from ..core.errors import FatalFault, Fault
from ..core.replies import Model, Reply, Request, Usage
from .budget import Budget
from .cache import ReplyCache
from .failures import Adjusted, RateLimited, Rejected, Transient, Unanswered, Unreachable, Unusable
from .throttle import Throttle

FIRST_DELAY = 0.5
MAX_FAILURES_IN_A_ROW = 8
_LONGEST_DELAY = 60
# A provider's own timeout comes first, since it can hang up and say what it was waiting for.
_GRACE_SECONDS = 1
_ATTEMPTS_TO_FIRST_CONNECT = 3


class Preparable(Protocol):
    """What `Caller` needs of whatever makes its calls."""

    def prepare(self) -> None:
        """Do what is slow and costs nothing, once. Other callers wait for it."""

    def overdue(self, message: str) -> Fault:
        """The fault of a call that was given up on."""


class Provider(Model, Preparable, Protocol):
    """A model whose replies `Fetcher` buys."""


@runtime_checkable
class PaidSource(Protocol):
    """What the broker needs of a source whose replies are bought, and so cached."""

    connections: int
    """How many replies may be on their way at once."""
    budget: Budget

    @property
    def usage(self) -> Usage: ...

    def key(self, request: Request) -> Hashable:
        """Requests that agree in this share one reply."""

    def cached(self, request: Request) -> Reply | None:
        """None if it has to be fetched."""

    def warm_up(self) -> None: ...

    def fetch(self, request: Request) -> Reply | Fault:
        """Never raises, since a thread that died would leave its callers waiting."""

    def stop(self, fault: Fault) -> None:
        """Start no more calls: each reply that would need one gets `fault`."""

    def finish(self, grace: float) -> None:
        """After `stop`, give what is under way some seconds to end."""


class Caller:
    """Makes calls with retries, within the run's limits on connections and spending."""

    def __init__(self, settings: Settings, provider: Preparable) -> None:
        self.connections = settings.calls.max_connections
        self._settings = settings
        self._provider = provider
        self.budget = Budget(settings)
        self._throttle = Throttle(self.connections, self.budget)
        self._lock = threading.Lock()
        self._failures_in_a_row = 0
        self._warming = self._ever_answered = False

    @property
    def usage(self) -> Usage:
        return self.budget.usage

    @property
    def fault(self) -> Fault | None:
        """Why no further call may start."""
        return self._throttle.fault or self.budget.fault()

    def stop(self, fault: Fault) -> None:
        self._throttle.stop(fault)

    def finish(self, grace: float) -> None:
        self._throttle.wait_until_idle(grace)

    def warm_up(self) -> None:
        if not self._warming:
            self._warming = True
            threading.Thread(target=self._provider.prepare, daemon=True).start()

    def call(self, complete: Callable[[], Reply]) -> Reply | Fault:
        """`complete` makes one attempt."""
        return self._outcome(lambda: self._call(complete))

    def _outcome(self, attempt: Callable[[], Reply]) -> Reply | Fault:
        """Never raises, since a thread that died would leave its callers waiting."""
        try:
            if not self._throttle.fault:
                self._provider.prepare()
            return self._retrying(attempt)
        except Rejected as fault:
            return self.count_failure(fault)
        except Fault as fault:
            return fault
        except Exception as error:
            self.stop(fatal := FatalFault(f"an internal error stopped the model calls: {error!r}"))
            return fatal

    def _retrying(self, attempt: Callable[[], Reply]) -> Reply:
        attempts, not_before = 0, 0.0
        while True:
            # All that a result sets off happens in the slot, so no other call starts before it.
            with self._throttle.slot(not_before) as started:
                try:
                    return attempt()
                except Adjusted:
                    continue
                except Transient as failure:
                    attempts += 1
                    delay = _delay(failure, attempts)
                    not_before = time.monotonic() + delay
                    if isinstance(failure, RateLimited):
                        self._throttle.back_off(started, delay)
                    self._give_up_if_spent(failure, attempts)
                except FatalFault as fault:
                    self.stop(fault)
                    raise

    def _call(self, complete: Callable[[], Reply]) -> Reply:
        started = time.monotonic()
        try:
            reply = self._bounded(complete)
        except Fault as fault:
            if not isinstance(fault, Unanswered | Adjusted):
                self._ever_answered = True
            if isinstance(fault, Unusable) and fault.paid_for:
                self.budget.charge(fault.paid_for)
            raise
        if reply.seconds is None:
            reply = replace(reply, seconds=round(time.monotonic() - started, 3))
        with self._lock:
            self._ever_answered, self._failures_in_a_row = True, 0
        reply = self.budget.charge(reply)
        self._throttle.recover()
        return reply

    def _bounded(self, complete: Callable[[], Reply]) -> Reply:
        """A call cannot be cancelled, so it gets a thread that can be left behind."""
        outcome: Future[Reply] = Future()

        def call() -> None:
            try:
                outcome.set_result(complete())
            except BaseException as error:
                outcome.set_exception(error)

        threading.Thread(target=call, name="ifevalcode-call", daemon=True).start()
        seconds = self._settings.calls.request_timeout
        if not wait([outcome], seconds + _GRACE_SECONDS).done:
            raise self._provider.overdue(
                f"the call timed out after --ifevalcode-request-timeout={seconds:g} seconds"
            )
        return outcome.result()

    def _give_up_if_spent(self, failure: Transient, attempts: int) -> None:
        allowed = self._settings.calls.max_attempts
        if isinstance(failure, Unreachable) and not self._ever_answered:  # likely a wrong address
            allowed = min(allowed, _ATTEMPTS_TO_FIRST_CONNECT)
        if attempts < allowed:
            return
        tries = f"{attempts} attempt{'s' * (attempts > 1)}"
        if not self._ever_answered:
            self.stop(fatal := FatalFault(f"the endpoint never answered in {tries}: {failure}"))
            raise fatal
        raise Rejected(f"no reply after {tries}: {failure}")

    def count_failure(self, fault: Fault) -> Fault:
        """Gives the fault of one request that failed for good. Many in a row stop the calls."""
        with self._lock:
            self._failures_in_a_row += 1
            if self._failures_in_a_row < MAX_FAILURES_IN_A_ROW:
                return Fault(str(fault))
        fatal = FatalFault(f"{MAX_FAILURES_IN_A_ROW} requests in a row failed; the last: {fault}")
        self.stop(fatal)
        return fatal


class Fetcher(Caller):
    def __init__(self, settings: Settings, provider: Provider, cache: ReplyCache) -> None:
        super().__init__(settings, provider)
        self._model = provider
        self._cache = cache

    def key(self, request: Request) -> str:
        return self._cache.key(request)

    def cached(self, request: Request) -> Reply | None:
        reply = None if self._settings.cache.refresh else self._cache.get(request)
        if reply is None:
            require_online(self._settings, request)
        return reply and self.budget.priced(reply)

    def fetch(self, request: Request) -> Reply | Fault:
        def attempt() -> Reply:
            self._cache.require_room(request)
            reply = self._call(lambda: self._model.complete(request))
            self._cache.put(request, reply)
            return reply

        return self._outcome(attempt)


def require_online(settings: Settings, request: Request) -> None:
    if settings.cache.offline:
        raise Fault(
            f"sample {request.case.id} has no cached reply for turn {request.turn} of epoch "
            f"{request.epoch}, and --ifevalcode-offline forbids calls"
        )


def _delay(failure: Transient, attempts: int) -> float:
    if failure.retry_after is not None:
        return failure.retry_after + random.uniform(0, FIRST_DELAY / 2)
    # Rates are mostly counted by the minute, which the default attempts then outlast.
    first = FIRST_DELAY * (4 if isinstance(failure, RateLimited) else 1)
    return min(_LONGEST_DELAY, first * 2.0 ** min(attempts - 1, 20)) * random.uniform(1, 1.5)
