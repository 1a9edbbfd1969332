"""Live-SWE-IF: LiveCodeBench's contest problems. Each test runs in a process of its own."""

from __future__ import annotations

import dataclasses
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from ...core.checks import Verdict
from ...core.jobs import Job, Outcome, Sandbox, Toolchain
from ...core.row import Row
from ...core.settings import Settings
from ...core.text import clip
from ...languages.proof import broken_check, compile_error, over_limit, shown, tampering, tool_fault
from ...languages.python.inlining import inlined
from ...languages.python.older import CONTEST_COMMAND
from .adapter import SweIf, Task, filled
from .instructions import structured
from .libraries import live_toolchains
from .live_tests import Test, decode, deferred
from .matching import same_output, same_value

SECONDS = 12
_PROGRAM = "Write a Python program that reads standard input and prints the answer."
_FUNCTION = (
    "Write a Python function called solve that returns the answer{}. It must not read standard "
    "input, and your code must not call it."
)
_METHOD = re.compile(r"^[ \t]*def (\w+)\((.*)\)", re.MULTILINE)


class LiveSweIf(SweIf):
    name = "live-swe-if"
    datasets = (name, "starter-live")
    fields = ("question_id", "question_content", "public_test_cases", "private_test_cases")
    kind = "live"
    temperature = 0.2

    def task(self, row: Row, settings: Settings) -> Task:
        try:
            public = decode(json.dumps(structured(row, "public_test_cases", list)))
        except ValueError as error:
            raise row.error(f"public_test_cases: {error}") from None
        starter = row.text("starter_code", "")
        request, names = _PROGRAM, []
        if public[0].functional if public else starter.strip():
            method, signature = [("solve", ""), *_METHOD.findall(starter)][-1]
            parameters = [name for name in re.findall(r"(\w+)\s*:", signature) if name != "self"]
            order = f", and whose parameters are {', '.join(parameters)}" if parameters else ""
            request, names = _FUNCTION.format(order), ["solve", method]
        row.require("private_test_cases")
        tests = {
            "private": deferred(row, "private_test_cases"),
            "public": deferred(row, "public_test_cases"),
            "packages": list(settings.python_package),
        }
        question = f"{request}\n\n{filled(row, 'question_content')}"
        tags = row.text("difficulty", "").lower().split()
        reference = row.text("reference", "")
        return Task(row.identifier("question_id"), question, names, tests, reference, tags)

    def test_toolchains(self, spec: Mapping[str, Any]) -> Sequence[Toolchain]:
        return live_toolchains("", spec["packages"])

    def probe_tests(self, sandbox: Sandbox) -> list[Verdict]:
        test = Test("21\n", "42\n", functional=False)
        answers = [f"print({n} * int(input()))\n" for n in (2, 3)]
        return [_run(test, code, (), live_toolchains(code, ()), sandbox) for code in answers]

    def run_tests(self, spec: Mapping[str, Any], code: str, sandbox: Sandbox) -> Verdict:
        try:
            tests = decode(spec["private"]) or decode(spec["public"])
        except ValueError as error:
            return broken_check(f"private_test_cases cannot be read: {error}")
        if not tests:
            return broken_check("the problem has no tests")
        toolchains = live_toolchains(code, spec["packages"])
        names = spec["entry_points"] or ["solve"]
        for number, test in enumerate(tests, 1):
            verdict = _run(test, code, names, toolchains, sandbox)
            if not verdict.passed:
                detail = f"test {number} of {len(tests)}: {verdict.detail}"
                return dataclasses.replace(verdict, detail=detail, program=code)
        return Verdict("passed", program=code)


def _run(
    test: Test, code: str, names: Sequence[str], toolchains: Sequence[Toolchain], sandbox: Sandbox
) -> Verdict:
    expected = None
    if test.functional:
        try:
            lines = [*filter(str.strip, test.input.split("\n")), test.output]
            expected = [json.loads(line) for line in lines][-1]
        except (ValueError, RecursionError) as error:
            return broken_check(f"an argument or the result is not JSON ({error})")
    driver = inlined(f"{__package__}.drivers.contest")
    job = Job(
        [*CONTEST_COMMAND, "-c", driver, *(names if test.functional else ())],
        toolchains,
        {"answer.py": code},
        test.input,
        SECONDS,
        kept_output=8 * len(test.output) + 2**20,  # room for more digits and spaces
    )
    outcome = sandbox.run(job)
    if not outcome.report.startswith(b"started\n"):
        raise tool_fault("starting Python", outcome)
    word, _, said = outcome.report.removeprefix(b"started\n").partition(b" ")
    if word == b"invalid":
        return compile_error(shown(said).strip())
    if word == b"tampered":
        return tampering(shown(said).strip())
    if verdict := over_limit(outcome) or _crash(outcome):
        return verdict
    if test.functional and word != b"returned":
        return Verdict("failed", "early exit", f"it ended before {names[0]} returned")
    got = (said if test.functional else outcome.stdout).decode(errors="replace")
    if _is_value(got, expected) if test.functional else same_output(got, test.output):
        return Verdict("passed")
    told = {"input": test.input, "expected": test.output, "got": got}
    detail = "\n".join(f"{name}: {clip(repr(text[:200]))}" for name, text in told.items())
    return Verdict("failed", "wrong result", f"the result differs\n{detail}")


def _crash(outcome: Outcome) -> Verdict | None:
    if not outcome.exit_code:
        return None
    last_words = "\n".join(shown(outcome.stderr).strip().split("\n")[-4:])
    detail = f"it ended with status {outcome.exit_code}\n{last_words}".strip()
    return Verdict("failed", "runtime error", detail, output=shown(outcome.stdout + outcome.stderr))


def _is_value(text: str, expected: object) -> bool:
    try:
        return same_value(json.loads(text), expected)
    except (ValueError, RecursionError):
        return False
