"""Finds the agent that the user, or a task, asks for, and the workspace that it is given."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..config.settings import Settings
from ..core.errors import Fault, InputError
from ..core.names import unknown
from ..core.replies import Request
from ..core.workspaces import Workspace
from ..data.rows import read_text
from ..samples.benchmark import Benchmark
from .built_in import AGENTS
from .declaration import OWN_COMMAND, Agent, require_declarations
from .turn import Turn

# One release. A tag or a range would change under the cached replies.
_VERSION = re.compile(r"\d+\.\d+\.\d[\w.+-]*")


class Choice:
    def __init__(self, settings: Settings, benchmark: Benchmark, own: Sequence[Agent]) -> None:
        """Raises `InputError`."""
        self._settings, self._benchmark, self._own = settings, benchmark, own
        self._agent = chosen_agent(settings, own) if settings.agent.name else None

    @property
    def description(self) -> dict[str, Any]:
        """What a comparison should name, if it has changed."""
        limits = ("agent_max_calls", "agent_max_cost", "agent_timeout")
        described = {name: self._settings.value_of(name) for name in limits}
        described["agent"] = self._agent.label if self._agent else "each task's own"
        return described

    def turn(self, request: Request) -> Turn:
        """Raises `Fault` if the task cannot be run as asked."""
        try:
            agent = self._agent or agent_named(self._benchmark.agent(request.case), self._own)
        except ValueError as error:
            raise Fault(
                f"{error}; name another with --ifevalcode-agent, or leave out its tasks"
            ) from None
        workspace = request.case.workspace or Workspace()
        guidance = request.case.guidance
        if guidance:
            workspace = replace(workspace, snapshot=guidance.laid_on(workspace.snapshot))
        return Turn(agent, request, workspace)


def chosen_agent(settings: Settings, own: Sequence[Agent]) -> Agent:
    """From NAME, NAME@VERSION or cmd:COMMAND, with the user's scripts. Raises `InputError`."""
    require_declarations(own)
    written, paths = settings.agent.name, settings.agent.files
    try:
        if not written.lower().startswith(OWN_COMMAND):
            agent = agent_named(written, own)
        elif command := written[len(OWN_COMMAND) :].strip():
            agent = Agent(OWN_COMMAND + command, command)
        else:
            raise ValueError("give the agent's command, as cmd:COMMAND")
    except ValueError as error:
        raise InputError(f"--ifevalcode-agent: {error}") from None
    if len({path.name for path in paths}) < len(paths):
        raise InputError("--ifevalcode-agent-file: two files have one name")
    scripts = {f"commands/{path.name}": read_text(path).replace("\r\n", "\n") for path in paths}
    return replace(agent, files={**agent.files, **scripts})


def agent_named(written: str, own: Sequence[Agent]) -> Agent:
    """Never a command, as a data set may have written it."""
    known = {each.name.lower(): each for each in (*AGENTS, *own)}
    name, at, version = written.partition("@")
    if (agent := known.get(name.lower())) is None:
        raise ValueError(unknown("agent", name, [*known, f"{OWN_COMMAND}COMMAND"]))
    if not at:
        return agent
    if not any("{version}" in each for each in (*agent.npm, *agent.pip, *agent.conda)):
        raise ValueError(f"{agent.name} has no package whose version could be chosen")
    if not _VERSION.fullmatch(version):
        raise ValueError(f"{version!r} is not one whole version, as in {agent.label}")
    return replace(agent, version=version)
