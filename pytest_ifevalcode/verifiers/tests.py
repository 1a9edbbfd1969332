"""Judges an answer's code with a check in IFEvalCode's form."""

from __future__ import annotations

import dataclasses
import re
import weakref
from collections.abc import Sequence

from ..core.checks import Verdict
from ..core.errors import FatalFault
from ..core.jobs import Sandbox, Toolchain
from ..languages import LANGUAGES
from ..languages.base import Attempt
from ..languages.proof import broken_check
from ..languages.python import libraries

NO_CODE = Verdict("failed", "no code", "the reply holds no code in the task's language")

_seen_working: weakref.WeakKeyDictionary[Sandbox, set[str]] = weakref.WeakKeyDictionary()


def correctness_toolchains(language: str, packages: Sequence[str] = ()) -> Sequence[Toolchain]:
    return libraries(packages) if language == "python" else LANGUAGES[language].toolchains


def judge_correctness(
    sandbox: Sandbox,
    language: str,
    code: str | None,
    check: str,
    entry_points: Sequence[str] = (),
    packages: Sequence[str] = (),
) -> Verdict:
    support = LANGUAGES[language]
    if not check.strip():
        return broken_check("the correctness check is empty")
    if support.check_name not in check:
        return broken_check(f"the correctness check does not define {support.check_name}")
    if code is None:
        return NO_CODE
    check = support.mend(check)
    names = [part for name in entry_points for part in re.findall(r"[\w$-]+", name)]
    toolchains = correctness_toolchains(language, packages)
    verdict = support.judge(sandbox, Attempt(code, check, names, toolchains))
    working = _seen_working.setdefault(sandbox, set())
    if verdict.passed:
        working.add(language)
    elif language not in working:
        # A damaged toolchain looks like a wrong answer, so see it work before blaming anyone.
        probe(sandbox, language, wrong_too=False)
    return dataclasses.replace(verdict, program=f"{code.rstrip()}\n\n{check.rstrip()}\n")


def probe(sandbox: Sandbox, language: str, *, wrong_too: bool = True) -> None:
    """Raises unless a right answer passes and a wrong one fails."""
    support = LANGUAGES[language]
    right, check = support.probe
    answers = {"passed": right, "failed": right.replace("42", "41")}
    for expected in ("passed", "failed") if wrong_too else ("passed",):
        verdict = support.judge(sandbox, Attempt(answers[expected], check, (), support.toolchains))
        if verdict.status != expected:
            raise FatalFault(
                f"the {language} toolchain does not work: a probe that should have {expected} gave "
                f"'{verdict.reason or verdict.status}'. Run 'ifevalcode doctor'.\n{verdict.detail}"
            )
    _seen_working.setdefault(sandbox, set()).add(language)
