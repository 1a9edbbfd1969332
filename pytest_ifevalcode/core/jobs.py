"""What a sandbox is given and gives back."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field
from typing import Literal, Protocol

from .activity import Trace
from .hashing import digest
from .judge import architecture
from .service import Service
from .workspaces import Workspace


@dataclass(frozen=True)
class Toolchain:
    """Pinned packages that are installed into one folder, and what is then built there."""

    name: str
    conda: tuple[str, ...] = ()
    pip: tuple[str, ...] = ()
    npm: tuple[str, ...] = ()
    files: tuple[tuple[str, str], ...] = ()
    """Our own sources, as (name, text)."""
    setup: str = ""
    """A bash script that runs in the folder once the packages and files are there."""
    environment: tuple[tuple[str, str], ...] = ()
    """For jobs that use it. Here and in commands, `@{NAME}` is that toolchain's folder.

    Here, `@{}` is its own.
    """

    @functools.cached_property
    def hash(self) -> str:
        # x86-64 goes unnamed, so that the folders which are already installed stay in use.
        machine = [] if architecture() == "x86_64" else [architecture()]
        return digest(astuple(self), *machine)[:12]

    @property
    def folder(self) -> str:
        return f"{self.name}-{self.hash}"


@dataclass(frozen=True)
class Additions:
    """Packages that an edit requires, and the sample's setup did not install."""

    python: tuple[str, ...] = ()
    node: tuple[tuple[str, str, str], ...] = ()
    """The folder of a `package.json`, a name and a range of versions."""
    indexes: tuple[str, ...] = ()
    """The Python indexes that the repository named before the edit."""
    links: tuple[tuple[str, str, str], ...] = ()
    """As `node`, but with the folder of one of the repository's own packages for the versions."""
    neighbours: tuple[str, ...] = ()
    """The repository's own Python packages. To install one would run its code with the network."""

    @property
    def needs_install(self) -> bool:
        return bool(self.python or self.node or self.links)


@dataclass(frozen=True)
class Job:
    """One command, run in an empty folder or a clean copy of a workspace, with `files` added."""

    command: Sequence[str]
    """`python -c SOURCE` starts fastest, and SOURCE must then be trusted."""
    toolchains: Sequence[Toolchain] = ()
    files: Mapping[str, str | bytes | None] = field(default_factory=dict)
    """None takes a file out of the workspace. There, `contents` can give a mode or make a link."""
    stdin: str | bytes = b""
    seconds: float = 30
    tool: bool = False
    """It is a compiler or the like, so the user's limits for answers do not apply."""
    collect: Sequence[str] = ()
    """Files to bring back. In a workspace they may be globs, and must be the job's own work."""
    kept_output: int = 16_000
    """Bytes kept of each stream. Past that, the start and the end are kept."""
    environment: Mapping[str, str] = field(default_factory=dict)
    workspace: Workspace | None = None
    additions: Additions = Additions()
    """They are installed before any of `files` is there. An unknown one raises `MissingPackage`."""
    tested: Sequence[str] = ()
    """The `files` on trial. It is a fault if the job uses the setup's build of the old ones."""
    changes: bool = False
    """Whether to find `Outcome.changes`."""
    watch: bool = False
    """Whether to find `Outcome.opened`."""
    record: bool = False
    """Whether to find `Outcome.trace`. It takes `changes` too."""
    service: Service | None = None
    """It answers at `@{port}`, in the command and the environment."""


@dataclass(frozen=True)
class Outcome:
    exit_code: int
    """128 + N for signal N."""
    stdout: bytes = b""
    stderr: bytes = b""
    report: bytes = b""
    """What the job wrote to descriptor 97, which noisy output cannot crowd out."""
    exceeded: Literal["time", "memory", "processes", "disk", "service"] | None = None
    files: Mapping[str, bytes] = field(default_factory=dict)
    changes: Mapping[str, bytes | None] = field(default_factory=dict)
    """How the workspace differs from the snapshot, as git sees it: modes and links included."""
    seconds: float = field(default=0, compare=False)
    """The time that it was charged, which leaves out waiting for a busy CPU."""
    opened: Sequence[str] | None = field(default=None, compare=False)
    """The workspace's files that the job opened. None if that was not watched, or is unknown."""
    trace: Trace | None = field(default=None, compare=False)
    """The programs that the job executed and the files that it changed, in their order."""


class Sandbox(Protocol):
    """Runs untrusted code. Its own troubles are raised as `Fault`, never returned."""

    def run(self, job: Job) -> Outcome: ...

    def ask(self, job: Job) -> Outcome:
        """Give `stdin` to a compiler that stays running, and return its answer as `stdout`."""
