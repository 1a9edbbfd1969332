"""Cases, and the checks on them."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal

from .guidance import Guidance
from .hashing import digest
from .verdicts import GRADER as GRADER
from .verdicts import STATEMENT as STATEMENT
from .verdicts import Reason as Reason
from .verdicts import Status as Status
from .verdicts import Verdict as Verdict
from .verdicts import verdict_from as verdict_from
from .verifier import Verifier
from .workspaces import Workspace

Kind = Literal["correctness", "instruction"]


class Origin(StrEnum):
    """Who asks for a check."""

    BENCHMARK = "benchmark"
    SAMPLE = "sample"
    """A team's rule, in the sample itself."""
    RULE_FILE = "rule file"
    """A team's rule, laid over the samples."""
    FOLLOW_UP = "follow-up"
    """A check that is made again, after the model was asked to follow a rule that it broke."""


TEAM_RULES = (Origin.SAMPLE, Origin.RULE_FILE)
CheckKey = tuple[str, str, int | None, str, str | None]
"""Identifies a check in any run: its sample, variant, turn, kind and rule."""


@dataclass(frozen=True)
class RuleUse:
    """What a team's rule checks. It pairs the rule with a baseline's, even after a rename."""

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

    @property
    def recorded_facts(self) -> Mapping[str, Any]:
        """The facts that its verdicts are stored with. A team's rule adds its own words."""
        if self.use and self.use.statement:
            return {**self.facts, STATEMENT: self.use.statement}
        return self.facts

    @functools.cached_property
    def hash(self) -> str:
        return digest(self.kind, self.verifier.fingerprint)


def to_probe(checks: Iterable[Check]) -> list[Verifier]:
    """Pick one verifier of each kind. Graders are left out, as to try one is a paid call."""
    by_kind = {}
    for check in checks:
        if not check.verifier.asks_grader:
            by_kind[check.verifier.probed_as] = check.verifier
    return list(by_kind.values())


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

    @property
    def turns(self) -> int:
        return max((check.turn or 1 for check in self.checks), default=1)

    def checks_of(self, turn: int) -> list[Check]:
        return [check for check in self.checks if (check.turn or 1) == turn]

    def key_of(self, check: Check) -> CheckKey:
        return self.id, self.variant, check.turn, check.kind, check.rule
