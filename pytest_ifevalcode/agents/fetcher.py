"""Gets one turn of an agent: from the cache, or by running the agent and then caching it."""

from __future__ import annotations

import threading
from collections.abc import Hashable
from dataclasses import replace

from ..config.settings import Settings
from ..core.errors import FatalFault, Fault
from ..core.replies import Reply, Request, Usage
from ..models.budget import Budget
from ..models.cache import ReplyCache
from ..models.fetcher import MAX_FAILURES_IN_A_ROW, require_online
from ..models.throttle import Throttle
from ..sandbox.toolchains import Notify
from .bridge import Line
from .cache import TurnCache
from .choice import Choice
from .facts import ModelFacts
from .limits import Limits
from .sandboxes import CannotInstall, Sandboxes
from .turn import NeverCalled, Turn

_SECONDS_TO_LEAVE = 10


class AgentFetcher:
    def __init__(
        self, settings: Settings, choice: Choice, line: Line, cache: ReplyCache, notify: Notify
    ) -> None:
        self.connections = settings.agent.max_agents
        self._settings, self._choice, self._line = settings, choice, line
        self.budget = line.budget
        self._cache = TurnCache(settings, cache, line.budget)
        self._sandboxes = Sandboxes(settings.sandbox, notify)
        # The line holds the run's limits, call by call. But an agent that they stop has been paid
        # for in vain, so no more agents start than are likely to finish.
        self._budget = Budget(settings)
        self._throttle = Throttle(self.connections, self._budget)
        self._false_starts = 0

    @property
    def usage(self) -> Usage:
        return self._line.usage

    def warm_up(self) -> None:
        self._line.warm_up()

    def key(self, request: Request) -> Hashable:
        try:
            return self._cache.key(self._choice.turn(request))
        except Fault as fault:  # which `cached` will raise
            return str(fault)

    def cached(self, request: Request) -> Reply | None:
        turn = self._choice.turn(request)
        if self._settings.cache.refresh or not (reply := self._cache.get(turn)):
            require_online(self._settings, request)
            return None
        return reply

    def fetch(self, request: Request) -> Reply | Fault:
        try:
            with self._throttle.slot():
                return self._attempt(self._choice.turn(request))
        except Fault as fault:
            return self._throttle.fault or fault

    def stop(self, fault: Fault) -> None:
        """Start no more agents. Those at work end at their next call, or soon in any case."""
        if not self._throttle.fault:
            self._line.stop(fault)
            self._throttle.stop(fault)
            threading.Thread(target=self._wind_down, daemon=True).start()

    def finish(self, grace: float) -> None:
        """An agent cannot go on without calls, so none is waited for."""
        self._sandboxes.close()
        self._throttle.wait_until_idle(grace)

    def _wind_down(self) -> None:
        """An agent whose last answer is on its way has been paid for, and may yet finish."""
        self._line.finish(self._settings.calls.request_timeout)
        self._throttle.wait_until_idle(_SECONDS_TO_LEAVE)
        self._sandboxes.close()

    def _attempt(self, turn: Turn) -> Reply:
        """Raises only `Fault`, and stops the run for one that would hit every sample."""
        try:
            if fault := self._line.fault:
                raise fault
            return self._run(turn)
        except CannotInstall as failure:
            # Other tasks may name an agent that is to be had.
            fault = (FatalFault if self._settings.agent.name else Fault)(str(failure))
        except NeverCalled as failure:
            self._false_starts += 1
            fault = Fault(str(failure))
            if self._false_starts >= MAX_FAILURES_IN_A_ROW:
                fault = FatalFault(f"{MAX_FAILURES_IN_A_ROW} agents in a row failed: {failure}")
        except Fault as failure:
            fault = failure
        except Exception as error:
            fault = FatalFault(f"an internal error stopped the agents: {error!r}")
        if isinstance(fault, FatalFault):
            self.stop(fault)
        raise fault

    def _run(self, turn: Turn) -> Reply:
        self._cache.require_room(turn)
        context_size = self._settings.model.context_size or self._line.context_size()
        model = ModelFacts(self._line.model, context_size)
        with self._sandboxes.open(turn) as sandbox:
            reply = turn.run(sandbox, self._line, model, Limits.of(self._settings))
        self._false_starts = 0
        self._cache.put(turn, reply)
        self._budget.charge(replace(reply, text="", truncated=False))
        return reply
