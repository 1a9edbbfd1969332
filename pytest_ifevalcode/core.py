"""The words that every module shares: cases, replies, verdicts, jobs, and who handles them."""

from __future__ import annotations

import functools
import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, Protocol

if TYPE_CHECKING:
    from .rows import Row
    from .settings import Settings

Kind = Literal["correctness", "instruction"]
Status = Literal["passed", "failed", "error", "skipped"]
Message = dict[str, str]


class InputError(Exception):
    """A bad option or data file: exit status 4. The message names the place and the cause."""


class Fault(Exception):
    """We, the provider, a toolchain or a sample are at fault: exit status 3, and never a score."""


class FatalFault(Fault):
    """A fault that would hit every remaining item, so the run stops."""


@dataclass(frozen=True)
class Deferred:
    """A part of a check's spec that is too big to hold. It is loaded when its item runs."""

    digest: str
    load: Callable[[], Any]


def digest(*values: Any) -> str:
    """A hash of JSON values that is the same on every machine."""
    text = json.dumps(values, sort_keys=True, default=lambda deferred: deferred.digest)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def without_header_values(parameters: Any, hidden: bool = False) -> Any:
    """A model's parameters as they may be stored. Any header may hold a key, whatever its name."""
    if isinstance(parameters, Mapping):
        return {
            name: without_header_values(value, hidden or "header" in name.lower())
            for name, value in parameters.items()
        }
    return "[redacted]" if hidden and parameters is not None else parameters


@dataclass(frozen=True)
class Check:
    """One question about a reply. Each becomes a test item."""

    kind: Kind
    spec: Mapping[str, Any]
    """All that the verdict depends on besides the replies, as JSON values. It is hashed."""
    turn: int | None = None
    """Counted from 1. None in a case with a single turn."""
    rule: str | None = None
    facts: Mapping[str, Any] = field(default_factory=dict)
    """JSON values that metrics and reports group by."""

    @functools.cached_property
    def hash(self) -> str:
        return digest(self.kind, self.spec)

    def loaded(self) -> Check:
        """With each `Deferred` value of its spec loaded, as `Benchmark.judge` gets it."""
        spec = {k: v.load() if isinstance(v, Deferred) else v for k, v in self.spec.items()}
        return replace(self, spec=spec)


@dataclass(frozen=True)
class Case:
    """One conversation with the model, and the checks on it."""

    id: str
    language: str
    checks: Sequence[Check]
    data: Mapping[str, Any]
    """What the prompts and the reference reply are built from, as JSON values."""
    variant: str = ""
    """Tells apart several conversations about one sample."""
    tags: Sequence[str] = ()


@dataclass(frozen=True)
class Prompt:
    messages: Sequence[Message]
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """The benchmark's defaults, such as its temperature. The user's settings win."""


@dataclass(frozen=True)
class Request:
    """One reply that a model is asked for. Turns and epochs count from 1."""

    case: Case
    turn: int
    epoch: int
    messages: Sequence[Message]
    parameters: Mapping[str, Any]


@dataclass(frozen=True)
class Reply:
    text: str
    truncated: bool = False
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    """In US dollars. None means unknown, which is not zero."""
    dropped_parameters: Sequence[str] = ()
    reasoning: str = ""
    """What the provider sent apart from the text. It is shown, and never judged."""


@dataclass(frozen=True)
class SavedReply:
    """A reply found in a file. A field that is None matches any request."""

    sample: str
    reply: Reply
    variant: str | None = None
    turn: int | None = None
    epoch: int | None = None


@dataclass(frozen=True)
class Exchange:
    """One turn of a conversation."""

    turn: int
    messages: Sequence[Message]
    reply: Reply


@dataclass
class Usage:
    """What a run's replies took. Tokens and cost count only the calls that this run made."""

    replies: int = 0
    cached: int = 0
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    dropped_parameters: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Verdict:
    status: Status
    reason: str = ""
    """A word or two to group by, such as "compile error"."""
    detail: str = ""
    program: str = ""
    output: str = ""
    facts: Mapping[str, Any] = field(default_factory=dict)

    @property
    def passed(self) -> bool:
        return self.status == "passed"


@dataclass(frozen=True)
class Record:
    """A verdict with its place in the run: one line of the results file."""

    item: str
    """The node id."""
    sample: str
    language: str
    check: Kind
    verdict: Verdict
    """Its facts include those of the check."""
    case_checks: Mapping[str, int]
    """How many checks of each kind the case has, selected or not."""
    check_hash: str
    sample_hash: str
    exchanges: Sequence[Exchange] = ()
    """The conversation up to the judged reply."""
    variant: str = ""
    turn: int | None = None
    rule: str | None = None
    epoch: int = 1


