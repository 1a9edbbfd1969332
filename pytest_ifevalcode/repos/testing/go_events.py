"""Reads the output of `go test -json`, as Go itself writes no JUnit."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

import msgspec

from .results import TestResult

_STATUSES: dict[str, Literal["passed", "failed", "skipped"]] = {
    "pass": "passed",
    "fail": "failed",
    "skip": "skipped",
}


class _Event(msgspec.Struct, rename="pascal"):
    action: str
    package: str = ""
    test: str = ""
    output: str = ""
    import_path: str = ""
    failed_build: str = ""


def read_events(content: bytes) -> Iterator[TestResult]:
    """Read the output of `go test -json`. Raises ValueError with the cause."""
    outputs: dict[tuple[str, str], list[str]] = defaultdict(list)
    packages_with_failed_test: set[str] = set()
    for line in content.split(b"\n"):
        if not line.startswith(b"{"):  # before 1.24, a failed build is told in plain text
            continue
        try:
            event = msgspec.json.decode(line, type=_Event)
        except msgspec.DecodeError as error:
            raise ValueError(f"it is not the output of 'go test -json' ({error})") from None
        if not event.output.lstrip().startswith(("=== ", "--- ")):
            outputs[event.import_path or event.package, event.test].append(event.output)
        status = _STATUSES.get(event.action)
        if not status:
            continue
        lines = outputs.pop((event.failed_build or event.package, event.test), [])
        message = "".join(lines).strip()
        if event.test:
            if status == "failed":
                packages_with_failed_test.add(event.package)
            yield TestResult(f"{event.package}::{event.test}", status, message)
        elif status == "failed" and event.package not in packages_with_failed_test:
            yield TestResult(event.package, status, message, is_a_file=True)
        elif status == "passed" and "PASS" not in message and "ok  \t" in message:
            # The package's test program exited with 0 before it was done.
            yield TestResult(event.package, "skipped", is_a_file=True)
