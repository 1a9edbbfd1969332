"""Reads JUnit's XML, as pytest, vitest, jest, Node, nextest and Java write it."""

from __future__ import annotations

from collections.abc import Iterator
from xml.etree import ElementTree

from .results import TestResult


def read_report(content: bytes) -> list[TestResult]:
    """Raises ValueError with the cause."""
    if b"<!ENTITY" in content.replace(b"\0", b""):
        raise ValueError("it declares entities")
    try:
        root = ElementTree.fromstring(content)
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError(f"it is not XML ({error})") from None
    return list(_results(root))


def _results(root: ElementTree.Element) -> Iterator[TestResult]:
    for case in root.iter("testcase"):
        owner, name = case.get("classname", ""), case.get("name", "")
        full = f"{owner}::{name}" if owner and owner != name else name
        inside = {child.tag: child for child in case}
        if (trouble := inside.get("failure", inside.get("error"))) is not None:
            message, text = trouble.get("message", "").strip(), (trouble.text or "").strip()
            whole = text if message in text else f"{message}\n{text}".strip()
            is_a_file = owner == name or (not owner and trouble.tag == "error")
            is_a_file |= name == "TestMain" or name.startswith("[")  # a Go package's build
            yield TestResult(full, "failed", message if whole == message else whole, is_a_file)
        elif "skipped" in inside or case.get("status") in ("notrun", "disabled", "skipped"):
            yield TestResult(full, "skipped")
        else:
            yield TestResult(full, "passed")
