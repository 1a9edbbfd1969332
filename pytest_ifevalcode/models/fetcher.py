"""The one way to a reply that costs money: look in the cache, and else buy it and cache it.

A model's reply, an agent's turn and a grader's answer all come this way.
"""

import contextlib
import threading
from collections.abc import Callable, Iterator
from typing import Protocol

from ..config.settings import CacheSettings
from ..core.errors import FatalFault, Fault
from ..core.replies import Reply, Request
from ..data.storage import Store
from .budget import Budget


class ReplySource(Protocol):
    """Where replies are bought: a model, or an agent that calls one."""

    connections: int
    """How many replies may be on their way at once."""
    budget: Budget

    @property
    def fault(self) -> Fault | None:
        """Why nothing more can be bought."""

    def warm_up(self) -> None:
        """Start, in the background, whatever is slow and costs nothing."""

    def buy(self, request: Request) -> Reply:
        """Wait for a new reply. Raises `Fault` if there is none."""

    def stop(self, fault: Fault) -> None:
        """Start no more calls: each reply that would need one raises `fault`."""

    def close(self) -> None:
        """After `stop`, end the work that cannot finish without another call."""


class CacheFormat(Protocol):
    """How one kind of reply is kept in the cache."""

    section: str
    """The name of its folder in the cache."""

    def key(self, request: Request) -> str:
        """Requests with the same key share one reply."""

    def save(self, store: Store, request: Request, reply: Reply) -> None:
        """Keep a reply that was just bought."""

    def load(self, store: Store, request: Request) -> Reply | None:
        """Return None for a reply that is absent, damaged or of no use to this run."""


class NotCached(Fault):
    """A reply would have to be bought, and the run is offline."""


class _SharedPurchases:
    """What the fetchers of a run's two sides share, as both may be asked for the same reply."""

    def __init__(self, connections: int) -> None:
        self.slots = threading.Semaphore(connections)
        self.locks: dict[str, threading.Lock] = {}
        self.bought: set[str] = set()


class Fetcher:
    """Gets a reply from the cache, or else buys it and stores it.

    The broker and the grader call `cached_reply` and then `fetch`, from any thread.
    """

    def __init__(
        self, source: ReplySource, cache_format: CacheFormat, settings: CacheSettings
    ) -> None:
        self.source = source
        self._format = cache_format
        self._settings = settings
        self._store = Store(settings.folder, cache_format.section)
        self._changed = threading.Condition()
        self._checking_room = threading.Lock()
        self._under_way = 0
        self._purchases: _SharedPurchases | None = None

    def share(self, partner: "Fetcher") -> None:
        """Make two fetchers share a budget and their connections, and buy nothing twice."""
        self.source.budget.share(partner.source.budget)
        self._purchases = _SharedPurchases(self.source.connections)
        partner._purchases = self._purchases  # noqa: SLF001

    def key(self, request: Request) -> str:
        return self._format.key(request)

    def cached_reply(
        self, request: Request, is_usable: Callable[[Reply], bool] = lambda reply: True
    ) -> Reply | None:
        """Return the cached reply at today's price, or None if it has to be fetched."""
        if not self._settings.refresh:
            reply = self._format.load(self._store, request)
            if reply and is_usable(reply):
                return self.source.budget.apply_price(reply)
        if self._settings.offline:
            raise NotCached(
                f"sample {request.case.id} has no cached reply for turn {request.turn} of epoch "
                f"{request.epoch}, and --ifevalcode-offline forbids calls"
            )
        return None

    def fetch(
        self, request: Request, buy: Callable[[Request], Reply] | None = None
    ) -> Reply | Fault:
        """Buy a reply and cache it. The grader gives its own `buy`, which may ask several times.

        This never raises, since a thread that died would leave its callers waiting.
        """
        with self._changed:
            self._under_way += 1
        try:
            return self._buy_once(request, buy or self.source.buy)
        except Fault as fault:
            return fault
        except Exception as error:
            fatal = FatalFault(f"an internal error stopped the model calls: {error!r}")
            self.source.stop(fatal)
            return fatal
        finally:
            with self._changed:
                self._under_way -= 1
                self._changed.notify_all()

    def close(self, fault: Fault, grace: float) -> None:
        """Buy nothing more, and give the replies on their way some seconds to reach the cache."""
        self.source.stop(fault)
        self.source.close()
        with self._changed:
            self._changed.wait_for(lambda: not self._under_way, grace)

    def _buy_once(self, request: Request, buy: Callable[[Request], Reply]) -> Reply:
        purchases = self._purchases
        if purchases is None:
            return self._buy_into_cache(request, buy)
        key = self.key(request)
        with purchases.locks.setdefault(key, threading.Lock()):
            if key in purchases.bought:
                reply = self._format.load(self._store, request)
                if reply:
                    return self.source.budget.apply_price(reply)
            with purchases.slots:
                reply = self._buy_into_cache(request, buy)
            purchases.bought.add(key)
            return reply

    def _buy_into_cache(self, request: Request, buy: Callable[[Request], Reply]) -> Reply:
        fault = self.source.fault
        if fault:
            raise fault.with_traceback(None)
        # No reply is paid for that could not be kept. Threads check that one at a time, so that
        # none overtakes another: a tight budget must go to the items that run first.
        with self._checking_room, self._stopping_on_fault():
            self._store.require_room(self.key(request))
        reply = buy(request)
        with self._stopping_on_fault():
            self._format.save(self._store, request, reply)
        return reply

    @contextlib.contextmanager
    def _stopping_on_fault(self) -> Iterator[None]:
        try:
            yield
        except Fault as fault:
            self.source.stop(fault)
            raise
