"""Writes changes to files as a unified diff."""

from __future__ import annotations

import difflib
import itertools
import re
from collections.abc import Iterator, Mapping

from ..core.verifier import FileChange

_MOST_CHARACTERS = 1_000_000
# difflib is quadratic, so longer stretches are shown as replaced whole.
_MOST_LINES_MATCHED = 5000
_CONTEXT = 3


def as_diff(files: Mapping[str, FileChange]) -> str:
    text = "".join(line for path in sorted(files) for line in _file_diff(path, files[path]))
    return text if len(text) <= _MOST_CHARACTERS else f"{text[:_MOST_CHARACTERS]}\n[...]\n"


def _file_diff(path: str, change: FileChange) -> Iterator[str]:
    yield f"diff --git a/{path} b/{path}\n"
    yield "--- /dev/null\n" if change.before is None else f"--- a/{path}\n"
    yield "+++ /dev/null\n" if change.after is None else f"+++ b/{path}\n"
    contents = change.before or b"", change.after or b""
    if any(b"\0" in each for each in contents):
        yield "Binary files differ\n"
        return
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", each.decode(errors="replace")) for each in contents)
    for line in _hunks(old, new):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _hunks(old: list[str], new: list[str]) -> Iterator[str]:
    start = _spare(old, new)
    end = _spare(old[start + _CONTEXT :][::-1], new[start + _CONTEXT :][::-1])
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    if min(len(old), len(new)) > _MOST_LINES_MATCHED:
        yield f"@@ -{start + 1},{len(old)} +{start + 1},{len(new)} @@\n"
        yield from (*(f"-{line}" for line in old), *(f"+{line}" for line in new))
        return
    for line in itertools.islice(difflib.unified_diff(old, new), 2, None):
        is_header = line.startswith("@@")
        yield re.sub(r"(?<=[-+])\d+", lambda n: str(int(n[0]) + start), line) if is_header else line


def _spare(old: list[str], new: list[str]) -> int:
    """How many lines at their start are alike, and too far from a change to be shown."""
    alike = itertools.takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False))
    return max(sum(1 for _ in alike) - _CONTEXT, 0)
