"""Writes changes to files as a unified diff, for reports, graders and mined references."""

import difflib
import itertools
import os
import re
from collections.abc import Iterator, Mapping

from ...core.contents import GIT_MODES, Executable, Link, Marked, NotExecutable
from ...core.text import common_start
from ...core.verifier import FileChange

_MOST_CHARACTERS = 1_000_000
# difflib is quadratic, so longer stretches are shown as replaced whole.
_MOST_LINES_MATCHED = 5000
_CONTEXT = 3
_LINE_NUMBER = re.compile(r"(?<=[-+])\d+")
_NEEDS_QUOTING = re.compile(r'[\x00-\x1f"\\\udc80-\udcff]')


def as_diff(files: Mapping[str, FileChange]) -> str:
    lines: list[str] = []
    for path in sorted(files):
        lines.extend(_file_diff(path, files[path]))
    text = "".join(lines)
    if len(text) > _MOST_CHARACTERS:
        return f"{text[:_MOST_CHARACTERS]}\n[...]\n"
    return text


def _file_diff(path: str, change: FileChange) -> Iterator[str]:
    before = change.before
    after = change.after
    is_modified = before is not None and after is not None
    if is_modified and isinstance(before, Link) != isinstance(after, Link):
        # As in git, a link and a file are never two versions of one thing.
        yield from _file_diff(path, FileChange(before, None))
        yield from _file_diff(path, FileChange(None, after))
        return

    old_name = _quote_name(f"a/{path}")
    new_name = _quote_name(f"b/{path}")
    yield f"diff --git {old_name} {new_name}\n"
    yield from _mode_lines(change)
    old_content = bytes(before or b"")
    new_content = bytes(after or b"")
    if is_modified and old_content == new_content:
        return
    yield "--- /dev/null\n" if before is None else f"--- {old_name}\n"
    yield "+++ /dev/null\n" if after is None else f"+++ {new_name}\n"
    if b"\0" in old_content or b"\0" in new_content:
        yield "Binary files differ\n"
        return
    for line in _hunks(_lines(old_content), _lines(new_content)):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _quote_name(name: str) -> str:
    """Quote a name with C's escapes, as git does if it could otherwise be misread."""
    if not _NEEDS_QUOTING.search(name):
        return name
    escaped = _NEEDS_QUOTING.sub(lambda match: f"\\{ord(os.fsencode(match[0])):03o}", name)
    return f'"{escaped}"'


def _mode_lines(change: FileChange) -> list[str]:
    """Write git's lines for a mode, unless it is the one that the file would have anyway."""
    before = change.before
    after = change.after
    if after is None and isinstance(before, Link):
        return [f"deleted file mode {GIT_MODES['link']}\n"]
    if before is None and isinstance(after, Marked):
        return [f"new file mode {GIT_MODES[after.kind]}\n"]
    if isinstance(after, Link):
        return [f"index 0000000..0000000 {GIT_MODES['link']}\n"]
    if isinstance(after, Executable):
        return [f"old mode {GIT_MODES['file']}\n", f"new mode {GIT_MODES['executable']}\n"]
    if isinstance(after, NotExecutable):
        return [f"old mode {GIT_MODES['executable']}\n", f"new mode {GIT_MODES['file']}\n"]
    return []


def _lines(content: bytes) -> list[str]:
    """Split into lines that keep their newlines. Unlike `splitlines`, nothing else ends a line."""
    return re.findall(r"[^\n]*\n|[^\n]+", content.decode(errors="replace"))


def _hunks(old: list[str], new: list[str]) -> list[str]:
    start = _unshown_lines(old, new)
    old_rest = old[start + _CONTEXT :]
    new_rest = new[start + _CONTEXT :]
    end = _unshown_lines(old_rest[::-1], new_rest[::-1])
    lines = list(_hunks_between(old[start : len(old) - end], new[start : len(new) - end], start))
    # Git takes a hunk that has no context after it to stand at the end of the file.
    if end and lines and not lines[-1].startswith(" "):
        return list(_hunks_between(old[start:], new[start:], start))
    return lines


def _hunks_between(old: list[str], new: list[str], start: int) -> Iterator[str]:
    """Yield the hunks for two stretches, each of which comes after `start` lines."""
    if min(len(old), len(new)) > _MOST_LINES_MATCHED:
        yield f"@@ -{start + 1},{len(old)} +{start + 1},{len(new)} @@\n"
        for line in old:
            yield f"-{line}"
        for line in new:
            yield f"+{line}"
        return

    without_file_names = itertools.islice(difflib.unified_diff(old, new), 2, None)
    for line in without_file_names:
        if line.startswith("@@"):
            yield _LINE_NUMBER.sub(lambda number: str(int(number[0]) + start), line)
        else:
            yield line


def _unshown_lines(old: list[str], new: list[str]) -> int:
    """Return how many lines at their start are alike, and too far from a change to be shown."""
    return max(common_start(old, new) - _CONTEXT, 0)
