"""Runs an instruction check in IFEvalCode's form: a Python function of the reply's text."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Sequence

from ..core.checks import Verdict
from ..core.errors import FatalFault
from ..core.jobs import Job, Sandbox, Toolchain
from ..languages import javascript, python
from ..languages.proof import broken_check, prove

_LIBRARY = re.compile(rf"\b(?:{'|'.join(python.LIBRARY_MODULES)})\b")


def instruction_toolchains(checker: str, packages: Sequence[str] = ()) -> Sequence[Toolchain]:
    """Most checkers need only the standard library, so the rest is installed when one names it."""
    return [
        *(python.libraries(packages) if packages or _LIBRARY.search(checker) else ()),
        *(javascript.LANGUAGE.toolchains if "execjs" in checker else ()),
    ]


def judge_instruction(
    sandbox: Sandbox, reply: str, checker: str, packages: Sequence[str] = ()
) -> Verdict:
    if not checker.strip():
        return broken_check("the instruction check is empty")
    checker = python.LANGUAGE.mend(checker)
    job = Job(
        ["python", "-c", python.driver_source("instruction.py")],
        instruction_toolchains(checker, packages),
        {"check.py": checker, "reply.md": reply},
    )
    return dataclasses.replace(prove(sandbox, job, "instruction"), program=checker)


def probe_instruction(sandbox: Sandbox) -> None:
    checker = "def check_instruction(response):\n    assert response == 'passed'\n"
    for expected in ("passed", "failed"):
        verdict = judge_instruction(sandbox, expected, checker)
        if verdict.status != expected:
            raise FatalFault(f"instruction checks do not work: {verdict.reason} {verdict.detail}")
