"""Reads JUnit's XML, as pytest, vitest, jest, Node, nextest and Java write it."""

import re
from collections.abc import Sequence
from xml.etree import ElementTree

from .results import TestResult

_SCRIPT = re.compile(r"(/.*|\S+)\.[cm]?[jt]sx?")
_JAVA_CLASS = re.compile(r"([a-z_]\w*\.)+[A-Z][\w$]*")
# The names that Surefire, Gradle and gotestsum give to a failure outside any test.
_STAND_INS = (
    "",
    "initializationError",
    "executionError",
    "classMethod",
    "TestMain",
    "[setup failed]",
)


def read_report(content: bytes) -> list[TestResult]:
    """Read a JUnit XML report. Raises ValueError with the cause."""
    if b"<!ENTITY" in content.replace(b"\0", b""):
        raise ValueError("it declares entities")
    try:
        root = ElementTree.fromstring(content)
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError(f"it is not XML ({error})") from None
    return [_result(case) for case in root.iter("testcase")]


def last_records(records: Sequence[TestResult], *, succeeded: bool) -> list[TestResult]:
    """One result for each test, where a runner writes a record for each try.

    Two tests may also share a name, so a failure gives way only if the runner itself forgave it.
    """
    results: dict[str, TestResult] = {}
    for record in records:
        earlier = results.get(record.name)
        if earlier is None:
            results[record.name] = record
        elif earlier.status != "failed" or succeeded:
            results[record.name] = record._replace(retried=True)
    return list(results.values())


def _result(case: ElementTree.Element) -> TestResult:
    owner = case.get("classname", "")
    name = case.get("name", "")
    full_name = f"{owner}::{name}" if owner and name and owner != name else name or owner
    inside = {child.tag: child for child in case}
    trouble = inside.get("failure", inside.get("error"))
    if trouble is not None:
        summary = trouble.get("message", "").strip()
        text = (trouble.text or "").strip()
        message = text if summary in text else f"{summary}\n{text}".strip()
        is_a_file = _is_a_file(owner, name, summary) or (not owner and trouble.tag == "error")
        return TestResult(full_name, "failed", message, is_a_file)
    if "skipped" in inside:
        is_a_file = _is_a_file(owner, name, inside["skipped"].get("message", ""))
        return TestResult(full_name, "skipped", is_a_file=is_a_file)
    if case.get("status") in ("notrun", "disabled", "skipped"):
        return TestResult(full_name, "skipped")
    return TestResult(full_name, "passed", retried=bool({"flakyFailure", "flakyError"} & {*inside}))


def _is_a_file(owner: str, name: str, summary: str) -> bool:
    """Whether an entry that did not pass stands for a file or a class, and not for a test."""
    if summary in ("collection failure", "collection skipped"):  # pytest
        return True
    if "Test suite failed to run" in f"{owner} {name}":  # jest-junit
        return True
    if owner in (name, "test") and _SCRIPT.fullmatch(name):  # vitest and Node
        return True
    if owner == name and _JAVA_CLASS.fullmatch(name):  # Surefire before 3
        return True
    return name in _STAND_INS or name.startswith("[build failed")
