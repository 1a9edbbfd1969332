"""Records what unittest's runner is told. Django's runner, and others, are built on it."""

import contextlib
import os
import sys

from . import guards, recording

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_STATUSES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addSubTest": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}
# What unittest makes up for a module or a class that failed or skipped before its tests.
_STAND_INS = ("_FailedTest", "ModuleSkipped", "_ErrorHolder")


def attach(module: "Any") -> None:
    if recording.is_nested():
        return
    start_test_run = module.TestResult.startTestRun

    def start_probed_run(result: "Any") -> None:
        if not recording.is_nested():
            UnittestRecorder(result).start()
        start_test_run(result)

    module.TestResult.startTestRun = start_probed_run
    if _is_a_test_script():
        recording.write("expected", runner="unittest")


def _is_a_test_script() -> bool:
    """Tell whether Python runs a test file, which imports the answer before any runner starts."""
    if sys.argv[:1] == ["-m"]:
        return "unittest" in getattr(sys, "orig_argv", ())[1:3]
    with contextlib.suppress(Exception), open(sys.argv[0], "rb") as file:
        return b"unittest.main(" in file.read()
    return False


class UnittestRecorder:
    def __init__(self, result: "Any") -> None:
        self._result = result
        self._session = os.urandom(8).hex()
        self._failed: set[str] = set()

    def start(self) -> None:
        recording.enter()
        guards.watch()
        recording.write("start", runner="unittest")
        for method in _STATUSES:
            if hasattr(self._result, method):
                self._listen(method)
        stop_test_run = self._result.stopTestRun

        def stop_probed_run() -> None:
            guards.check_runner()
            recording.write("end", runner="unittest")
            recording.leave()
            stop_test_run()

        self._result.stopTestRun = stop_probed_run

    def _listen(self, method: str) -> None:
        add = getattr(self._result, method)

        def add_and_record(test: "Any", *details: "Any", **options: "Any") -> "Any":
            subtest_passed = method == "addSubTest" and details[-1] is None
            if not subtest_passed and type(test).__name__ != "_SubTest":
                self._write(test, _STATUSES[method], details)
            return add(test, *details, **options)

        setattr(self._result, method, add_and_record)

    def _write(self, test: "Any", status: str, details: "Any") -> None:
        name = test.id()
        if name in self._failed:
            return
        message = ""
        if status == "failed":
            self._failed.add(name)
            with contextlib.suppress(Exception):
                message = self._result._exc_info_to_string(details[-1], test)  # noqa: SLF001
        is_a_file = type(test).__name__ in _STAND_INS
        module = sys.modules.get(type(test).__module__)
        if is_a_file:
            name = getattr(test, "_testMethodName", name)
            path = name.replace(".", "/") + ".py"
            path = path if os.path.exists(path) else "<none>"
        else:
            name = "::".join(name.rsplit(".", 1))
            path = getattr(module, "__file__", None) or "<none>"
        recording.write(
            "test",
            key=self._session + name,
            name=name,
            status=status,
            message=recording.shortened(message),
            file=recording.in_workspace(path),
            is_a_file=is_a_file,
        )
