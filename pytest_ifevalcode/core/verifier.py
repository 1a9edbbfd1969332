"""What is judged, what judges it, and what the judging may use."""

from __future__ import annotations

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import ClassVar, Protocol, Self, TypeVar

from .activity import Activity
from .hashing import digest
from .jobs import Job, Sandbox, Toolchain
from .judge import judge_hash
from .prompts import Prompt
from .snapshots import Snapshot
from .steps import Step
from .verdicts import Verdict
from .workspaces import Workspace

T = TypeVar("T")


@dataclass(frozen=True)
class FileChange:
    """One path before and after an edit. None stands for a file that is not there.

    A link is a `contents.Link` on either side. `after` is marked with a mode only if the edit
    changed the mode, so it can be put in a job's files as it is.
    """

    before: bytes | None
    after: bytes | None

    @classmethod
    def of(cls, snapshot: Snapshot, path: str, content: bytes | None) -> FileChange:
        """Return the change that writing the content to this path of the snapshot makes."""
        before = snapshot.content(path)
        if before is not None:
            before = snapshot.without_needless_mark(path, before)
        if content is not None:
            content = snapshot.without_needless_mark(path, content)
        return cls(before, content)


@dataclass(frozen=True)
class Submission:
    """What a model or an agent gave in one turn. All of it is untrusted."""

    text: str
    files: Mapping[str, FileChange] = field(default_factory=dict)
    """Its changes to the workspace, by path."""
    transcript: Sequence[Step] = ()
    earlier: Sequence[str] = ()
    """The texts of the turns before."""
    refusal: Verdict | None = None
    """Every check's verdict, if the reply should have held an edit and has none that applies."""
    unapplied: Sequence[str] = ()
    """A sentence on each part of the reply that looks like an edit, and is not among `files`."""
    activities: Sequence[Activity] = ()
    """What an agent really did in each turn so far. It is empty unless all were recorded."""
    skills_loaded: Sequence[str] | None = None
    """The skills whose bodies reached an agent's model, in lower case. None if that is unknown."""

    @property
    def texts(self) -> list[str]:
        return [*self.earlier, self.text]


class Grader(Protocol):
    name: str

    def ask(self, prompt: Prompt, read: Callable[[str], T]) -> T:
        """Return what `read` makes of the answer. If that raises ValueError, it asks again.

        Raises `Fault` when there is no usable answer to be had.
        """


@dataclass(frozen=True)
class Context:
    sandbox: Sandbox
    grader: Grader | None = None


@dataclass(frozen=True, kw_only=True)
class Verifier(ABC):
    """Gives a verdict on a submission. It is made in the controller, and pickled to a worker.

    A subclass is a frozen dataclass. Its fields go into the fingerprint, but for those with
    `compare=False`, which must reach it through `toolchains` or `other_inputs`.
    """

    language: str = "python"
    entry_points: Sequence[str] = ()
    """The names that the task prescribes. They tell which block of a reply is the answer."""
    workspace: Workspace | None = field(default=None, compare=False)
    """The repository that a submission's files change.

    Its environment is in the fingerprint. Its files are not: like the prompt, they are what the
    model was given, so a baseline's verdict stands when they change.
    """

    asks_grader: ClassVar[bool] = False
    """Such a verifier runs no code. It stays in the controller, which alone has the grader."""

    @abstractmethod
    def verify(self, submission: Submission, context: Context) -> Verdict:
        """Called by `verdict_on`, with reasoning removed. Raises `Fault` for trouble of our own."""

    @property
    def other_inputs(self) -> object:
        """Return, as JSON values, what a verdict depends on that no compared field holds."""
        return None

    @property
    def calls_teams_code(self) -> bool:
        """Whether `verify` runs a team's Python, which may read any file, variable or service.

        No fingerprint covers that, so such a verdict is neither cached nor taken from a baseline.
        """
        return not type(self).__module__.startswith("pytest_ifevalcode.")

    @property
    def toolchains(self) -> Sequence[Toolchain]:
        """What `verify` will use, so that it is installed ahead and recorded."""
        return ()

    @functools.cached_property
    def fingerprint(self) -> str:
        """Hash all that a verdict depends on, besides the submission and the sandbox's limits."""
        compared = [declared.name for declared in fields(self) if declared.compare]
        values = {name: getattr(self, name) for name in compared}
        if self.workspace:
            values["environment"] = self.workspace.environment.identity
        toolchains = [toolchain.hash for toolchain in self.toolchains]
        # An opinion is the grader's and is paid for, so it outlives a change of our code.
        judge = "" if self.asks_grader else judge_hash()
        return digest(type(self).__name__, values, self.other_inputs, toolchains, judge)

    def probe(self, context: Context) -> None:
        """Raise `Fault` unless verifiers like this one work. Runs before any paid call."""
        return

    @property
    def probed_as(self) -> Hashable:
        """A key for its kind. Only one verifier of each kind is probed."""
        return type(self), self.language

    def among(self, peers: Sequence[Verifier]) -> Self:
        """Return a verifier that shares its work with `peers`: all of its turn, itself too."""
        return self

    def job_on(self, submission: Submission) -> Job | None:
        """What `verify` runs in a workspace, so that the user can keep that to debug in."""
        return None

    def flaws(self) -> Iterable[str]:
        """Tell the audit what is wrong with it that running it would not show."""
        return ()

    def loaded(self) -> Self:
        """Load the fields that were too big to hold. The controller calls this before `verify`."""
        return self
