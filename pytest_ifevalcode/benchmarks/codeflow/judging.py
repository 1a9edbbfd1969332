"""The verdict on one turn."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ...core.checks import Reason, Verdict
from ...core.jobs import Sandbox, Toolchain
from ...core.text import clip
from ...core.verifier import Context, Submission, Verifier
from ...languages.extraction import find_code
from ...languages.locating import located
from ...rules.verdicts import NO_CODE, require_sound
from .comparison import objection
from .libraries import REMEDY, require_working, toolchains
from .running import Event, run_tests
from .screening import Screening, screen, unreadable
from .spellings import Style, Test, read_test, written_call


@dataclass(frozen=True)
class TurnTests(Verifier):
    """Runs one function's tests on the code of all turns so far."""

    function: str
    style: Style
    tests: Sequence[Test]
    reference: Sequence[str] = ()
    """The data set's code for each turn so far."""
    earlier: Sequence[str] = ()
    """The functions of the turns before."""
    dependencies: Sequence[str] = ()
    packages: Sequence[str] = field(default=(), compare=False)

    def verify(self, submission: Submission, context: Context) -> Verdict:
        codes = codes_of(submission.texts, [*self.earlier, self.function])
        return judge_turn(context.sandbox, self, codes)

    @property
    def toolchains(self) -> Sequence[Toolchain]:
        return toolchains(self.packages, self.style)

    def probe(self, context: Context) -> None:
        style: Style = "value" if self.style == "value" else "printed"
        arguments = "mpz(21), np.int64(1)"
        given = f"(({arguments}), {{}})" if style == "value" else f"({arguments})"
        test = read_test(1, {"input": given, "output": "42"}, style)
        turn = TurnTests("f", style, [test], packages=self.packages)
        right, wrong = (f"def f(n, _):\n    return n * {factor}\n" for factor in (2, 3))
        require_sound(
            "the python toolchain",
            lambda code: judge_turn(context.sandbox, turn, [code]),
            right,
            wrong,
            REMEDY,
        )

    @property
    def probed_as(self) -> Hashable:
        return type(self), self.style == "value"

    def flaws(self) -> Iterator[str]:
        found = unreadable(self)
        # A skip names them by itself, and so does the reference's pass.
        if len(found) < len(self.tests) and not self.reference:
            yield from map(str, found)
        if expects_nothing(self):
            yield "every test expects None, so a function that does nothing passes"


def codes_of(replies: Sequence[str], names: Sequence[str]) -> list[str | None]:
    """Prompts and verdicts both take a reply's code from here."""
    pairs = zip(replies, names, strict=False)
    return [find_code(reply, "python", [name], pick="last") for reply, name in pairs]


def judge_turn(sandbox: Sandbox, turn: TurnTests, codes: Sequence[str | None]) -> Verdict:
    """`codes` are those of all turns so far, with None for a reply that holds none."""
    screening = screen(sandbox, turn)
    notes = [str(each) for each in screening.unfit]
    reason = screening.unfit[0].cause if notes else ""
    if not turn.tests:
        return Verdict("skipped", "no tests", f"{turn.function} has no tests")
    if not screening.fit:
        return Verdict("skipped", reason, "\n".join(notes))
    if codes[-1] is None:
        return NO_CODE
    files = {f"turn{n}.py": code for n, code in enumerate(codes, 1) if code}
    if [code and code.strip() for code in codes] == [code.strip() for code in turn.reference]:
        trial, endings = screening.reference, screening.endings  # this very code has just run
    else:
        trial = run_tests(sandbox, turn, codes, screening.fit)
        endings = trial.by_number(screening.fit)
    failures = []
    for test in screening.fit:
        ending = endings.get(test["number"])
        if failure := _failure(turn, test, ending, screening) if ending else trial.stopped:
            failures.append((test, failure))
    facts: dict[str, Any] = {"tests_passed": len(screening.fit) - len(failures)}
    facts["tests_judged"] = len(screening.fit)
    if turn.dependencies:
        facts["reused"] = [name for name in turn.dependencies if name in trial.entered]
    if notes:
        facts["tests_left_out"] = [each.number for each in screening.unfit]
    if not failures:
        verdict = Verdict("passed", reason, "\n".join(notes), output=trial.output, facts=facts)
        return verdict.with_program(files)
    if any(failure.reason == Reason.RUNTIME_ERROR for _, failure in failures):
        require_working(sandbox, turn.style, turn.packages, "\n\n".join(files.values()))
    test, failure = failures[0]
    printed = clip(endings.get(test["number"], {}).get("printed", "")[:4000], lines=40)
    detail = failure.detail
    if failure.reason != Reason.COMPILE_ERROR:
        detail += f"\nin {_named(turn, test)}"
    output = "\n".join(filter(None, (printed, trial.output)))
    return located(replace(failure, detail=detail, output=output, facts=facts), files)


def expects_nothing(turn: TurnTests) -> bool:
    outputs = {test["output"] for test in turn.tests if "unreadable" not in test}
    return turn.style != "stdin" and outputs == {"None"}


def _failure(turn: TurnTests, test: Test, ending: Event, screening: Screening) -> Verdict | None:
    if failure := objection(turn.style, test, screening.expected[test["number"]], ending):
        return failure
    # Any function returns None, so all that is left to go by is what it prints.
    silent = not screening.endings.get(test["number"], {}).get("printed")
    if expects_nothing(turn) and turn.reference and silent and ending["printed"]:
        return Verdict("failed", Reason.WRONG_RESULT, "it prints where the reference does nothing")
    return None


def _named(turn: TurnTests, test: Test) -> str:
    given = (
        f"stdin {test['input'][:200]!r}"
        if turn.style == "stdin"
        else written_call(turn.function, test["input"])
    )
    return clip(f"test {test['number']} of {len(turn.tests)}: {given}", width=190)
