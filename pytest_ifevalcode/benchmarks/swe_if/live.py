"""Live-SWE-IF: LiveCodeBench's contest problems."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from ...config.settings import SampleSettings
from ...core.checks import Reason, Verdict
from ...core.hashing import Deferred
from ...core.jobs import Job, Outcome, Sandbox, Toolchain
from ...core.row import Row
from ...core.text import clip
from ...core.verifier import Context, Submission, Verifier
from ...languages import proof
from ...languages.extraction import find_code
from ...languages.python.inlining import inline_imports
from ...languages.python.older import CONTEST_COMMAND
from ...languages.quoting import quote_locations
from ...rules.verdicts import NO_CODE, require_sound
from ...samples.fields import read_structure
from .adapter import CodingTask, SweIf
from .libraries import live_toolchains
from .live_tests import ContestTest, decode, defer_field, same_output, same_value

_PROGRAM = "Write a Python program that reads standard input and prints the answer."
_FUNCTION = (
    "Write a Python function called solve that returns the answer{}. It must not read standard "
    "input, and your code must not call it."
)
_METHOD = re.compile(r"^[ \t]*def (?P<name>\w+)\((?P<parameters>.*)\)", re.MULTILINE)
SECONDS = 12


class LiveSweIf(SweIf):
    name = "live-swe-if"
    datasets = (name, "starter-live")
    fields = ("question_id", "question_content", "public_test_cases", "private_test_cases")
    kind = "live"
    temperature = 0.2

    def task(self, row: Row, settings: SampleSettings) -> CodingTask:
        try:
            public = decode(json.dumps(read_structure(row, "public_test_cases", list)))
        except ValueError as error:
            raise row.error(f"public_test_cases: {error}") from None
        starter = row.text("starter_code", "")
        is_functional = public[0].functional if public else bool(starter.strip())
        request, names = _function_request(starter) if is_functional else (_PROGRAM, [])
        row.require("private_test_cases")
        tests = ContestTests(
            defer_field(row, "private_test_cases"),
            defer_field(row, "public_test_cases"),
            settings.python_package,
            entry_points=names,
        )
        question = f"{request}\n\n{row.required_text('question_content')}"
        tags = row.text("difficulty", "").lower().split()
        reference = row.text("reference", "")
        return CodingTask(row.identifier("question_id"), question, tests, reference, tags)


def _function_request(starter: str) -> tuple[str, list[str]]:
    """Return the request for a function, and the names that the answer may give it."""
    methods = _METHOD.findall(starter)
    method, signature = methods[-1] if methods else ("solve", "")
    parameters = [name for name in re.findall(r"(\w+)\s*:", signature) if name != "self"]
    order = f", and whose parameters are {', '.join(parameters)}" if parameters else ""
    return _FUNCTION.format(order), ["solve", method]


@dataclass(frozen=True)
class ContestTests(Verifier):
    """Judges an answer with a contest's tests, each in a process of its own."""

    private: Deferred
    public: Deferred
    """The public tests count only where there are no private ones."""
    packages: Sequence[str] = field(default=(), compare=False)

    @property
    def toolchains(self) -> Sequence[Toolchain]:
        return live_toolchains("", self.packages)

    def loaded(self) -> Self:
        return replace(
            self, private=self.private.load_into_memory(), public=self.public.load_into_memory()
        )

    def probe(self, context: Context) -> None:
        test = ContestTest("21\n", "42\n", functional=False)
        right = "print(2 * int(input()))\n"
        wrong = "print(3 * int(input()))\n"
        require_sound(
            "the contests' Python",
            lambda code: _run(test, code, (), live_toolchains(code, ()), context.sandbox),
            right,
            wrong,
        )

    def verify(self, submission: Submission, context: Context) -> Verdict:
        code = find_code(submission.text, "python", self.entry_points)
        if code is None:
            return NO_CODE
        try:
            tests = decode(self.private.load()) or decode(self.public.load())
        except ValueError as error:
            return proof.broken_check(f"private_test_cases cannot be read: {error}")
        if not tests:
            return proof.broken_check("the problem has no tests")
        toolchains = live_toolchains(code, self.packages)
        names = self.entry_points or ["solve"]
        for number, test in enumerate(tests, 1):
            verdict = _run(test, code, names, toolchains, context.sandbox)
            if not verdict.passed:
                detail = f"test {number} of {len(tests)}: {verdict.detail}"
                return quote_locations(replace(verdict, detail=detail), {"answer.py": code})
        return Verdict("passed").with_program({"answer.py": code})


def _run(
    test: ContestTest,
    code: str,
    names: Sequence[str],
    toolchains: Sequence[Toolchain],
    sandbox: Sandbox,
) -> Verdict:
    command = [*CONTEST_COMMAND, "-c", inline_imports(f"{__package__}.drivers.contest")]
    if test.functional:
        command += names
        try:
            for argument in test.input.split("\n"):
                if argument.strip():
                    json.loads(argument)
            json.loads(test.output)
        except (ValueError, RecursionError) as error:
            return proof.broken_check(f"an argument or the result is not JSON ({error})")
    job = Job(
        command,
        toolchains,
        {"answer.py": code},
        test.input,
        SECONDS,
        kept_output=8 * len(test.output) + 2**20,  # room for more digits and spaces
    )
    return _verdict_on(proof.run_driver(sandbox, job), test, names)


def _verdict_on(outcome: Outcome, test: ContestTest, names: Sequence[str]) -> Verdict:
    word, _, payload = outcome.report.partition(b" ")
    if word == b"invalid":
        return proof.compile_error(proof.decode_output(payload).strip())
    if word == b"tampered":
        return proof.tampering(proof.decode_output(payload).strip())
    verdict = proof.over_limit(outcome) or _crash(outcome)
    if verdict:
        return verdict
    if test.functional and word != b"returned":
        return Verdict("failed", Reason.EARLY_EXIT, f"it ended before {names[0]} returned")
    if test.functional:
        got = payload.decode(errors="replace")
        is_right = _is_same_json(got, test.output)
    else:
        got = outcome.stdout.decode(errors="replace")
        is_right = same_output(got, test.output)
    if is_right:
        return Verdict("passed")
    texts = {"input": test.input, "expected": test.output, "got": got}
    detail = "\n".join(f"{name}: {clip(repr(text[:200]))}" for name, text in texts.items())
    return Verdict("failed", Reason.WRONG_RESULT, f"the result differs\n{detail}")


def _crash(outcome: Outcome) -> Verdict | None:
    if not outcome.exit_code:
        return None
    stderr = proof.decode_output(outcome.stderr)
    detail = f"it ended with status {outcome.exit_code}\n{proof.last_lines(stderr)}".strip()
    output = proof.decode_output(outcome.stdout + outcome.stderr)
    locations = proof.locations_in_messages(stderr)[::-1]
    return Verdict("failed", Reason.RUNTIME_ERROR, detail, output=output, locations=locations)


def _is_same_json(got: str, expected: str) -> bool:
    try:
        return same_value(json.loads(got), json.loads(expected))
    except (ValueError, RecursionError):
        return False
