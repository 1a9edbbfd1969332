"""What is known of one coding agent: how it is installed, and how it is started."""

import functools
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..core.errors import InputError
from ..core.jobs import Toolchain

OWN_COMMAND = "cmd:"
_NODE = ("nodejs ==22.22.3",)
_PYTHON = ("python ==3.12.15", "pip", "libstdcxx")
# The prompt comes by stdin, as placeholders in it must not be filled in.
_READ_PROMPT = 'export IFEVALCODE_PROMPT="$(cat)"'


@dataclass(frozen=True)
class Agent:
    """A built-in agent, or one that the hook `pytest_ifevalcode_agents` declares."""

    name: str
    command: str
    """Bash, run in the workspace. Beside what `cmd:` gets, it has `$agent` and `$model`."""
    version: str = ""
    """What `{version}` stands for in the packages, unless the user asks for NAME@VERSION."""
    npm: Sequence[str] = ()
    pip: Sequence[str] = ()
    """npm and pip packages bring their own Node or Python, in `$agent/bin`, off the PATH."""
    conda: Sequence[str] = ()
    files: Mapping[str, str] = field(default_factory=dict)
    """Texts by their paths in `$agent`. Those in `commands/` are on the PATH, after all else."""
    setup: str = ""
    """Bash, run once in that folder, with the network."""
    litter: Sequence[str] = ()
    """Globs for the names of files and folders that it leaves behind, and that are no answer."""
    settings: Sequence[str] = ("*",)
    """Globs for the settings files that it reads. The user hears what in them cannot work here."""

    @property
    def label(self) -> str:
        return f"{self.name}@{self.version}" if self.version else self.name

    @property
    def is_command(self) -> bool:
        return self.name.startswith(OWN_COMMAND)

    @functools.cached_property
    def toolchain(self) -> Toolchain | None:
        """What must be installed for the agent. A bare command needs nothing."""
        conda: list[str] = []
        if self.npm:
            conda += _NODE
        if self.pip:
            conda += _PYTHON
        conda += self._with_version(self.conda)
        if not (conda or self.files or self.setup):
            return None
        return Toolchain(
            f"agent-{self.name.partition(':')[0]}",
            conda=tuple(conda),
            pip=self._with_version(self.pip),
            npm=self._with_version(self.npm),
            files=tuple(self.files.items()),
            setup=f"[ ! -d commands ] || chmod +x commands/*\n{self.setup}",
        )

    def script(self, model: str) -> str:
        """Return the whole start script. An agent may pick its prompts by the model's name."""
        lines = [f"model={shlex.quote(model.rpartition('/')[2])}"]
        if self.toolchain:
            lines.append(f'agent="@{{{self.toolchain.name}}}"')
            lines.append('PATH=${PATH/"$agent/bin:"/}:$agent/commands')
        return "\n".join([_READ_PROMPT, *lines, self.command])

    def with_node(self) -> "Agent":
        """Put Node on an npm agent's PATH, as a team's hooks and MCP servers expect it there."""
        if not self.npm:
            return self
        return replace(self, command=f"PATH=$PATH:$agent/bin\n{self.command}")

    def _with_version(self, packages: Sequence[str]) -> tuple[str, ...]:
        return tuple(package.replace("{version}", self.version) for package in packages)


def precompile(modules: str) -> str:
    """Return a `setup` that imports a Python agent once, so that no start compiles it again."""
    program = f"import litellm, openai.resources, {modules}"
    return f"LITELLM_LOCAL_MODEL_COST_MAP=True bin/python -I -c '{program}'"


def require_declarations(agents: Sequence[object]) -> None:
    """Check the agents that a hook gave. Their names become the names of folders."""
    for agent in agents:
        if not isinstance(agent, Agent) or not re.fullmatch(r"\w[\w.-]*", agent.name):
            raise InputError(
                f"pytest_ifevalcode_agents must give each Agent a one-word name, not {agent!r}"
            )
        for name in ("npm", "pip", "conda", "litter", "settings"):
            if isinstance(getattr(agent, name), str):
                raise InputError(f"the agent {agent.name}: {name} must be a list")
