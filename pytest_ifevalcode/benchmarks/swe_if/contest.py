"""Judges an answer with a contest's tests. Each runs in a process of its own."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from ...core.checks import Reason, Verdict
from ...core.hashing import Deferred
from ...core.jobs import Job, Outcome, Sandbox, Toolchain
from ...core.text import clip
from ...core.verifier import Context, Submission, Verifier
from ...languages.extraction import find_code
from ...languages.locating import diagnosed, located
from ...languages.proof import broken_check, compile_error, over_limit, run_driver, shown, tampering
from ...languages.python.inlining import inlined
from ...languages.python.older import CONTEST_COMMAND
from ...rules.verdicts import NO_CODE, require_sound
from .libraries import live_toolchains
from .live_tests import Test, decode
from .matching import same_output, same_value

SECONDS = 12


@dataclass(frozen=True)
class ContestTests(Verifier):
    private: Deferred
    public: Deferred
    """They count only where there are no private ones."""
    packages: Sequence[str] = field(default=(), compare=False)

    @property
    def toolchains(self) -> Sequence[Toolchain]:
        return live_toolchains("", self.packages)

    def loaded(self) -> Self:
        return replace(self, private=self.private.held(), public=self.public.held())

    def probe(self, context: Context) -> None:
        test = Test("21\n", "42\n", functional=False)
        right, wrong = (f"print({n} * int(input()))\n" for n in (2, 3))
        require_sound(
            "the contests' Python",
            lambda code: _run(test, code, (), live_toolchains(code, ()), context.sandbox),
            right,
            wrong,
        )

    def verify(self, submission: Submission, context: Context) -> Verdict:
        if (code := find_code(submission.text, "python", self.entry_points)) is None:
            return NO_CODE
        try:
            tests = decode(self.private.load()) or decode(self.public.load())
        except ValueError as error:
            return broken_check(f"private_test_cases cannot be read: {error}")
        if not tests:
            return broken_check("the problem has no tests")
        toolchains = live_toolchains(code, self.packages)
        names = self.entry_points or ["solve"]
        for number, test in enumerate(tests, 1):
            verdict = _run(test, code, names, toolchains, context.sandbox)
            if not verdict.passed:
                detail = f"test {number} of {len(tests)}: {verdict.detail}"
                return located(replace(verdict, detail=detail), {"answer.py": code})
        return Verdict("passed").with_program({"answer.py": code})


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
    outcome = run_driver(sandbox, job)
    word, _, said = outcome.report.partition(b" ")
    if word == b"invalid":
        return compile_error(shown(said).strip())
    if word == b"tampered":
        return tampering(shown(said).strip())
    if verdict := over_limit(outcome) or _crash(outcome):
        return verdict
    if test.functional and word != b"returned":
        return Verdict("failed", Reason.EARLY_EXIT, f"it ended before {names[0]} returned")
    got = (said if test.functional else outcome.stdout).decode(errors="replace")
    if _is_value(got, expected) if test.functional else same_output(got, test.output):
        return Verdict("passed")
    told = {"input": test.input, "expected": test.output, "got": got}
    detail = "\n".join(f"{name}: {clip(repr(text[:200]))}" for name, text in told.items())
    return Verdict("failed", Reason.WRONG_RESULT, f"the result differs\n{detail}")


def _crash(outcome: Outcome) -> Verdict | None:
    if not outcome.exit_code:
        return None
    last_words = "\n".join(shown(outcome.stderr).strip().split("\n")[-4:])
    detail = f"it ended with status {outcome.exit_code}\n{last_words}".strip()
    output, places = shown(outcome.stdout + outcome.stderr), diagnosed(shown(outcome.stderr))[::-1]
    return Verdict("failed", Reason.RUNTIME_ERROR, detail, output=output, places=places)


def _is_value(text: str, expected: object) -> bool:
    try:
        return same_value(json.loads(text), expected)
    except (ValueError, RecursionError):
        return False
