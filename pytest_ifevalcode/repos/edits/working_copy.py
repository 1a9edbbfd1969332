"""A repository's files with a reply's edits so far laid over them."""

import bisect
import math
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

from ...core.contents import Link, Marked, mark_as, mark_of
from .errors import EditError
from .text import FileText

Read = Callable[[str], bytes | None]
"""Gives a file's content, marked with its kind where that is known. It follows no link."""

MAX_EDITS = 2000
_MOST_STEPS = 5_000_000
_BYTES_IN_A_STEP = 100
_MOST_LINKS_IN_A_ROW = 40
_LONGEST_PATH = 1024
_LONGEST_NAME = 255


class WorkingCopy:
    """The repository's files with a reply's edits so far. Nothing is written to disk."""

    def __init__(self, read: Read, paths: Collection[str], *, is_limited: bool = True) -> None:
        self.changes: dict[str, bytes | None] = {}
        self.notes: list[str] = []
        self._read = read
        self._original_paths = set(paths)
        self._paths = sorted(paths)
        self._edits = 0
        self._blocks = 0
        self._steps_left = _MOST_STEPS if is_limited else math.inf
        self._paths_by_name: dict[str, set[str]] = defaultdict(set)

    def _namesakes(self, path: str) -> set[str]:
        """Return the paths that have the same file name as this one."""
        if not self._paths_by_name:  # it is slow to fill, and most replies never need it
            for known_path in self._paths:
                self._paths_by_name[posixpath.basename(known_path)].add(known_path)
        return self._paths_by_name[posixpath.basename(path)]

    def exists(self, path: str) -> bool:
        if path in self.changes:
            return self.changes[path] is not None
        return path in self._original_paths

    def is_folder(self, path: str) -> bool:
        first = bisect.bisect_left(self._paths, f"{path}/")
        return first < len(self._paths) and self._paths[first].startswith(f"{path}/")

    def find(self, raw_path: str) -> str | None:
        """Return the file with this path, or else the only one whose path ends so."""
        path = _normalize_path(raw_path)
        if self.exists(path):
            return path
        self.spend(len(self._namesakes(path)))
        longer = [namesake for namesake in self._namesakes(path) if namesake.endswith(f"/{path}")]
        return longer[0] if len(longer) == 1 else None

    def require(self, raw_path: str) -> str:
        """Return the path that the reply means, or raise `EditError` if there is no such file."""
        path = self.find(safe_path(raw_path))
        if path is None:
            raise EditError(f"there is no file {raw_path[:200]}")
        return path

    def follow_links(self, path: str) -> str:
        """Return the file that an editor would change: for a link, the one that it leads to."""
        for _ in range(_MOST_LINKS_IN_A_ROW):
            content = self.content(path)
            if not isinstance(content, Link):
                return path
            path = safe_path(posixpath.join(posixpath.dirname(path), os.fsdecode(content)))
        raise EditError(f"the link {path} leads back to itself")

    def content(self, path: str) -> bytes:
        """Return the file as it is now, or nothing if it is not there."""
        if not self.exists(path):
            return b""
        content = self.changes[path] if path in self.changes else self._read(path)
        return b"" if content is None else content

    def text(self, path: str) -> FileText:
        content = self.content(self.follow_links(path))
        self.spend(content.count(b"\n") + len(content) // _BYTES_IN_A_STEP)
        return FileText.of(content)

    def original(self, path: str) -> FileText:
        """Return a file as it was before the reply. One that was not there is empty."""
        content = self._read(path) if path in self._original_paths else None
        return FileText.of(content or b"")

    def spend(self, steps: int) -> None:
        """Count work that a reply could make us repeat. A step is about one look at one line."""
        self._steps_left -= steps
        if self._steps_left < 0:
            raise EditError("the reply takes too much searching to apply")

    def note(self, first_line: str, cause: str) -> None:
        """Record, for the verdict, that a part of the reply was not applied."""
        self.notes.append(f"The part from {first_line.strip()[:60]!r} was not applied: {cause}.")

    def count_block(self) -> None:
        self._blocks += 1
        if self._blocks > MAX_EDITS:
            raise EditError(f"a reply may have {MAX_EDITS:,} fenced blocks")

    def count_edit(self) -> None:
        self._edits += 1
        if self._edits > MAX_EDITS:
            raise EditError(f"a reply may have {MAX_EDITS:,} hunks, blocks and files")

    def write(self, raw_path: str, content: bytes) -> None:
        """Write a file. Content with no mark keeps the file's mode, and goes through a link."""
        self.count_edit()
        path = safe_path(raw_path)
        if not isinstance(content, Marked):
            path = self.follow_links(path)
            content = mark_as(content, mark_of(self.content(path)))
        if not self.exists(path):
            self._require_room(path)
            bisect.insort(self._paths, path)
            self._namesakes(path).add(path)
        self.changes[path] = content

    def write_lines(self, raw_path: str, lines: Sequence[str]) -> None:
        """Write a whole file, with the line ends that it had."""
        text = self.text(safe_path(raw_path))
        text.lines = text.with_line_ends(lines)
        text.ends_in_newline = True
        self.write(raw_path, text.content())

    def delete(self, path: str) -> None:
        self.count_edit()
        if self.exists(path):
            self._namesakes(path).remove(path)
            del self._paths[bisect.bisect_left(self._paths, path)]
        self.changes[path] = None

    def _require_room(self, path: str) -> None:
        """Refuse a path that would be both a file and a folder."""
        if self.is_folder(path):
            raise EditError(f"{path} is a folder, so it cannot be a file")
        folder = posixpath.dirname(path)
        while folder:
            if self.exists(folder):
                raise EditError(f"{path} and {folder} cannot both be files")
            folder = posixpath.dirname(folder)


def _normalize_path(raw_path: str) -> str:
    return posixpath.normpath(raw_path.strip().replace("\\", "/"))


def safe_path(raw_path: str) -> str:
    """Return the path in its plain form. Raises `EditError` if it is not in the repository."""
    path = _normalize_path(raw_path)
    names = path.split("/")
    if names[0] in ("", ".", "..") or ".git" in path.lower().split("/"):
        raise EditError(f"the path {raw_path[:200]!r} leads outside the repository's files")
    longest_name = max(len(name.encode(errors="replace")) for name in names)
    is_too_long = len(path) > _LONGEST_PATH or longest_name > _LONGEST_NAME
    if is_too_long or re.search(r"[\x00-\x1f]", path):
        raise EditError(f"no file can be called {raw_path[:200]!r}")
    return path
