"""What verifiers of every kind share: the verdict on a reply with no code, and probing."""

import traceback
from collections.abc import Callable

from ..core.checks import Reason, Verdict
from ..core.errors import FatalFault, Fault
from ..core.text import fence_code
from ..languages import LANGUAGES

NO_CODE = Verdict("failed", Reason.NO_CODE, "the reply holds no code in the task's language")
SEE_THE_DOCTOR = "Run 'ifevalcode doctor'."


def cause_of(error: Exception) -> str:
    """Describe what a verifier raised. For a crash, say where it happened."""
    if isinstance(error, Fault):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{error!r} in {frame.name}, line {frame.lineno}"


def require_sound(
    subject: str,
    judge: Callable[[str], Verdict],
    right: str,
    wrong: str | None,
    remedy: str = SEE_THE_DOCTOR,
) -> None:
    """Raise `FatalFault` unless the right answer passes and the wrong one fails."""
    for answer, expected in ((right, "passed"), (wrong, "failed")):
        if answer is None:
            continue
        verdict = judge(answer)
        if verdict.status != expected:
            raise FatalFault(
                f"{subject} does not work: a probe that should have {expected} gave "
                f"'{verdict.reason or verdict.status}'. {remedy}\n{verdict.detail}"
            )


def blank_code(language: str) -> str:
    """Return code that is valid, and does nothing."""
    return LANGUAGES[language].blank if language in LANGUAGES else ""


def blank_reply(language: str) -> str:
    return fence_code(blank_code(language), language)
