"""Decides which of a turn's tests can judge an answer. Only the reference is run for that."""

import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ...core.checks import Verdict
from ...core.errors import Fault
from ...core.jobs import Sandbox
from .comparison import failure_of
from .libraries import require_working
from .parsing import TurnTest
from .running import DriverReport, TurnSuite, run_tests

# A test that the reference fails after calling one of these was recorded elsewhere or earlier.
_DATE_BOUND = """time time_ns gmtime localtime ctime strftime datetime.now datetime.utcnow
    datetime.today date.today"""
_MACHINE_BOUND = """getcwd stat lstat listdir scandir open readlink access uname gethostname
    getaddrinfo getpid getuid cpu_count id mktime datetime.astimezone datetime.timestamp
    datetime.fromtimestamp _Environ.__getitem__"""
_RANDOM = "urandom Random.random Random.getrandbits"
_CAUSES = {
    **dict.fromkeys(_DATE_BOUND.split(), "date-bound"),
    **dict.fromkeys(_MACHINE_BOUND.split(), "machine-bound"),
    **dict.fromkeys(_RANDOM.split(), "random"),
}
_MISSING_MODULE = re.compile(r"ModuleNotFoundError: No module named '(?P<module>[\w.]+)'")


@dataclass(frozen=True)
class UnfitTest:
    """A test that cannot judge an answer, and why."""

    number: int
    cause: str
    detail: str

    def __str__(self) -> str:
        return f"test {self.number} is left out ({self.cause}): {self.detail}"


@dataclass
class Screening:
    """A turn's tests, sorted by whether they can judge, with what the reference did in them."""

    fit: list[TurnTest] = field(default_factory=list)
    unfit: list[UnfitTest] = field(default_factory=list)
    expected: dict[int, object] = field(default_factory=dict)
    """The values of Repo's outputs, by test number."""
    reference: DriverReport = field(default_factory=DriverReport)


def unreadable_tests(suite: TurnSuite) -> list[UnfitTest]:
    tests = [test for test in suite.tests if test.unreadable]
    return [UnfitTest(test.number, "unreadable test", test.unreadable) for test in tests]


def screen(sandbox: Sandbox, suite: TurnSuite) -> Screening:
    """Run the reference on the tests. `judge_turn` calls this before it runs an answer."""
    screening = Screening(unfit=unreadable_tests(suite))
    tests = suite.readable_tests
    has_calls = suite.style != "stdin"
    if tests and (suite.reference or has_calls):
        screening.reference = run_tests(sandbox, suite, suite.reference, tests, read=True)
    readings = screening.reference.readings if has_calls else [{}] * len(tests)
    if len(readings) < len(tests):
        cause = screening.reference.stopped.detail
        raise Fault(f"the tests of {suite.function} could not be read: {cause}")
    endings = screening.reference.endings

    failures = []
    for test, reading in zip(tests, readings, strict=False):
        number = test.number
        expected = reading.get("reading")
        screening.expected[number] = expected
        if "unreadable" in reading:
            screening.unfit.append(UnfitTest(number, "unreadable test", reading["unreadable"]))
        elif number in endings:
            failure = failure_of(suite.style, test, expected, endings[number])
            if failure:
                failures.append((test, failure))
    if any("error" in ending for ending in endings.values()):
        require_working(sandbox, suite.style, suite.packages, "\n".join(suite.reference))

    screening.unfit += _excused_tests(sandbox, suite, failures)
    screening.unfit.sort(key=lambda unfit: unfit.number)
    left_out = {unfit.number for unfit in screening.unfit}
    screening.fit = [test for test in tests if test.number not in left_out]
    return screening


def _excused_tests(
    sandbox: Sandbox, suite: TurnSuite, failures: Sequence[tuple[TurnTest, Verdict]]
) -> Iterator[UnfitTest]:
    """Yield the tests that the reference fails for a cause that we can name."""
    if not failures:
        return
    tests = [test for test, _ in failures]
    watched = run_tests(sandbox, suite, suite.reference, tests, watch=_CAUSES)
    for (test, failure), ending in zip(failures, watched.endings.values(), strict=False):
        number = test.number
        summary = "; ".join(failure.detail.split("\n")[:2])
        missing = _MISSING_MODULE.match(summary)
        called = ending.get("touched")
        if missing:
            if "." in missing["module"] or missing["module"] in sys.stdlib_module_names:
                raise Fault(f"the toolchain lacks a part that the reference imports: {summary}")
            yield UnfitTest(
                number, "missing library", f"{summary} (see --ifevalcode-python-package)"
            )
        elif called:
            detail = f"the reference calls {called}() and fails: {summary}"
            yield UnfitTest(number, _CAUSES[called], detail)
        elif test.output == "None" and "called" in ending and "error" in ending:
            yield UnfitTest(number, "recorded exception", f"it expects None, not {summary}")
