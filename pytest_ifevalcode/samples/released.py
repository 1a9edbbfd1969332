"""The public form of a team's benchmark: checks with a spec, which its `judge` method reads."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..core import checks
from ..core.checks import Case, Kind, Origin, Verdict
from ..core.errors import InputError
from ..core.verifier import Context, Submission, Verifier
from ..rules.fingerprint import fingerprint
from .benchmark import Benchmark


@dataclass(frozen=True, init=False)
class Check(checks.Check):
    """A check as a team writes it. It gets its verifier when its case is loaded."""

    spec: Mapping[str, Any] = field(kw_only=True)
    """All that the verdict depends on besides the replies, as JSON values."""

    def __init__(
        self,
        kind: Kind,
        spec: Mapping[str, Any],
        turn: int | None = None,
        rule: str | None = None,
        facts: Mapping[str, Any] | None = None,
        origin: Origin = Origin.BENCHMARK,
        verifier: Any = None,
        use: checks.RuleUse | None = None,
    ) -> None:
        super().__init__(kind, verifier, turn, rule, facts or {}, origin, use=use)
        object.__setattr__(self, "spec", spec)


@dataclass(frozen=True)
class OwnJudge(Verifier):
    benchmark: Any = field(compare=False)
    check: Check = field(compare=False)
    judge: str
    """The fingerprint of the benchmark's method."""

    def verify(self, submission: Submission, context: Context) -> Verdict:
        verdict: Verdict = self.benchmark.judge(self.check, submission.texts, context.sandbox)
        return verdict

    @property
    def other_inputs(self) -> object:
        return self.check.spec, self.check.turn, self.check.rule


def with_verifiers(cases: Sequence[Case], benchmark: Benchmark) -> Sequence[Case]:
    if not any(isinstance(check, Check) for case in cases for check in case.checks):
        return cases
    if (method := getattr(benchmark, "judge", None)) is None:
        raise InputError(f"the benchmark {benchmark.name} needs a method called judge")
    judge = fingerprint(method)

    def converted(check: checks.Check, language: str) -> checks.Check:
        if not isinstance(check, Check):
            return check
        names = check.spec.get("entry_points") or ()
        verifier = OwnJudge(benchmark, check, judge, language=language, entry_points=names)
        return replace(check, verifier=verifier)

    return [
        replace(case, checks=[converted(check, case.language) for check in case.checks])
        for case in cases
    ]
