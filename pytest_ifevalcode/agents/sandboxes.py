"""A new sandbox for each turn of an agent, and the end of them all."""

import contextlib
import threading
from collections.abc import Iterator
from dataclasses import replace

from ..config.settings import SandboxSettings
from ..core.errors import FatalFault, Fault
from ..sandbox.runner import Runner
from ..sandbox.toolchains import Notify
from ..sandbox.tools import toolchains_of
from .turn import Turn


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
