"""Decides which of a turn's tests can judge an answer. No answer has a part in that."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ...core.checks import Verdict
from ...core.errors import Fault
from ...core.jobs import Sandbox
from .comparison import objection
from .libraries import require_working
from .running import Event, Trial, run_tests
from .spellings import Test

if TYPE_CHECKING:
    from .judging import TurnTests

# A test that the reference fails after calling one of these was recorded elsewhere or earlier.
_OUTSIDE_WORLD = {
    "date-bound": "time time_ns gmtime localtime ctime strftime datetime.now datetime.utcnow "
    "datetime.today date.today",
    "machine-bound": "getcwd stat lstat listdir scandir open readlink access uname gethostname "
    "getaddrinfo getpid getuid cpu_count id mktime datetime.astimezone datetime.timestamp "
    "datetime.fromtimestamp _Environ.__getitem__",
    "random": "urandom Random.random Random.getrandbits",
}
_CAUSES = {name: cause for cause, names in _OUTSIDE_WORLD.items() for name in names.split()}


@dataclass(frozen=True)
class Unfit:
    number: int
    cause: str
    detail: str

    def __str__(self) -> str:
        return f"test {self.number} is left out ({self.cause}): {self.detail}"


@dataclass
class Screening:
    fit: list[Test] = field(default_factory=list)
    unfit: list[Unfit] = field(default_factory=list)
    expected: dict[int, object] = field(default_factory=dict)
    """The values of Repo's outputs, by test number."""
    reference: Trial = field(default_factory=Trial)
    endings: dict[int, Event] = field(default_factory=dict)
    """How the reference ended each test, by its number."""


def unreadable(turn: TurnTests) -> list[Unfit]:
    tests = (test for test in turn.tests if "unreadable" in test)
    return [Unfit(test["number"], "unreadable test", test["unreadable"]) for test in tests]


def screen(sandbox: Sandbox, turn: TurnTests) -> Screening:
    found = Screening(unfit=unreadable(turn))
    tests = [test for test in turn.tests if "unreadable" not in test]
    has_calls = turn.style != "stdin"
    if tests and (turn.reference or has_calls):
        found.reference = run_tests(sandbox, turn, turn.reference, tests, read=True)
    readings = found.reference.readings if has_calls else [{}] * len(tests)
    if len(readings) < len(tests):
        cause = found.reference.stopped.detail
        raise Fault(f"the tests of {turn.function} could not be read: {cause}")
    found.endings = found.reference.by_number(tests)
    failures = []
    for test, reading in zip(tests, readings, strict=False):
        number = test["number"]
        expected = found.expected[number] = reading.get("reading")
        if "unreadable" in reading:
            found.unfit.append(Unfit(number, "unreadable test", reading["unreadable"]))
        elif (ending := found.endings.get(number)) and (
            failure := objection(turn.style, test, expected, ending)
        ):
            failures.append((test, failure))
    if any("error" in ending for ending in found.endings.values()):
        require_working(sandbox, turn.style, turn.packages, "\n".join(turn.reference))
    found.unfit += _excused(sandbox, turn, failures)
    found.unfit.sort(key=lambda each: each.number)
    left_out = {each.number for each in found.unfit}
    found.fit = [test for test in tests if test["number"] not in left_out]
    return found


def _excused(
    sandbox: Sandbox, turn: TurnTests, failures: Sequence[tuple[Test, Verdict]]
) -> Iterator[Unfit]:
    """The reference's failure alone does not excuse a test: it takes a cause that can be shown."""
    if not failures:
        return
    tests = [test for test, _ in failures]
    watched = run_tests(sandbox, turn, turn.reference, tests, watch=_CAUSES)
    for (test, failure), ending in zip(failures, watched.endings, strict=False):
        number, said = test["number"], "; ".join(failure.detail.split("\n")[:2])
        if missing := re.match(r"ModuleNotFoundError: No module named '([\w.]+)'", said):
            if "." in missing[1] or missing[1] in sys.stdlib_module_names:
                raise Fault(f"the toolchain lacks a part that the reference imports: {said}")
            yield Unfit(number, "missing library", f"{said} (see --ifevalcode-python-package)")
        elif name := ending.get("touched"):
            yield Unfit(number, _CAUSES[name], f"the reference calls {name}() and fails: {said}")
        elif test["output"] == "None" and "called" in ending and "error" in ending:
            yield Unfit(number, "recorded exception", f"it expects None, not {said}")
