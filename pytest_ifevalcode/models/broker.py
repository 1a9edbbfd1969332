"""Runs every conversation ahead of the items that judge it, and hands out the replies."""

from __future__ import annotations

import copy
import heapq
import itertools
import threading
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..core.checks import Case
from ..core.errors import FatalFault, Fault
from ..core.replies import Exchange, Message, Model, Reply, Request, Usage
from ..core.threads import longest_wait
from ..guidance import with_guidance_noted
from .fetcher import Fetcher
from .prompts import Prompter

_URGENT = -1


class ProbesNeeded(Exception):
    """Paid calls are due: run the probes, call `clear_for_calls` or `stop`, and ask again."""


@dataclass(frozen=True)
class Preview:
    """How much of a conversation is in the cache."""

    cached: Sequence[Exchange] = ()
    key: str | None = None
    """The cache key of the first turn that must be bought, if any must."""
    messages: Sequence[Message] = ()
    """That turn's prompt."""


@dataclass
class _Conversation:
    case: Case
    epoch: int
    rank: int
    """The conversation with the lowest rank is fetched first."""
    last_turn: int = 0
    """The last turn that an item needs."""
    exchanges: list[Exchange] = field(default_factory=list)
    fault: Fault | None = None
    """Why the next turn has no reply."""
    awaited: _Call | None = None
    """The call that will bring the next turn's reply."""
    advanced: threading.Condition | None = None
    """Each conversation has its own, so that one reply does not wake hundreds of threads."""

    @property
    def settled(self) -> int:
        """How many turns have a reply or a fault."""
        return self.last_turn if self.fault else len(self.exchanges)

    def wake_waiters(self) -> None:
        if self.advanced:
            self.advanced.notify_all()


@dataclass
class _Call:
    """One distinct request, which several conversations may share."""

    request: Request
    result: Reply | Fault | None = None
    started: bool = False
    waiting: list[_Conversation] = field(default_factory=list)


