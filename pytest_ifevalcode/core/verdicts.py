"""What a check finds: passed, failed, an error or skipped, with the reason and the evidence."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Literal

from .locations import Location

Status = Literal["passed", "failed", "error", "skipped"]
GRADER = "grader"
"""Among a verdict's facts: the model whose opinion it is."""
STATEMENT = "statement"
"""Among a verdict's facts: what its check asks for, in words."""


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
    MISSING_PACKAGE = "missing package"
    TOO_LONG = "too long"
    TAMPERING = "tampering"
    NOT_APPLICABLE = "does not apply"
    NOT_ASKED = "not asked"
    BROKEN_CHECK = "broken check"
    JUDGE = "judge"
    NO_REPLY = "no reply"
    NO_VERDICT = "no verdict"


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
    locations: Sequence[Location] = field(default=(), kw_only=True)
    """The failing assertion or the offending lines, the most telling first."""
    program_files: Mapping[str, int] = field(default_factory=dict, kw_only=True)
    """The files that `program` holds, in order, each with its number of lines."""

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    @property
    def inapplicable(self) -> bool:
        """Whether the answer had no chance to follow the rule, or to break it."""
        return self.status == "skipped" and self.reason == Reason.NOT_APPLICABLE

    @property
    def is_a_breach(self) -> bool:
        """Whether there was an answer to judge, and it broke the rule."""
        no_answer = (Reason.NO_CODE, Reason.EDIT_DOES_NOT_APPLY, Reason.TOO_LONG)
        return self.status == "failed" and self.reason not in no_answer

    @property
    def grader(self) -> str:
        """The model whose opinion this is. It is empty for any other verdict."""
        return str(self.facts.get(GRADER, ""))

    @property
    def statement(self) -> str:
        """What the check asks for. It is empty where the check's name says enough."""
        return str(self.facts.get(STATEMENT, ""))

    def with_program(self, files: Mapping[str, str]) -> Verdict:
        """Attach the texts that its locations count lines in, and quote the line of each."""
        texts = {name: text.rstrip() for name, text in files.items()}
        locations = []
        for location in self.locations:
            source = texts.get(location.file)
            if source is not None:
                location = Location.from_source(location.file, location.line, source, location.note)
            locations.append(location)
        lengths = {name: text.count("\n") + 1 for name, text in texts.items()}
        program = "\n\n".join(texts.values()) + "\n"
        return replace(self, program=program, program_files=lengths, locations=tuple(locations))

    @property
    def sources(self) -> dict[str, str]:
        """`program` as the files that it was made of."""
        lines = self.program.split("\n")
        start = 0
        sources = {}
        for name, length in self.program_files.items():
            sources[name] = "\n".join(lines[start : start + length])
            start += length + 1
        return sources


def verdict_from(values: Mapping[str, Any]) -> Verdict:
    """Rebuild a verdict from what `dataclasses.asdict` made of it."""
    locations = tuple(Location(**location) for location in values["locations"])
    return Verdict(**{**values, "locations": locations})
