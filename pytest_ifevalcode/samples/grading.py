"""Tells a case's graded checks who grades them, and what the model was asked."""

from collections.abc import Iterable
from dataclasses import replace
from urllib.parse import urlsplit

from ..config.settings import GraderSettings
from ..core.checks import Case
from ..core.errors import InputError
from ..core.hashing import digest
from ..core.replies import without_header_values
from ..rules.graded import Graded
from .benchmark import Benchmark


def with_grader(case: Case, benchmark: Benchmark, settings: GraderSettings) -> Case:
    """Return the case with the task and the grader filled in on each graded check."""
    checks = []
    for check in case.checks:
        if isinstance(check.verifier, Graded):
            task = check.verifier.task or _task(benchmark, case, check.turn or 1)
            verifier = replace(check.verifier, task=task, grader=_identity(settings))
            check = replace(check, spec=verifier)
        checks.append(check)
    return replace(case, checks=checks)


def require_grader(cases: Iterable[Case], settings: GraderSettings) -> None:
    if settings.name:
        return
    for case in cases:
        for check in case.checks:
            if check.verifier.asks_grader:
                raise InputError(
                    f"sample {case.id}: a model must grade {check.rule or check.kind}; name one "
                    "with --ifevalcode-grader=MODEL"
                )


def _task(benchmark: Benchmark, case: Case, turn: int) -> str:
    """Return the task as an agent gets it, which is without a repository's files."""
    messages = benchmark.agent_prompt(case, [""] * (turn - 1)).messages
    requests = [message["content"] for message in messages if message["role"] == "user"]
    return "\n\n".join(requests)


def _identity(settings: GraderSettings) -> str:
    """Hash the grader. A new key, which an address may hold, makes no new grader."""
    url = urlsplit(settings.api_base or "")
    host = url.netloc.rpartition("@")[2]
    address = (host, url.path.rstrip("/"))
    return digest(settings.name, address, without_header_values(dict(settings.param)))
