"""Cases, the checks on them, and verdicts."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Literal

from .guidance import Guidance
from .hashing import digest
from .places import Place
from .verifier import Verifier
from .workspaces import Workspace

Kind = Literal["correctness", "instruction"]
Status = Literal["passed", "failed", "error", "skipped"]
GRADER = "grader"
"""Among a verdict's facts: the model whose opinion it is."""


class Origin(StrEnum):
    """Who asks for a check."""

    BENCHMARK = "benchmark"
    SAMPLE = "sample"
    """A team's rule, in the sample itself."""
    RULE_FILE = "rule file"
    """A team's rule, laid over the samples."""
    FOLLOW_UP = "follow-up"
    """A check that is made again, after the model was asked to follow a rule that it broke."""


class Reason(StrEnum):
    """The reasons that we give. A team's own benchmark may give any text."""

    WRONG_RESULT = "wrong result"
    INSTRUCTION = "instruction"
    COMPILE_ERROR = "compile error"
    RUNTIME_ERROR = "runtime error"
    EARLY_EXIT = "early exit"
    TIMEOUT = "timeout"
    MEMORY_LIMIT = "memory limit"
    PROCESS_LIMIT = "process limit"
    NO_CODE = "no code"
    EDIT_DOES_NOT_APPLY = "edit does not apply"
    TOO_LONG = "too long"
    TAMPERING = "tampering"
    NOT_APPLICABLE = "does not apply"
    NOT_ASKED = "not asked"
    BROKEN_CHECK = "broken check"
    JUDGE = "judge"
    NO_REPLY = "no reply"
    NO_VERDICT = "no verdict"


@dataclass(frozen=True)
class RuleUse:
    """What a team's rule checks, by which a baseline's is paired with it whatever their names."""

    definition: str
    """A hash of the rule and its parameters."""
    default_names: Sequence[str] = ()
    statement: str = ""


@dataclass(frozen=True)
class Check:
    """One question about a submission. Each becomes a test item."""

    kind: Kind
    spec: Verifier | Mapping[str, Any]
    """What is checked: a verifier, or the JSON values that the benchmark's `judge` method reads."""
    turn: int | None = None
    """Counted from 1. None in a case with a single turn."""
    rule: str | None = None
    facts: Mapping[str, Any] = field(default_factory=dict)
    """JSON values that metrics and reports group by."""
    origin: Origin = Origin.BENCHMARK
    use: RuleUse | None = field(default=None, kw_only=True)
    judge: Verifier | None = field(default=None, kw_only=True)
    """The verifier for a spec of JSON values. The loader sets it."""

    @property
    def verifier(self) -> Verifier:
        if isinstance(self.spec, Verifier):
            return self.spec
        assert self.judge, "the check's case has not been through the loader"
        return self.judge

    @property
    def definition(self) -> str:
        return self.use.definition if self.use else ""

    @functools.cached_property
    def hash(self) -> str:
        return digest(self.kind, self.verifier.fingerprint)


def to_probe(checks: Iterable[Check]) -> list[Verifier]:
    """One verifier of each distinct kind. To try a grader would itself be a paid call."""
    verifiers = (check.verifier for check in checks if not check.verifier.asks_grader)
    return list({verifier.probed_as: verifier for verifier in verifiers}.values())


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
    workspace: Workspace | None = field(default=None, kw_only=True)
    """The repository that its answers edit."""
    guidance: Guidance | None = field(default=None, kw_only=True)
    """What the model finds in place of the workspace's own guidance. None leaves that alone."""
    trigger: tuple[str, str] | None = field(default=None, kw_only=True)
    """For a follow-up: the variant whose answer must have broken a rule, and that rule."""


@dataclass(frozen=True)
class Verdict:
    status: Status
    reason: str = ""
    """A word or two to group by, such as "compile error"."""
    detail: str = ""
    program: str = ""
    output: str = ""
    facts: Mapping[str, Any] = field(default_factory=dict)
    diff: str = field(default="", kw_only=True)
    """The judged changes to a repository, as a unified diff."""
    places: Sequence[Place] = field(default=(), kw_only=True)
    """The failing assertion or the offending lines, the most telling first."""
    program_files: Mapping[str, int] = field(default_factory=dict, kw_only=True)
    """The files that `program` holds, in order, each with its number of lines."""

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    @property
    def inapplicable(self) -> bool:
        """The answer gave no occasion to follow the rule, or to break it."""
        return self.status == "skipped" and self.reason == Reason.NOT_APPLICABLE

    @property
    def is_a_breach(self) -> bool:
        """Of a rule: there was an answer to judge, and it broke the rule."""
        no_answer = (Reason.NO_CODE, Reason.EDIT_DOES_NOT_APPLY, Reason.TOO_LONG)
        return self.status == "failed" and self.reason not in no_answer

    @property
    def grader(self) -> str:
        """Empty unless it is a model's opinion."""
        return str(self.facts.get(GRADER, ""))

    def with_program(self, files: Mapping[str, str]) -> Verdict:
        """With the texts that its places count lines in. Places in them get their line quoted."""
        texts = {name: text.rstrip() for name, text in files.items()}
        places = tuple(
            Place.quoting(each.file, each.line, texts[each.file], each.note)
            if each.file in texts
            else each
            for each in self.places
        )
        lengths = {name: text.count("\n") + 1 for name, text in texts.items()}
        program = "\n\n".join(texts.values()) + "\n"
        return replace(self, program=program, program_files=lengths, places=places)

    @property
    def sources(self) -> dict[str, str]:
        """`program` as the files that it was made of."""
        lines, start, found = self.program.split("\n"), 0, {}
        for name, length in self.program_files.items():
            found[name] = "\n".join(lines[start : start + length])
            start += length + 1
        return found


def verdict_from(values: Mapping[str, Any]) -> Verdict:
    """The reverse of `dataclasses.asdict`."""
    return Verdict(**{**values, "places": tuple(Place(**each) for each in values["places"])})
