"""Writes the records that `runners/records.py` reads, for the probes in Python's runners."""

import json
import os

TOP: str  # given by boot.py
# While this is set, a runner that starts is a test's own business.
_RUNNING = "IFEVALCODE_TESTS_RUNNING"
_KEPT_CHARACTERS = 10000

with open(os.path.join(TOP, "workspace"), encoding="utf-8") as _file:  # noqa: F821
    WORKSPACE = _file.read().rstrip("\n")
with open(os.path.join(TOP, "suspicions.json"), encoding="utf-8") as _file:  # noqa: F821
    SUSPICIONS = json.load(_file)

# Tests may replace these, as pyfakefs does.
_open = os.open
_write = os.write
_dumps = json.dumps
_close = os.close
_RECORDS = os.path.join(TOP, "out", "records")  # noqa: F821


def write(event: str, **fields: object) -> None:
    line = _dumps(dict(fields, event=event)) + "\n"
    descriptor = _open(_RECORDS, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)
    _write(descriptor, line.encode())
    _close(descriptor)


def shortened(message: str) -> str:
    if len(message) <= 2 * _KEPT_CHARACTERS:
        return message
    return message[:_KEPT_CHARACTERS] + "\n[...]\n" + message[-_KEPT_CHARACTERS:]


def in_workspace(path: str) -> str:
    """The path from the workspace's top. It is empty for a file that is not the project's own."""
    full = os.path.abspath(path)
    if path.startswith("<") or "/site-packages/" in full or not full.startswith(WORKSPACE + "/"):
        return ""
    return full[len(WORKSPACE) + 1 :]


def is_nested() -> bool:
    return _RUNNING in os.environ


def enter() -> None:
    os.environ[_RUNNING] = "1"


def leave() -> None:
    os.environ.pop(_RUNNING, None)
