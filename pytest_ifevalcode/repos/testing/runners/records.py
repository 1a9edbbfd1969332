"""Reads the records that our probes write from within Python's and Node's runners."""

import json
from collections import Counter
from typing import Literal

import msgspec

from ..results import Status, TestResult
from .base import Evidence, Findings


class _Record(msgspec.Struct):
    event: Literal["expected", "start", "test", "end", "tampering"]
    runner: str = ""
    key: str = ""
    """Records with one key are of one test, and the last counts."""
    name: str = ""
    status: Status = "failed"
    message: str = ""
    is_a_file: bool = False
    file: str = ""
    retried: bool = False


def read(evidence: Evidence, findings: Findings) -> None:
    results: dict[str | int, TestResult] = {}
    expected = set()
    open_runs: Counter[str] = Counter()
    lines = "".join(evidence.texts("records")).split("\n")
    for number, line in enumerate(line for line in lines if line):
        record = _parse_record(line)
        if record.event == "test":
            results[record.key or number] = TestResult(
                _without_surrogates(record.name),
                record.status,
                _without_surrogates(record.message),
                record.is_a_file,
                _without_surrogates(record.file),
                record.retried,
            )
        elif record.event == "tampering":
            findings.tampering.setdefault(record.name, _without_surrogates(record.message))
        elif record.event == "expected":
            expected.add(record.runner)
        else:
            findings.runners.add(record.runner)
            open_runs[record.runner] += 1 if record.event == "start" else -1
    # A script that can run by unittest may well be run by another runner.
    if findings.runners:
        expected.discard("unittest")
    findings.unfinished |= expected - findings.runners
    findings.unfinished |= {runner for runner, count in open_runs.items() if count > 0}
    findings.runners |= expected
    findings.results += results.values()


def _parse_record(line: str) -> _Record:
    try:
        return msgspec.convert(json.loads(line), _Record)
    except (ValueError, RecursionError, msgspec.ValidationError):
        raise ValueError("a record of the tests is damaged") from None


def _without_surrogates(text: str) -> str:
    """Replace any half of a surrogate pair, which a test's name or message may hold."""
    return text.encode(errors="replace").decode()
