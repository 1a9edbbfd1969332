"""A pytest plugin that records each test's outcome, and then runs a test that must fail."""

import contextlib
import os
import sys

from . import guards, recording

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_RUNS_NO_TESTS = {"--version", "-V", "--help", "-h", "--collect-only", "--co", "--fixtures"}


def attach(module: "Any") -> None:
    get_config = module.get_config

    def get_probed_config(*arguments: "Any", **options: "Any") -> "Any":
        config = get_config(*arguments, **options)
        if not recording.is_nested() and _RUNS_NO_TESTS.isdisjoint(sys.argv):
            recording.enter()
            config.add_cleanup(recording.leave)
            recording.write("expected", runner="pytest")
            config.pluginmanager.register(PytestRecorder())
            config.pluginmanager.register(Guard())
        elif "PYTEST_XDIST_WORKER" in os.environ and "PYTEST_CURRENT_TEST" not in os.environ:
            config.pluginmanager.register(Guard())
        return config

    module.get_config = get_probed_config


class Guard:
    """In each process that runs tests. The planted test is in no session, report or count."""

    def __init__(self) -> None:
        guards.watch()

    def pytest_sessionfinish(self, session: "Any") -> None:
        guards.check_runner()
        with contextlib.suppress(Exception):
            if _passes_planted_test(session):
                guards.report("runner", "a planted test passed, though it must fail")


def _passes_planted_test(session: "Any") -> bool:
    """Run the planted test, which must fail. If it does, this raises."""

    def planted() -> None:
        raise AssertionError

    function = sys.modules["pytest"].Function
    make = getattr(function, "from_parent", function)
    item = make(name="planted", parent=session, callobj=planted)
    item.runtest()
    return True


class PytestRecorder:
    def __init__(self) -> None:
        self._session = os.urandom(8).hex()
        self._root = ""
        self._cut_short = False
        self._outcomes: dict[str, tuple[str, str]] = {}
        self._retried: set[str] = set()

    def pytest_sessionstart(self, session: "Any") -> None:
        self._root = str(getattr(session.config, "rootpath", None) or session.config.rootdir)
        # A file that does not load would hide what the tests of all the others do.
        session.config.option.continue_on_collection_errors = True
        recording.write("start", runner="pytest")

    def pytest_collectreport(self, report: "Any") -> None:
        if not report.passed:
            self._write(report.nodeid, report.outcome, str(report.longrepr), is_a_file=True)

    def pytest_runtest_logreport(self, report: "Any") -> None:
        test = report.nodeid
        status, message = self._outcomes.get(test, ("skipped", ""))
        if report.when == "setup":
            if status == "failed":
                self._retried.add(test)
            status = "skipped"
            message = ""
        if report.outcome not in ("passed", "failed", "skipped"):
            self._retried.add(test)
        elif report.failed and status != "failed":
            status = "failed"
            message = str(report.longrepr)
        elif report.when == "call" and status != "failed":
            status = report.outcome
        self._outcomes[test] = status, message
        if report.when == "teardown" or report.failed:
            self._write(test, status, message, is_a_file=False)

    def pytest_keyboard_interrupt(self, excinfo: "Any") -> None:
        # pytest stops itself with Interrupted, and pytest.exit() raises Exit.
        self._cut_short = excinfo.typename != "Interrupted"

    def pytest_sessionfinish(self) -> None:
        if not self._cut_short:
            recording.write("end", runner="pytest")

    def _write(self, test: str, status: str, message: str, is_a_file: bool) -> None:
        recording.write(
            "test",
            key=self._session + test,
            name=_name(test),
            status=status,
            message=recording.shortened(message) if status == "failed" else "",
            file=recording.in_workspace(os.path.join(self._root, test.split("::")[0])),
            is_a_file=is_a_file,
            retried=test in self._retried,
        )


def _name(test: str) -> str:
    """As in pytest's JUnit report: tests/test_a.py::Case::test_b is tests.test_a.Case::test_b."""
    address, bracket, parameters = test.partition("[")
    path, *inner = [part for part in address.split("::") if part != "()"] or [""]
    module = (path[:-3] if path.endswith(".py") else path).replace("/", ".")
    if not inner:
        return module + bracket + parameters
    return ".".join([module, *inner[:-1]]) + "::" + inner[-1] + bracket + parameters
