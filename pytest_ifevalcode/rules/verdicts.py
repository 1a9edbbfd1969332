"""The one door through which every verifier is called, and the one way to probe it."""

from __future__ import annotations

import traceback
from collections.abc import Callable
from dataclasses import replace
from typing import get_args

from ..core.checks import Reason, Status, Verdict
from ..core.errors import FatalFault, Fault
from ..core.text import fenced
from ..core.verifier import Context, Submission, Verifier
from ..languages import LANGUAGES
from ..languages.reasoning import without_reasoning
from ..repos.edits.rendering import as_diff

MAX_REPLY_CHARACTERS = 2_000_000
NO_CODE = Verdict("failed", Reason.NO_CODE, "the reply holds no code in the task's language")
SEE_THE_DOCTOR = "Run 'ifevalcode doctor'."


def verdict_on(verifier: Verifier, submission: Submission, context: Context) -> Verdict:
    """Any trouble but a `FatalFault` comes back as an error verdict."""
    if any(len(reply) > MAX_REPLY_CHARACTERS for reply in submission.texts):
        return Verdict(
            "failed", Reason.TOO_LONG, f"a reply may have {MAX_REPLY_CHARACTERS:,} characters"
        )
    if submission.refusal:
        return submission.refusal
    try:
        *earlier, text = map(without_reasoning, submission.texts)
        verdict = verifier.verify(replace(submission, text=text, earlier=earlier), context)
    except FatalFault:
        raise
    except Fault as fault:
        return Verdict("error", Reason.JUDGE, str(fault))
    except Exception as error:  # the benchmark or the rule may be a third party's
        frame = traceback.extract_tb(error.__traceback__)[-1]
        return Verdict("error", Reason.JUDGE, f"{error!r} in {frame.name}, line {frame.lineno}")
    if getattr(verdict, "status", None) not in get_args(Status):
        statuses = ", ".join(get_args(Status))
        return Verdict("error", Reason.JUDGE, f"it gave {verdict!r}, not a Verdict of {statuses}")
    if submission.unapplied:
        detail = "\n".join([verdict.detail, *submission.unapplied]).lstrip("\n")
        verdict = replace(verdict, detail=detail)
    return replace(verdict, diff=as_diff(submission.files)) if submission.files else verdict


def require_sound(
    what: str,
    judge: Callable[[str], Verdict],
    right: str,
    wrong: str | None,
    remedy: str = SEE_THE_DOCTOR,
) -> None:
    """Raises unless the right answer passes and the wrong one fails."""
    for answer, expected in ((right, "passed"), (wrong, "failed")):
        if answer is not None and (verdict := judge(answer)).status != expected:
            raise FatalFault(
                f"{what} does not work: a probe that should have {expected} gave "
                f"'{verdict.reason or verdict.status}'. {remedy}\n{verdict.detail}"
            )


def blank_reply(language: str) -> str:
    """A reply whose code is valid, and does nothing."""
    return fenced(LANGUAGES[language].blank if language in LANGUAGES else "", language)
