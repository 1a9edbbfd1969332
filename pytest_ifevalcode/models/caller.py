"""Makes model calls with retries, within the run's limits on connections and spending."""

import random
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import replace

from ..config.settings import CallSettings, ModelSettings
from ..core.errors import FatalFault, Fault
from ..core.replies import Reply, Request
from ..core.text import plural
from .budget import Budget
from .failures import Adjusted, RateLimited, Rejected, Transient, Unanswered, Unreachable, Unusable
from .throttle import Throttle

FIRST_DELAY = 0.5
MAX_FAILURES_IN_A_ROW = 8
_LONGEST_DELAY = 60
# A provider's own timeout comes first, since it can hang up and say what it was waiting for.
_GRACE_SECONDS = 1
_ATTEMPTS_TO_FIRST_CONNECT = 3


class Caller:
    """One model's calls, from all threads. `ModelSource` and `ModelConnection` build on it."""

    def __init__(
        self, model: ModelSettings, limits: CallSettings, timed_out: type[Fault] = Unanswered
    ) -> None:
        """`timed_out` is the fault for a call that takes too long. Its class decides on a retry."""
        self.limits = limits
        self.budget = Budget(model, limits)
        self.throttle = Throttle(limits.max_connections, self.budget)
        self._timed_out = timed_out
        self._lock = threading.Lock()
        self._failures_in_a_row = 0
        self._ever_answered = False

    @property
    def fault(self) -> Fault | None:
        """Why no further call may start."""
        return self.throttle.fault or self.budget.fault()

    def stop(self, fault: Fault) -> None:
        self.throttle.stop(fault)

    def call(self, attempt: Callable[[], Reply]) -> Reply:
        """Repeat `attempt` until it gives a reply, and charge for that. Raises only `Fault`."""
        try:
            return self._retry(attempt)
        except Rejected as fault:
            raise self.count_failure(fault) from None
        except Fault:
            raise
        except Exception as error:
            raise self._abort(f"an internal error stopped the model calls: {error!r}") from None

    def count_failure(self, fault: Fault) -> Fault:
        """Return the fault for a request that failed for good. Many in a row stop the calls."""
        with self._lock:
            self._failures_in_a_row += 1
            if self._failures_in_a_row < MAX_FAILURES_IN_A_ROW:
                return Fault(str(fault))
        return self._abort(f"{MAX_FAILURES_IN_A_ROW} requests in a row failed; the last: {fault}")

    def _abort(self, message: str) -> FatalFault:
        fault = FatalFault(message)
        self.stop(fault)
        return fault

    def _retry(self, attempt: Callable[[], Reply]) -> Reply:
        attempts = 0
        not_before = 0.0
        while True:
            # A charge, a back-off or a stop happens in the slot, so the next call heeds it.
            with self.throttle.slot(not_before) as started:
                try:
                    return self._try_once(attempt)
                except Adjusted:
                    continue
                except Transient as failure:
                    attempts += 1
                    delay = _delay(failure, attempts)
                    not_before = time.monotonic() + delay
                    if isinstance(failure, RateLimited):
                        self.throttle.back_off(started, delay)
                    self._give_up_after_last_attempt(failure, attempts)
                except FatalFault as fault:
                    self.stop(fault)
                    raise

    def _try_once(self, attempt: Callable[[], Reply]) -> Reply:
        started = time.monotonic()
        try:
            reply = self._within_timeout(attempt)
        except Fault as fault:
            if not isinstance(fault, Unanswered | Adjusted):
                self._ever_answered = True
            if isinstance(fault, Unusable) and fault.paid_for:
                self.budget.charge(fault.paid_for)
            raise
        if reply.seconds is None:
            reply = replace(reply, seconds=round(time.monotonic() - started, 3))
        with self._lock:
            self._ever_answered = True
            self._failures_in_a_row = 0
        reply = self.budget.charge(reply)
        self.throttle.recover()
        return reply

    def _within_timeout(self, attempt: Callable[[], Reply]) -> Reply:
        """Make the call on a thread that can be left behind, as a call cannot be cancelled."""
        outcome: Future[Reply] = Future()

        def call() -> None:
            try:
                outcome.set_result(attempt())
            except BaseException as error:
                outcome.set_exception(error)

        threading.Thread(target=call, name="ifevalcode-call", daemon=True).start()
        seconds = self.limits.request_timeout
        if not wait([outcome], seconds + _GRACE_SECONDS).done:
            raise self._timed_out(
                f"the call timed out after --ifevalcode-request-timeout={seconds:g} seconds"
            )
        return outcome.result()

    def _give_up_after_last_attempt(self, failure: Transient, attempts: int) -> None:
        allowed = self.limits.max_attempts
        if isinstance(failure, Unreachable) and not self._ever_answered:  # likely a wrong address
            allowed = min(allowed, _ATTEMPTS_TO_FIRST_CONNECT)
        if attempts < allowed:
            return
        tries = plural(attempts, "attempt")
        if not self._ever_answered:
            raise self._abort(f"the endpoint never answered in {tries}: {failure}")
        raise Rejected(f"no reply after {tries}: {failure}")


class Provider(ABC):
    """Makes single attempts for `ModelSource`: our `Client`, or a team's own model."""

    timed_out: type[Fault] = Unanswered
    _is_warming = False

    @abstractmethod
    def complete(self, request: Request) -> Reply: ...

    def prepare(self) -> None:
        """Do what is slow and costs nothing, once, so that it is no part of a call's time."""
        return

    def warm_up(self) -> None:
        if not self._is_warming:
            self._is_warming = True
            threading.Thread(target=self.prepare, daemon=True).start()


class ModelSource(Caller):
    """The fetcher's source of a chat model's replies."""

    def __init__(self, provider: Provider, model: ModelSettings, limits: CallSettings) -> None:
        super().__init__(model, limits, provider.timed_out)
        self.connections = limits.max_connections
        self._provider = provider

    def warm_up(self) -> None:
        self._provider.warm_up()

    def buy(self, request: Request) -> Reply:
        self._provider.prepare()
        return self.call(lambda: self._provider.complete(request))

    def close(self) -> None:
        """Do nothing: a call in flight needs no other, so it may still finish."""


def _delay(failure: Transient, attempts: int) -> float:
    if failure.retry_after is not None:
        return failure.retry_after + random.uniform(0, FIRST_DELAY / 2)
    delay = FIRST_DELAY * 2.0 ** min(attempts - 1, 20)  # a higher power could overflow
    if isinstance(failure, RateLimited):
        delay *= 4  # rates are mostly counted by the minute, which the default attempts outlast
    return min(_LONGEST_DELAY, delay) * random.uniform(1, 1.5)
