"""Reads the report that a sample names, and keeps its place a secret from the answer."""

import posixpath
import re
import secrets
from collections.abc import Iterable

from .go_events import read_events
from .junit import last_records, read_report
from .results import TestResult


def is_named_in(command: str, report: str) -> bool:
    return bool(_mention_of(report).search(command))


def with_random_report(command: str, report: str) -> tuple[str, str]:
    """The command with a new random name for its report, and that name."""
    secret = posixpath.join(posixpath.dirname(report), f"{secrets.token_hex(8)}.xml")
    return _mention_of(report).sub(secret, command), secret


def results_in(reports: Iterable[bytes], *, succeeded: bool) -> list[TestResult]:
    """Read reports, each in JUnit's form or Go's. Raises ValueError with the cause."""
    results: list[TestResult] = []
    for report in reports:
        if report.startswith(b"{"):
            results += read_events(report)
        else:
            results += last_records(read_report(report), succeeded=succeeded)
    return results


def _mention_of(report: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w.-]){re.escape(report)}(?![\w.*-])")
