"""What is known of one coding agent: how it is installed, and how it is started."""

from __future__ import annotations

import functools
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..core.errors import InputError
from ..core.jobs import Toolchain

OWN_COMMAND = "cmd:"
_NODE, _PYTHON = ("nodejs ==22.22.3",), ("python ==3.12.15", "pip", "libstdcxx")
# The prompt comes by stdin, as placeholders in it must not be filled in.
_READ_PROMPT = 'export IFEVALCODE_PROMPT="$(cat)"'


@dataclass(frozen=True)
class Agent:
    name: str
    command: str
    """Bash, run in the workspace. Beside what `cmd:` gets, it has `$agent` and `$model`."""
    version: str = ""
    """What `{version}` stands for in the packages, unless the user asks for NAME@VERSION."""
    npm: Sequence[str] = ()
    pip: Sequence[str] = ()
    """Each brings its own Node or Python, in `$agent/bin`, which is kept off the PATH."""
    conda: Sequence[str] = ()
    files: Mapping[str, str] = field(default_factory=dict)
    """Texts by their paths in `$agent`. Those in `commands/` are on the PATH, after all else."""
    setup: str = ""
    """Bash, run once in that folder, with the network."""
    litter: Sequence[str] = ()
    """Globs for the names of files and folders that it leaves behind, and that are no answer."""

    @property
    def label(self) -> str:
        return f"{self.name}@{self.version}" if self.version else self.name

    @property
    def is_command(self) -> bool:
        return self.name.startswith(OWN_COMMAND)

    @functools.cached_property
    def toolchain(self) -> Toolchain | None:
        def pinned(packages: Sequence[str]) -> tuple[str, ...]:
            return tuple(each.replace("{version}", self.version) for each in packages)

        conda = (*_NODE * bool(self.npm), *_PYTHON * bool(self.pip), *pinned(self.conda))
        if not (conda or self.files or self.setup):
            return None
        return Toolchain(
            f"agent-{self.name.partition(':')[0]}",
            conda=conda,
            pip=pinned(self.pip),
            npm=pinned(self.npm),
            files=tuple(self.files.items()),
            setup=f"[ ! -d commands ] || chmod +x commands/*\n{self.setup}",
        )

    def script(self, model: str) -> str:
        """All that is run. An agent that knows the model by name picks its prompts by it."""
        lines = [f"model={shlex.quote(model.rpartition('/')[2])}"]
        if self.toolchain:
            lines.append(f'agent="@{{{self.toolchain.name}}}"')
            lines.append('PATH=${PATH/"$agent/bin:"/}:$agent/commands')
        return "\n".join([_READ_PROMPT, *lines, self.command])


def require_declarations(agents: Sequence[object]) -> None:
    """For what a hook gave, whose names become those of folders."""
    for agent in agents:
        if not isinstance(agent, Agent) or not re.fullmatch(r"\w[\w.-]*", agent.name):
            raise InputError(
                f"pytest_ifevalcode_agents must give each Agent a one-word name, not {agent!r}"
            )
        for name in ("npm", "pip", "conda", "litter"):
            if isinstance(getattr(agent, name), str):
                raise InputError(f"the agent {agent.name}: {name} must be a list")