@dataclass(frozen=True)
class Score:
    """One sample's share of a metric, whose value is sum(earned) / sum(possible)."""

    metric: str
    earned: float
    possible: float = 1
    percent: bool = True
    higher_is_better: bool = True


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
    """For jobs that use it. Here and in commands, `@{NAME}` is that toolchain's folder."""

    @functools.cached_property
    def hash(self) -> str:
        return digest(astuple(self))[:12]

    @property
    def folder(self) -> str:
        return f"{self.name}-{self.hash}"


@dataclass(frozen=True)
class Job:
    """One command, run in an empty folder that holds `files`."""

    command: Sequence[str]
    """`python -c SOURCE` starts fastest, and SOURCE must then be trusted."""
    toolchains: Sequence[Toolchain] = ()
    files: Mapping[str, str | bytes] = field(default_factory=dict)
    stdin: str | bytes = b""
    seconds: float = 30
    tool: bool = False
    """It is a compiler or the like, so the user's limits for answers do not apply."""
    collect: Sequence[str] = ()
    """Files to bring back."""
    kept_output: int = 16_000
    """Bytes kept of each stream. Past that, the start and the end are kept."""


@dataclass(frozen=True)
class Outcome:
    exit_code: int
    """128 + N for signal N."""
    stdout: bytes = b""
    stderr: bytes = b""
    report: bytes = b""
    """What the job wrote to descriptor 97, which noisy output cannot crowd out."""
    exceeded: Literal["time", "memory", "processes"] | None = None
    files: Mapping[str, bytes] = field(default_factory=dict)


class Sandbox(Protocol):
    """Runs untrusted code. Its own troubles are raised as `Fault`, never returned."""

    def run(self, job: Job) -> Outcome: ...

    def ask(self, job: Job) -> Outcome:
        """Give `stdin` to a compiler that stays running, and return its answer as `stdout`."""


class Model(Protocol):
    def complete(self, request: Request) -> Reply:
        """Called from several threads. Raises `Fault` when there is no reply to be had."""


class Benchmark(ABC):
    """An adapter for one kind of data. Only `judge` and `probe` are called on workers."""

    name: str
    """What the results file records."""
    datasets: Collection[str] = ()
    """The names that --ifevalcode-dataset may give in place of a path."""
    fields: Collection[str] = ()
    """The fields by which a data file is told to be of this kind."""
    block: Literal["first", "last"] = "first"
    """Which block of a reply counts, for the rules that a team lays over it."""

    def rows(self, dataset: str, settings: Settings) -> Iterable[Row]:
        """The rows of one of `datasets`."""
        raise InputError(f"{self.name} has no data set called {dataset}")

    @abstractmethod
    def cases(self, rows: Iterable[Row], settings: Settings) -> Iterable[Case]: ...

    @abstractmethod
    def prompt(self, case: Case, replies: Sequence[str]) -> Prompt:
        """The next turn's prompt: a pure function of the replies so far."""

    @abstractmethod
    def judge(self, check: Check, replies: Sequence[str], sandbox: Sandbox) -> Verdict:
        """Judge the last reply. Reasoning has been removed from all of them."""

    def toolchains(self, check: Check) -> Sequence[Toolchain]:
        """What `judge` will use, so that it is installed ahead and recorded."""
        return ()

    def probe(self, check: Check, sandbox: Sandbox) -> None:
        """Raise `Fault` unless checks like this one can be judged. Runs before any paid call."""
        return

    def flaws(self, check: Check) -> Iterable[str]:
        """For the audit: what is wrong with the check that running it would not show."""
        return ()

    def reference(self, case: Case, turn: int) -> str | None:
        """The data set's own reply, if it has one."""
        return None

    def saved_replies(self, row: Row, settings: Settings) -> Iterable[SavedReply]:
        """The replies in one row of a file that the benchmark's authors' tools wrote."""
        return ()

    def scores(self, records: Sequence[Record]) -> Iterable[Score]:
        """One sample's scores in one epoch. Its records have passed or failed.

        A metric is left out unless all the checks behind it were selected.
        """
        if not records:
            return
        first = records[0]
        whole = {}
        for kind, expected in first.case_checks.items():
            passes = [record.verdict.passed for record in records if record.check == kind]
            if len(passes) == expected:
                whole[kind] = all(passes)
        if len(whole) == len(first.case_checks):
            whole = {"overall_accuracy": all(whole.values()), **whole}
        for metric, passed in whole.items():
            yield Score(metric, passed)
            yield Score(f"{first.language}_{metric}", passed)
