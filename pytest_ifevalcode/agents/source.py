"""Runs agents for the fetcher: several at once, each in a sandbox of its own."""

import contextlib
import threading
from collections.abc import Iterator
from dataclasses import replace

from ..config.settings import AgentSettings, SandboxSettings
from ..core.errors import FatalFault, Fault
from ..core.replies import Reply, Request
from ..models.budget import Budget
from ..models.caller import MAX_FAILURES_IN_A_ROW
from ..models.throttle import Throttle
from ..sandbox.cluster import MOST_ATTEMPTS, JobLost
from ..sandbox.runner import Runner
from ..sandbox.toolchains import Notify
from ..sandbox.tools import toolchains_of
from .bridge import ModelConnection
from .choice import AgentChooser
from .facts import ModelFacts
from .turn import Limits, NeverCalled, Turn

_SECONDS_TO_LEAVE = 10


class CannotInstall(Fault):
    """The agent, or something else that its sandbox must hold, could not be installed."""


def runner_for_agents(settings: SandboxSettings, notify: Notify) -> Runner:
    """Return a runner without the time limit for answers, as an agent has its own."""
    return Runner(replace(settings, timeout=None), notify)


class Sandboxes:
    """The sandboxes of running agents. `AgentSource` opens one for each turn."""

    def __init__(self, settings: SandboxSettings, notify: Notify) -> None:
        self._settings = settings
        self._notify = notify
        self._preparing = threading.Lock()
        self._prepared: dict[str, Runner] = {}
        """One for each agent, as a runner that has failed to install is of no more use."""
        self._open: set[Runner] = set()
        self._lock = threading.Lock()
        self._closed = False

    @contextlib.contextmanager
    def open(self, turn: Turn) -> Iterator[Runner]:
        with self._preparing:
            if turn.agent.label not in self._prepared:
                self._prepared[turn.agent.label] = runner_for_agents(self._settings, self._notify)
            prepared = self._prepared[turn.agent.label]
            try:
                prepared.prepare([*toolchains_of(turn.workspace), *turn.toolchains])
            except FatalFault as fault:
                raise CannotInstall(f"{turn.agent.label} cannot be run: {fault}") from None
            finally:
                prepared.close()
            runner = prepared.another()
        with self._lock:
            if self._closed:
                raise FatalFault("the run has ended")
            self._open.add(runner)
        try:
            yield runner
        finally:
            runner.close()
            with self._lock:
                self._open.remove(runner)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            running = list(self._open)
        for runner in running:
            runner.abandon()


class AgentSource:
    """The fetcher's `ReplySource` of agents' turns."""

    def __init__(
        self,
        settings: AgentSettings,
        chooser: AgentChooser,
        limits: Limits,
        connection: ModelConnection,
        sandboxes: Sandboxes,
        at_once: int,
    ) -> None:
        self.connections = at_once
        self.budget = connection.budget
        self._settings = settings
        self._chooser = chooser
        self._limits = limits
        self._connection = connection
        self._sandboxes = sandboxes
        # The connection keeps the run's limits call by call, but an agent that they stop was paid
        # for in vain. So this budget counts whole turns, and no more start than are likely to end.
        self._turn_budget = Budget(connection.budget.model, connection.limits)
        self._throttle = Throttle(self.connections, self._turn_budget)
        self._false_starts = 0

    @property
    def fault(self) -> Fault | None:
        return self._throttle.fault

    def warm_up(self) -> None:
        self._connection.warm_up()

    def buy(self, request: Request) -> Reply:
        try:
            with self._throttle.slot():
                return self._attempt(self._chooser.turn(request))
        except Fault as fault:
            raise self.fault or fault from None

    def stop(self, fault: Fault) -> None:
        """Start no more agents. Those at work end at their next call, or soon in any case."""
        if not self.fault:
            self._connection.stop(fault)
            self._throttle.stop(fault)
            threading.Thread(target=self._wind_down, daemon=True).start()

    def close(self) -> None:
        """Stop the agents at once, as they cannot go on without calls."""
        self._sandboxes.close()

    def _wind_down(self) -> None:
        """Let the agents finish whose last answer is already paid for, and stop the rest."""
        self._connection.throttle.wait_until_idle(self._connection.limits.request_timeout)
        self._throttle.wait_until_idle(_SECONDS_TO_LEAVE)
        self._sandboxes.close()

    def _attempt(self, turn: Turn) -> Reply:
        """Run the turn, and stop the run for a fault that would hit every sample."""
        try:
            return self._run_with_restarts(turn)
        except Exception as error:
            fault = self._fault_for(error)
        if isinstance(fault, FatalFault):
            self.stop(fault)
        raise fault

    def _run_with_restarts(self, turn: Turn) -> Reply:
        """Start the turn afresh if a cluster loses it, as its workspace has gone with it."""
        for _ in range(MOST_ATTEMPTS - 1):
            with contextlib.suppress(JobLost):
                return self._run(turn)
        return self._run(turn)

    def _run(self, turn: Turn) -> Reply:
        fault = self._connection.fault
        if fault:
            raise fault
        model = ModelFacts(self._connection.model, self._connection.context_size())
        with self._sandboxes.open(turn) as sandbox:
            reply = turn.run(sandbox, self._connection, model, self._limits)
        self._false_starts = 0
        self._turn_budget.charge(replace(reply, text="", truncated=False))
        return reply

    def _fault_for(self, error: Exception) -> Fault:
        if isinstance(error, CannotInstall):
            # Unless the user chose the agent, other tasks may name one that can be installed.
            return FatalFault(str(error)) if self._settings.name else Fault(str(error))
        if isinstance(error, NeverCalled):
            self._false_starts += 1
            if self._false_starts >= MAX_FAILURES_IN_A_ROW:
                return FatalFault(f"{MAX_FAILURES_IN_A_ROW} agents in a row failed: {error}")
            return Fault(str(error))
        if isinstance(error, Fault):
            return error
        return FatalFault(f"an internal error stopped the agents: {error!r}")