class Broker:
    """Gives the engine each item's replies. It lives in the controller, and is thread-safe."""

    def __init__(
        self,
        prompter: Prompter,
        source: Fetcher | Model,
        description: dict[str, Any],
        warnings: Sequence[str] = (),
    ) -> None:
        """A source that is not a `Fetcher` has its replies at hand, and is asked directly."""
        self.description = description
        self.warnings = warnings
        """What the user should know of the model before it is called."""
        self._prompter = prompter
        self._source = source
        self._fetcher = source if isinstance(source, Fetcher) else None
        self.budget = self._fetcher.source.budget if self._fetcher else None
        self._lock = threading.RLock()
        self._queued = threading.Condition(self._lock)
        self._conversations: dict[tuple[str, str, int], _Conversation] = {}
        self._calls: dict[Hashable, _Call] = {}
        self._queue: list[tuple[int, int, _Call]] = []
        self._arrivals = itertools.count()
        self._threads = 0
        self._replies = 0
        self._cached = 0
        self._turns_settled = 0
        self._turns_needed = 0
        self._dropped: set[str] = set()
        self._withheld: dict[str, Fault] = {}
        self._cleared = False
        self._closed = False

    def share(self, partner: Broker) -> None:
        """Have the brokers of a run's two sides keep to its limits, and withhold alike."""
        if self._fetcher and partner._fetcher:
            self._fetcher.share(partner._fetcher)
            partner._withheld = self._withheld

    def plan(self, needs: Iterable[tuple[Case, int, int]]) -> None:
        """Take (case, epoch, last turn needed), in the order in which the items will run."""
        for case, epoch, turn in needs:
            with self._lock:
                self._need(case, epoch, turn)

    @property
    def runs_agents(self) -> bool:
        return self._prompter.for_agent

    def first_key(self, case: Case) -> str | None:
        """The cache key of a case's first request. None if its reply would not be bought."""
        if not self._fetcher:
            return None
        try:
            return self._fetcher.key(self._prompter.request(case, 1, []))
        except Fault:  # the item meets it again when it runs
            return None

    def preview(self, case: Case, epoch: int, turns: int) -> Preview:
        """Look a conversation up in the cache for an estimate, without calling the model."""
        cached: list[Exchange] = []
        while self._fetcher and len(cached) < turns and case.id not in self._withheld:
            try:
                request = self._prompter.request(case, epoch, cached)
                key = self._fetcher.key(request)
                reply = self._fetcher.cached_reply(request)
            except Fault:  # it would be an error, which costs nothing
                break
            if reply is None:
                return Preview(cached, key, request.messages)
            cached.append(Exchange(request.turn, request.messages, reply.with_transcript_on_disk()))
        return Preview(cached)

    def exchanges(self, case: Case, epoch: int, turn: int) -> list[Exchange]:
        """Wait for turns 1 to `turn`. Raises `Fault`, `FatalFault` or `ProbesNeeded`."""
        with self._lock:
            conversation = self._need(case, epoch, turn)
            if self._queue and not self._cleared and not self._closed:
                raise ProbesNeeded
            if conversation.awaited and conversation.settled < turn:
                conversation.rank = _URGENT
                self._enqueue(conversation.awaited, _URGENT)
            while conversation.settled < turn and not self._closed:
                conversation.advanced = conversation.advanced or threading.Condition(self._lock)
                conversation.advanced.wait(longest_wait())
            if len(conversation.exchanges) >= turn:
                return conversation.exchanges[:turn]
            # A copy, since a shared exception would gather the tracebacks of all its callers.
            raise copy.copy(conversation.fault or _run_ended_fault())

    def withhold(self, case: Case, fault: Fault) -> None:
        """Buy nothing for this sample: each reply that is not in the cache raises `fault`."""
        self._withheld[case.id] = fault

    def clear_for_calls(self) -> None:
        """Let paid calls start. The engine calls this once the probes have passed."""
        with self._lock:
            self._cleared = True
            self._start_threads()

    def stop(self, fault: Fault) -> None:
        """Start no more calls: each reply that would need one raises `fault`."""
        if self._fetcher:
            self._fetcher.source.stop(fault)
        self.clear_for_calls()  # the threads now only hand out the fault

    def close(self, grace: float = 2) -> None:
        """Start no more calls, and give those in flight some seconds to reach the cache."""
        with self._lock:
            self._closed = True
            self._queued.notify_all()
            for conversation in self._conversations.values():
                conversation.wake_waiters()
        if self._fetcher:
            self._fetcher.close(_run_ended_fault(), grace)

    @property
    def usage(self) -> Usage:
        with self._lock:
            spent = self.budget.usage if self.budget else Usage()
            dropped = sorted(self._dropped)
            return replace(
                spent, replies=self._replies, cached=self._cached, dropped_parameters=dropped
            )

    @property
    def progress(self) -> tuple[int, int]:
        """The turns that have a reply or a fault, and all the turns that are needed."""
        with self._lock:
            return self._turns_settled, self._turns_needed

    def _need(self, case: Case, epoch: int, turn: int) -> _Conversation:
        """Note that an item needs the conversation up to this turn, and start on it."""
        fresh = _Conversation(case, epoch, rank=len(self._conversations))
        conversation = self._conversations.setdefault((case.id, case.variant, epoch), fresh)
        if turn > conversation.last_turn:
            added_turns = turn - conversation.last_turn
            conversation.last_turn = turn
            self._turns_needed += added_turns
            if conversation.fault:
                self._turns_settled += added_turns
            elif not conversation.awaited:
                self._advance(conversation)
        return conversation

    def _advance(self, conversation: _Conversation) -> None:
        """Take the conversation as far as it goes without waiting."""
        settled_before = conversation.settled
        exchanges = conversation.exchanges
        conversation.awaited = None
        while conversation.settled < conversation.last_turn:
            try:
                request = self._prompter.request(conversation.case, conversation.epoch, exchanges)
                call = self._call_for(request)
            except Fault as fault:
                conversation.fault = fault
                break
            if call.result is None:
                conversation.awaited = call
                call.waiting.append(conversation)
                self._enqueue(call, conversation.rank)
                break
            if isinstance(call.result, Fault):
                conversation.fault = call.result
            else:
                exchanges.append(Exchange(request.turn, request.messages, call.result))
        self._turns_settled += conversation.settled - settled_before
        conversation.wake_waiters()

    def _call_for(self, request: Request) -> _Call:
        key: Hashable = (request.case.id, request.case.variant, request.epoch, request.turn)
        if self._fetcher:
            key = self._fetcher.key(request)
        if key in self._calls:
            return self._calls[key]
        call = _Call(request)
        self._calls[key] = call
        try:
            reply = self._reply_at_hand(request)
        except Fault as fault:
            self._settle(call, fault)
        else:
            if reply:
                self._settle(call, reply)
        return call

    def _reply_at_hand(self, request: Request) -> Reply | None:
        """Return the reply if it costs nothing: a cached, replayed or reference one."""
        if not isinstance(self._source, Fetcher):
            return self._source.complete(request)
        reply = self._source.cached_reply(request)
        if reply:
            self._cached += 1
        return reply

    def _settle(self, call: _Call, result: Reply | Fault) -> None:
        if self._fetcher and isinstance(result, Reply):
            try:
                result = with_guidance_noted(result, call.request)
            except Fault as fault:  # one of its files has gone from the disk
                result = fault
        if isinstance(result, Reply):
            result = result.with_transcript_on_disk()
            self._replies += 1
            self._dropped.update(result.dropped_parameters)
        call.result = result

    def _enqueue(self, call: _Call, rank: int) -> None:
        """Queue a call. It may be queued again with a better rank, and is still made once."""
        if not call.started:
            heapq.heappush(self._queue, (rank, next(self._arrivals), call))
            self._queued.notify()
            self._start_threads()

    def _start_threads(self) -> None:
        if not self._fetcher or not self._queue or self._closed:
            return
        self._fetcher.source.warm_up()
        needed = min(self._fetcher.source.connections, self._threads + len(self._queue))
        while self._cleared and self._threads < needed:
            self._threads += 1
            # Daemons, since a call cannot be cancelled and must not hold up the exit.
            threading.Thread(
                target=self._work, args=(self._fetcher,), name="ifevalcode-model", daemon=True
            ).start()

    def _work(self, fetcher: Fetcher) -> None:
        while True:
            call = self._next_call()
            if call is None:
                return
            result = self._withheld.get(call.request.case.id) or fetcher.fetch(call.request)
            with self._lock:
                self._settle(call, result)
                for conversation in call.waiting:
                    self._advance(conversation)

    def _next_call(self) -> _Call | None:
        with self._lock:
            while True:
                self._queued.wait_for(lambda: self._queue or self._closed)
                if self._closed:
                    return None
                _rank, _arrival, call = heapq.heappop(self._queue)
                if not call.started:
                    call.started = True
                    return call


def _run_ended_fault() -> FatalFault:
    return FatalFault("the run ended before this reply was fetched")
