"""Runs a turn's tests as one job, and reads what its driver reports."""

from __future__ import annotations

import json
import signal
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ...core.checks import Verdict
from ...core.jobs import Job, Sandbox
from ...languages.proof import compile_error, over_limit, run_driver, shown
from ...languages.python.inlining import inlined
from .libraries import python, toolchains
from .spellings import Test

if TYPE_CHECKING:
    from .judging import TurnTests

SECONDS = 5
Event = dict[str, Any]
_EARLY_EXIT = Verdict("failed", "early exit", "it ended before the test was over")


@dataclass
class Trial:
    """What the code did with a turn's tests. Nothing in it is known to be honest."""

    endings: list[Event] = field(default_factory=list)
    """For each test that ended: `status`, `printed`, and what else the driver told during it."""
    readings: list[Event] = field(default_factory=list)
    """For each test, if asked for: the expected value as `reading`, or else `unreadable`."""
    entered: set[str] = field(default_factory=set)
    """The earlier turns' functions that were called."""
    stopped: Verdict = _EARLY_EXIT
    """Why the remaining tests did not end."""
    output: str = ""

    def by_number(self, tests: Sequence[Test]) -> dict[int, Event]:
        return {test["number"]: each for test, each in zip(tests, self.endings, strict=False)}


def run_tests(
    sandbox: Sandbox,
    turn: TurnTests,
    codes: Sequence[str | None],
    tests: Sequence[Test],
    *,
    read: bool = False,
    watch: Collection[str] = (),
) -> Trial:
    """Only with `read`, which is for the data set's own code, does the job see expected values."""
    style = turn.style
    kept = 2**18 + 20 * max(len(test["output"]) for test in tests)
    readings = [[test["input"], test["output"] if style == "value" else "0"] for test in tests]
    order = {
        "style": style,
        "function": turn.function,
        "dependencies": turn.dependencies,
        "sources": {f"turn{n}.py": code for n, code in enumerate(codes, 1) if code is not None},
        "inputs": [test["input"] for test in tests],
        "readings": readings if read and style != "stdin" else [],
        "watch": list(watch),
        "kept": kept,
    }
    job = Job(
        python(style, inlined(f"{__package__}.drivers.turn")),
        toolchains(turn.packages, style),
        {"job.json": json.dumps(order)},
        seconds=SECONDS,
        kept_output=4 * kept * len(tests),
    )
    outcome = run_driver(sandbox, job, excused=lambda ended: bool(ended.exceeded))
    trial = _read_report(outcome.report)
    trial.output = shown(outcome.stdout + outcome.stderr)
    if outcome.exceeded or outcome.exit_code:
        del trial.endings[len(tests) - 1 :]  # a limit may be seen only once the job is over
        status = outcome.exit_code
        trial.stopped = over_limit(outcome) or ended_badly(128 - status if status > 128 else status)
    if outcome.exceeded and trial.endings:
        # The limits are each test's own, so one that met them in company starts a new job.
        rest = run_tests(sandbox, turn, codes, tests[len(trial.endings) :], watch=watch)
        trial.endings += rest.endings
        trial.entered |= rest.entered
        trial.stopped, trial.output = rest.stopped, rest.output
    return trial


def ended_badly(status: int) -> Verdict:
    """A negative status is a signal."""
    cause = signal.strsignal(-status) if -signal.NSIG < status < 0 else f"exit status {status}"
    return Verdict("failed", "runtime error", f"it ended with: {cause}")


def _read_report(report: bytes) -> Trial:
    trial = Trial()
    ending: Event = {}
    for line in report.splitlines():
        try:
            event = json.loads(line)
        except (ValueError, RecursionError):
            event = None
        match event:
            case {"entered": str(name)}:
                trial.entered.add(name)
            case {"reading": _} | {"unreadable": str()}:
                trial.readings.append(event)
            case {"invalid": str(detail)}:
                trial.stopped = compile_error(detail)
            case {"result": _} | {"error": str()} | {"called": True} | {"touched": str()}:
                ending = event | ending
            case {"agreeable": str()}:
                ending = event | ending
            case {"status": int(), "printed": str()}:
                trial.endings.append(ending | event)
                ending = {}
            case _:
                trial.stopped = Verdict("failed", "wrong result", "its result is far too large")
                break
    return trial
