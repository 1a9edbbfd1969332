"""The one door through which every benchmark's checks are judged."""

from __future__ import annotations

import traceback
from collections.abc import Sequence
from typing import get_args

from ..core.benchmark import Benchmark
from ..core.checks import Check, Status, Verdict
from ..core.errors import FatalFault, Fault
from ..core.jobs import Sandbox
from ..core.text import fenced
from ..languages import LANGUAGES
from ..languages.reasoning import without_reasoning

MAX_REPLY_CHARACTERS = 2_000_000


def verdict_on(
    benchmark: Benchmark, check: Check, replies: Sequence[str], sandbox: Sandbox
) -> Verdict:
    """Any trouble but a `FatalFault` comes back as an error verdict."""
    if any(len(reply) > MAX_REPLY_CHARACTERS for reply in replies):
        return Verdict(
            "failed", "too long", f"a reply may have {MAX_REPLY_CHARACTERS:,} characters"
        )
    try:
        verdict = benchmark.judge(check, [without_reasoning(reply) for reply in replies], sandbox)
    except FatalFault:
        raise
    except Fault as fault:
        return Verdict("error", "judge", str(fault))
    except Exception as error:  # the benchmark or the rule may be a third party's
        frame = traceback.extract_tb(error.__traceback__)[-1]
        return Verdict("error", "judge", f"{error!r} in {frame.name}, line {frame.lineno}")
    if getattr(verdict, "status", None) not in get_args(Status):
        statuses = ", ".join(get_args(Status))
        return Verdict("error", "judge", f"it gave {verdict!r}, not a Verdict of {statuses}")
    return verdict


def blank_reply(language: str) -> str:
    """A reply whose code is valid, and does nothing."""
    return fenced(LANGUAGES[language].blank if language in LANGUAGES else "", language)
