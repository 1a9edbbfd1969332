"""Judges one turn: screens its tests, runs those that are fit, and explains the first failure."""

import functools
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ...core.checks import Reason, Verdict
from ...core.jobs import Sandbox, Toolchain
from ...core.text import clip
from ...core.verifier import Context, Submission, Verifier
from ...languages.extraction import find_code
from ...languages.quoting import quote_locations
from ...rules.verdicts import NO_CODE, require_sound
from .comparison import failure_of
from .libraries import REMEDY, require_working, toolchains
from .parsing import Style, TurnTest, read_test, written_call
from .running import DriverReport, Event, TurnSuite, run_tests, turn_files
from .screening import Screening, screen, unreadable_tests


@dataclass(frozen=True)
class TurnTests(TurnSuite, Verifier):
    """Runs one function's tests on the code of all turns so far."""

    def verify(self, submission: Submission, context: Context) -> Verdict:
        codes = codes_of(submission.texts, [*self.earlier, self.function])
        return judge_turn(context.sandbox, self, codes)

    @property
    def toolchains(self) -> Sequence[Toolchain]:
        return toolchains(self.packages, self.style)

    def probe(self, context: Context) -> None:
        style: Style = "value" if self.style == "value" else "printed"
        arguments = "mpz(21), np.int64(1)"
        test_input = f"(({arguments}), {{}})" if style == "value" else f"({arguments})"
        test = read_test(1, {"input": test_input, "output": "42"}, style)
        suite = TurnSuite("f", style, [test], packages=self.packages)
        right = "def f(n, _):\n    return n * 2\n"
        wrong = "def f(n, _):\n    return n * 3\n"
        require_sound(
            "the python toolchain",
            lambda code: judge_turn(context.sandbox, suite, [code]),
            right,
            wrong,
            REMEDY,
        )

    @property
    def probed_as(self) -> Hashable:
        return type(self), self.style == "value"

    def flaws(self) -> Iterator[str]:
        # The verdict already names them if it is a skip, or the reference's pass.
        if self.readable_tests and not self.reference:
            for unfit in unreadable_tests(self):
                yield str(unfit)
        if _expects_nothing(self):
            yield "every test expects None, so a function that does nothing passes"


def codes_of(replies: Sequence[str], names: Sequence[str]) -> list[str | None]:
    """Return the code in each turn's reply. Prompts and verdicts both take it from here."""
    return [_code_of(reply, name) for reply, name in zip(replies, names, strict=False)]


@functools.lru_cache(maxsize=512)  # each later turn's prompt and verdict need it again
def _code_of(reply: str, name: str) -> str | None:
    return find_code(reply, "python", [name], pick="last")


def judge_turn(sandbox: Sandbox, suite: TurnSuite, codes: Sequence[str | None]) -> Verdict:
    """Judge the last turn. `codes` has each turn's code, or None for a reply without any."""
    if not suite.tests:
        return Verdict("skipped", "no tests", f"{suite.function} has no tests")
    screening = screen(sandbox, suite)
    notes = "\n".join(str(unfit) for unfit in screening.unfit)
    reason = screening.unfit[0].cause if screening.unfit else ""
    if not screening.fit:
        return Verdict("skipped", reason, notes)
    if codes[-1] is None:
        return NO_CODE

    report = screening.reference
    if not _is_reference(codes, suite):  # The screening has just run that very code.
        report = run_tests(sandbox, suite, codes, screening.fit)
    failures = []
    for test in screening.fit:
        ending = report.endings.get(test.number)
        failure = _failure(suite, test, ending, screening) if ending else report.stopped
        if failure:
            failures.append((test, failure))

    facts = _facts(suite, screening, report, len(failures))
    files = {name: code for name, code in turn_files(codes).items() if code}
    if not failures:
        verdict = Verdict("passed", reason, notes, output=report.output, facts=facts)
        return verdict.with_program(files)
    if any(failure.reason == Reason.RUNTIME_ERROR for _, failure in failures):
        require_working(sandbox, suite.style, suite.packages, "\n\n".join(files.values()))
    test, failure = failures[0]
    printed = report.endings.get(test.number, {}).get("printed", "")
    outputs = [clip(printed[:4000], lines=40), report.output]
    output = "\n".join(text for text in outputs if text)
    if failure.reason != Reason.COMPILE_ERROR:
        failure = replace(failure, detail=f"{failure.detail}\nin {_describe(suite, test)}")
    return quote_locations(replace(failure, output=output, facts=facts), files)


def _is_reference(codes: Sequence[str | None], suite: TurnSuite) -> bool:
    answer = [None if code is None else code.strip() for code in codes]
    return answer == [code.strip() for code in suite.reference]


def _facts(
    suite: TurnSuite, screening: Screening, report: DriverReport, failed: int
) -> dict[str, Any]:
    judged = len(screening.fit)
    facts: dict[str, Any] = {"tests_passed": judged - failed, "tests_judged": judged}
    if suite.dependencies:
        facts["reused"] = [name for name in suite.dependencies if name in report.entered]
    if screening.unfit:
        facts["tests_left_out"] = [unfit.number for unfit in screening.unfit]
    return facts


def _expects_nothing(suite: TurnSuite) -> bool:
    outputs = {test.output for test in suite.readable_tests}
    return suite.style != "stdin" and outputs == {"None"}


def _failure(
    suite: TurnSuite, test: TurnTest, ending: Event, screening: Screening
) -> Verdict | None:
    failure = failure_of(suite.style, test, screening.expected[test.number], ending)
    if failure:
        return failure
    # Any function returns None, so all that is left to go by is what it prints.
    reference_prints = screening.reference.endings.get(test.number, {}).get("printed")
    if _expects_nothing(suite) and suite.reference and not reference_prints and ending["printed"]:
        return Verdict("failed", Reason.WRONG_RESULT, "it prints where the reference does nothing")
    return None


def _describe(suite: TurnSuite, test: TurnTest) -> str:
    if suite.style == "stdin":
        test_input = f"stdin {test.input[:200]!r}"
    else:
        test_input = written_call(suite.function, test.input)
    return clip(f"test {test.number} of {len(suite.tests)}: {test_input}", width=190)
