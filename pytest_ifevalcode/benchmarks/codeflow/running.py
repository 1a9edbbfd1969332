"""Runs a turn's tests as one job, and reads what its driver reports."""

import json
import signal
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...core.checks import Reason, Verdict
from ...core.jobs import Job, Sandbox
from ...languages.proof import compile_error, decode_output, over_limit, run_driver
from ...languages.python.inlining import inline_imports
from .libraries import python_command, toolchains
from .parsing import Style, TurnTest

SECONDS = 5
Event = dict[str, Any]
_EARLY_EXIT = Verdict("failed", Reason.EARLY_EXIT, "it ended before the test was over")


@dataclass(frozen=True)
class TurnSuite:
    """The tests of one turn's function, with all that it takes to run them."""

    function: str
    style: Style
    tests: Sequence[TurnTest]
    reference: Sequence[str] = ()
    """The data set's code for each turn so far."""
    earlier: Sequence[str] = ()
    """The functions of the turns before."""
    dependencies: Sequence[str] = ()
    packages: Sequence[str] = field(default=(), compare=False)

    @property
    def readable_tests(self) -> list[TurnTest]:
        return [test for test in self.tests if not test.unreadable]


@dataclass
class DriverReport:
    """What the driver says that the code did with the tests. The code may have forged it."""

    endings: dict[int, Event] = field(default_factory=dict)
    """By the number of each test that ended: `status`, `printed`, and its other events."""
    readings: list[Event] = field(default_factory=list)
    """For each test, if asked for: the expected value as `reading`, or else `unreadable`."""
    entered: set[str] = field(default_factory=set)
    """The earlier turns' functions that were called."""
    stopped: Verdict = _EARLY_EXIT
    """Why the remaining tests did not end."""
    output: str = ""


def run_tests(
    sandbox: Sandbox,
    suite: TurnSuite,
    codes: Sequence[str | None],
    tests: Sequence[TurnTest],
    *,
    read: bool = False,
    watch: Collection[str] = (),
) -> DriverReport:
    """Run these of the suite's tests on the code of all turns so far.

    With `read`, the job also evaluates the expected values. It never sees them otherwise, so `read`
    is only for the data set's own code. It reports the first call of a function named in `watch`.
    """
    job = _job(suite, codes, tests, read=read, watch=watch)
    outcome = run_driver(sandbox, job, excused=lambda ended: bool(ended.exceeded))
    report = _read_report(outcome.report, tests)
    report.output = decode_output(outcome.stdout + outcome.stderr)
    if outcome.exceeded or outcome.exit_code:
        report.endings.pop(tests[-1].number, None)  # a limit may be seen only once the job is over
        status = outcome.exit_code
        if status > 128:  # as a shell reports a signal
            status = 128 - status
        report.stopped = over_limit(outcome) or ended_badly(status)
    if outcome.exceeded and report.endings:
        # Each test has the limits to itself, so one that met them after others starts a new job.
        rest = run_tests(sandbox, suite, codes, tests[len(report.endings) :], watch=watch)
        report.endings |= rest.endings
        report.entered |= rest.entered
        report.stopped = rest.stopped
        report.output = rest.output
    return report


def _job(
    suite: TurnSuite,
    codes: Sequence[str | None],
    tests: Sequence[TurnTest],
    *,
    read: bool,
    watch: Collection[str],
) -> Job:
    kept_bytes = 2**18 + 20 * max(len(test.output) for test in tests)
    readings = []
    if read and suite.style != "stdin":
        for test in tests:
            expected = test.output if suite.style == "value" else "0"  # Only a value is code.
            readings.append([test.input, expected])
    for_driver = {
        "style": suite.style,
        "function": suite.function,
        "dependencies": suite.dependencies,
        "sources": turn_files(codes),
        "inputs": [test.input for test in tests],
        "readings": readings,
        "watch": list(watch),
        "kept": kept_bytes,
    }
    return Job(
        python_command(suite.style, inline_imports(f"{__package__}.drivers.turn")),
        toolchains(suite.packages, suite.style),
        {"job.json": json.dumps(for_driver)},
        seconds=SECONDS,
        kept_output=4 * kept_bytes * len(tests),
    )


def turn_files(codes: Sequence[str | None]) -> dict[str, str]:
    return {f"turn{turn}.py": code for turn, code in enumerate(codes, 1) if code is not None}


def ended_badly(status: int) -> Verdict:
    """Return the verdict on a process that ended with this status. A negative one is a signal."""
    cause = signal.strsignal(-status) if -signal.NSIG < status < 0 else f"exit status {status}"
    return Verdict("failed", Reason.RUNTIME_ERROR, f"it ended with: {cause}")


def _read_report(lines: bytes, tests: Sequence[TurnTest]) -> DriverReport:
    report = DriverReport()
    endings = []
    ending: Event = {}
    for line in lines.splitlines():
        try:
            event = json.loads(line)
        except (ValueError, RecursionError):
            event = None
        match event:
            case {"entered": str(name)}:
                report.entered.add(name)
            case {"reading": _} | {"unreadable": str()}:
                report.readings.append(event)
            case {"invalid": str(detail)}:
                report.stopped = compile_error(detail)
            case {"result": _} | {"error": str()} | {"called": True} | {"touched": str()}:
                ending = event | ending
            case {"agreeable": str()}:
                ending = event | ending
            case {"status": int(), "printed": str()}:
                endings.append(ending | event)
                ending = {}
            case _:
                report.stopped = Verdict(
                    "failed", Reason.WRONG_RESULT, "its result is far too large"
                )
                break
    numbers = [test.number for test in tests]
    report.endings = dict(zip(numbers, endings, strict=False))
    return report
