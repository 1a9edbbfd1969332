"""What the modules for the kinds of test runner share."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import resources

from ..results import TestResult


@dataclass(frozen=True)
class Evidence:
    """What a run left, and the files that it ran on."""

    outputs: Mapping[str, bytes]
    """What the probes wrote, by name."""
    paths: Sequence[str] = ()
    read: Callable[[str], bytes | None] = lambda path: None
    succeeded: bool = False
    """Whether the command exited with 0."""

    def texts(self, prefix: str) -> list[str]:
        names = [name for name in self.outputs if name.startswith(prefix)]
        return [self.outputs[name].decode(errors="replace") for name in names]


@dataclass
class Findings:
    """What the runners said. Each runner's module adds to it."""

    results: list[TestResult] = field(default_factory=list)
    runners: set[str] = field(default_factory=set)
    """Those that were started."""
    unfinished: set[str] = field(default_factory=set)
    """Those with a run that did not reach its end."""
    tampering: dict[str, str] = field(default_factory=dict)
    """What a guard saw, by the guard's name."""


def probe(name: str) -> str:
    return resources.files(__package__).joinpath("probes", name).read_text(encoding="utf-8")


def bash_to_write(path: str, text: str) -> str:
    """Bash that writes a file in $top. Each run writes many, so it starts no process."""
    return f"printf '%s\\n' {shlex.quote(text)} > \"$top/{path}\"\n"


def shim(program: str) -> str:
    """Bash that puts our script of that name in front of a program, if the program is there."""
    script = f"#!/usr/bin/env bash\n{probe('shim.sh')}\n{probe(f'{program}.sh')}"
    writing = bash_to_write(f"bin/{program}", script)
    return f'if type -P {program} > /dev/null; then\n{writing}chmod +x "$top/bin/{program}"\nfi\n'
