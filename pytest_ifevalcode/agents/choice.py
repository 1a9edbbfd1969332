"""Finds the agent that the user, or a task, asks for, and what guidance it will be given."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..config.settings import AgentSettings
from ..core.checks import Case
from ..core.errors import Fault, InputError
from ..core.names import unknown_name
from ..core.replies import Request
from ..core.text import escape_controls
from ..core.workspaces import Workspace
from ..data.text import read_text
from ..guidance.needs import may_need_node, unmet_needs
from ..guidance.skills import skill_names
from ..rules.skills import SkillUse
from ..samples.benchmark import Benchmark
from .built_in import AGENTS
from .declaration import OWN_COMMAND, Agent, require_declarations
from .turn import Turn

# One release. A tag or a range would change under the cached replies.
_VERSION = re.compile(r"\d+\.\d+\.\d[\w.+-]*")


class AgentChooser:
    """Gives each request its agent: the user's, or else the one that its task names."""

    def __init__(
        self, settings: AgentSettings, benchmark: Benchmark, custom_agents: Sequence[Agent]
    ) -> None:
        """`custom_agents` are the agents from the user's hook. Raises `InputError`."""
        self._settings = settings
        self._benchmark = benchmark
        self._custom_agents = custom_agents
        self._agent = chosen_agent(settings, custom_agents) if settings.name else None
        self._needs_node: dict[str, bool] = {}

    @property
    def description(self) -> dict[str, Any]:
        """What the results file records, so that a comparison can name a change in it."""
        return {
            "agent_max_calls": self._settings.max_calls,
            "agent_max_cost": self._settings.max_cost,
            "agent_timeout": self._settings.timeout,
            "agent": self._agent.label if self._agent else "each task's own",
        }

    def cautions(self, cases: Sequence[Case]) -> list[str]:
        return guidance_cautions(self._agent, cases)

    def turn(self, request: Request) -> Turn:
        """Describe the agent's turn for a request. Raises `Fault` if it cannot be run as asked."""
        try:
            agent = self._agent or agent_named(
                self._benchmark.agent(request.case), self._custom_agents
            )
        except ValueError as error:
            raise Fault(
                f"{error}; name another with --ifevalcode-agent, or leave out its tasks"
            ) from None
        workspace = request.case.workspace or Workspace()
        guidance = request.case.guidance
        if guidance:
            workspace = replace(workspace, snapshot=guidance.laid_on(workspace.snapshot))
            if guidance.files.digest not in self._needs_node:
                self._needs_node[guidance.files.digest] = may_need_node(guidance.files)
            if self._needs_node[guidance.files.digest]:
                agent = agent.with_node()
        return Turn(agent, request, workspace)


def chosen_agent(settings: AgentSettings, custom_agents: Sequence[Agent]) -> Agent:
    """Return the agent of --ifevalcode-agent, with the user's scripts. Raises `InputError`."""
    require_declarations(custom_agents)
    try:
        agent = _parse_agent(settings.name, custom_agents)
    except ValueError as error:
        raise InputError(f"--ifevalcode-agent: {error}") from None
    file_names = {path.name for path in settings.files}
    if len(file_names) < len(settings.files):
        raise InputError("--ifevalcode-agent-file: two files have one name")
    files = dict(agent.files)
    for path in settings.files:
        files[f"commands/{path.name}"] = read_text(path)
    return replace(agent, files=files)


def _parse_agent(label: str, custom_agents: Sequence[Agent]) -> Agent:
    if not label.lower().startswith(OWN_COMMAND):
        return agent_named(label, custom_agents)
    command = label[len(OWN_COMMAND) :].strip()
    if not command:
        raise ValueError("give the agent's command, as cmd:COMMAND")
    return Agent(OWN_COMMAND + command, command)


def agent_named(label: str, custom_agents: Sequence[Agent]) -> Agent:
    """Find NAME or NAME@VERSION. A command is refused, as a data set may have written it."""
    by_name = {agent.name.lower(): agent for agent in [*AGENTS, *custom_agents]}
    name, at, version = label.partition("@")
    agent = by_name.get(name.lower())
    if agent is None:
        raise ValueError(unknown_name("agent", name, [*by_name, f"{OWN_COMMAND}COMMAND"]))
    if not at:
        return agent
    packages = [*agent.npm, *agent.pip, *agent.conda]
    if not any("{version}" in package for package in packages):
        raise ValueError(f"{agent.name} has no package whose version could be chosen")
    if not _VERSION.fullmatch(version):
        raise ValueError(f"{version!r} is not one whole version, as in {agent.label}")
    return replace(agent, version=version)


def guidance_cautions(agent: Agent | None, cases: Sequence[Case]) -> list[str]:
    """Return warnings about the cases' guidance, each once however many samples share it."""
    cautions = list(_unknown_skills(cases))
    globs = agent.settings if agent else ["*"]
    checked = set()
    for case in cases:
        if not case.guidance:
            continue
        installed = ""
        if case.workspace:
            environment = case.workspace.environment
            installed = f"{environment.tools} {environment.setup}"
        key = (case.guidance.files.digest, installed)
        if key not in checked:
            checked.add(key)
            cautions += unmet_needs(case.guidance.files, globs, installed)
    return [escape_controls(caution) for caution in dict.fromkeys(cautions)]


def _unknown_skills(cases: Sequence[Case]) -> Iterator[str]:
    """Warn of skills that a rule names and the guidance lacks.

    It is no error, as a run may be meant to show what happens without the skill.
    """
    skills_by_digest: dict[str, set[str]] = {}
    for case in cases:
        if not case.guidance:
            continue
        files = case.guidance.files
        if files.digest not in skills_by_digest:
            skills_by_digest[files.digest] = skill_names(files)
        for check in case.checks:
            names = check.verifier.skills if isinstance(check.verifier, SkillUse) else ()
            for name in names:
                if name.lower() not in skills_by_digest[files.digest]:
                    yield f"{check.rule} names the skill {name}, which the guidance does not have"
