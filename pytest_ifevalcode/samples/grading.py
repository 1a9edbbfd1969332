"""Tells a case's graded checks who grades them, and what the model was asked."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from urllib.parse import urlsplit

from ..config.settings import GraderSettings
from ..core.checks import Case, Check
from ..core.errors import InputError
from ..core.hashing import digest
from ..core.replies import without_header_values
from ..rules.graded import Graded
from .benchmark import Benchmark


def briefed(case: Case, benchmark: Benchmark, settings: GraderSettings) -> Case:
    def brief(check: Check) -> Check:
        if not isinstance(check.verifier, Graded):
            return check
        task = check.verifier.task or _task(benchmark, case, check.turn or 1)
        verifier = replace(check.verifier, task=task, grader=_identity(settings))
        return replace(check, spec=verifier)

    return replace(case, checks=list(map(brief, case.checks)))


def require_grader(cases: Iterable[Case], settings: GraderSettings) -> None:
    graded = ((case, each) for case in cases for each in case.checks if each.verifier.asks_grader)
    if not settings.name and (first := next(graded, None)):
        case, check = first
        raise InputError(
            f"sample {case.id}: a model must grade {check.rule or check.kind}; name one with "
            "--ifevalcode-grader=MODEL"
        )


def _task(benchmark: Benchmark, case: Case, turn: int) -> str:
    """As an agent gets it, which is without a repository's files."""
    messages = benchmark.agent_prompt(case, [""] * (turn - 1)).messages
    return "\n\n".join(each["content"] for each in messages if each["role"] == "user")


def _identity(settings: GraderSettings) -> str:
    """A new key, which an address may hold, makes no new grader."""
    url = urlsplit(settings.api_base or "")
    address = url.netloc.rpartition("@")[2], url.path.rstrip("/")
    return digest(settings.name, address, without_header_values(dict(settings.param)))
