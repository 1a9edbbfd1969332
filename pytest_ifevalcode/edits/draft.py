"""A repository's files with the edits so far laid over them."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

Read = Callable[[str], bytes | None]
MAX_EDITS = 2000
_BOM = "\ufeff"


class EditError(Exception):
    """The edit does not apply. The message says where and why."""


class NoEdit(EditError):
    """There is no edit at all."""


@dataclass
class Text:
    """A file as lines, and what must be kept for it to be written as it was."""

    lines: list[str]
    """Each with the carriage return that ends it, if it has one."""
    start: str = ""
    ends_in_newline: bool = True
    line_end: str = ""
    """What a new line gets before its newline."""

    @classmethod
    def of(cls, content: bytes) -> Text:
        text = content.decode(errors="surrogateescape")
        start = _BOM if text.startswith(_BOM) else ""
        *lines, rest = text.removeprefix(start).split("\n")
        line_end = "\r" if 2 * text.count("\r\n") > len(lines) else ""
        return cls([*lines, rest + line_end] if rest else lines, start, not rest, line_end)

    def content(self) -> bytes:
        text = "".join(f"{line}\n" for line in self.lines)
        if not self.ends_in_newline:
            text = text.removesuffix(f"{self.line_end}\n")
        return (self.start + text).encode(errors="surrogateescape")

    def as_own(self, lines: Sequence[str]) -> list[str]:
        return [line + self.line_end for line in lines]

    def places(self, wanted: Sequence[str]) -> list[int]:
        """Where these lines stand. Space at their ends counts only to choose among places."""
        for trim in ("\r", "\r \t"):
            whole, part = (
                "".join(f"\n{line.removeprefix(_BOM).rstrip(trim)}" for line in each) + "\n"
                for each in (self.lines, wanted)
            )
            found, line, seen = [], 0, 0
            position = whole.find(part)
            while position >= 0:
                line, seen = line + whole.count("\n", seen, position), position
                found.append(line)
                position = whole.find(part, position + 1)
            if found:
                break
        return found

    def first_absent(self, wanted: Sequence[str]) -> str:
        """The line to blame when `wanted` stands nowhere."""
        present = {line.rstrip() for line in self.lines}
        absent = (line for line in wanted if line.rstrip() not in present)
        if (line := next(absent, None)) is not None:
            return f"it has no line {line[:120]!r}"
        return f"it does not have the lines from {wanted[0][:120]!r} in that order"


class Draft:
    def __init__(self, read: Read, paths: Collection[str]) -> None:
        self.changes: dict[str, bytes | None] = {}
        self._read, self._paths = read, set(paths)
        self._edits = 0

    def exists(self, path: str) -> bool:
        return path in self._paths

    def meant(self, written: str) -> str | None:
        """The file with this path, or else the only one whose path ends so."""
        path = _normal(written)
        if path in self._paths:
            return path
        ending = [each for each in self._paths if each.endswith(f"/{path}")]
        return ending[0] if len(ending) == 1 else None

    def existing(self, written: str) -> str:
        if (path := self.meant(safe(written))) is None:
            raise EditError(f"there is no file {written[:200]}")
        return path

    def content(self, path: str) -> bytes:
        if path not in self._paths:
            return b""
        return (self.changes[path] if path in self.changes else self._read(path)) or b""

    def text(self, path: str) -> Text:
        return Text.of(self.content(path))

    def count_edit(self) -> None:
        self._edits += 1
        if self._edits > MAX_EDITS:
            raise EditError(f"a reply may have {MAX_EDITS:,} hunks, blocks and files")

    def write(self, written: str, content: bytes | None) -> None:
        path = safe(written)
        self.count_edit()
        if content is None:
            self._paths.discard(path)
        elif path not in self._paths:
            for other in self._paths:
                if other.startswith(f"{path}/") or path.startswith(f"{other}/"):
                    raise EditError(f"{path} and {other} cannot both be files")
            self._paths.add(path)
        self.changes[path] = content

    def write_lines(self, written: str, lines: Sequence[str]) -> None:
        """A whole file, with the line ends that it had."""
        text = self.text(safe(written))
        text.lines, text.ends_in_newline = text.as_own(lines), True
        self.write(written, text.content())


def _normal(written: str) -> str:
    return posixpath.normpath(written.strip().replace("\\", "/"))


def safe(written: str) -> str:
    """The path in its plain form. Raises `EditError` for one that is not in the repository."""
    path = _normal(written)
    parts = path.split("/")
    if parts[0] in ("", ".", "..") or ".git" in map(str.lower, parts):
        raise EditError(f"the path {written[:200]!r} leads outside the repository's files")
    too_long = len(path) > 1024 or max(len(part.encode(errors="replace")) for part in parts) > 255
    if too_long or re.search(r"[\x00-\x1f]", path):
        raise EditError(f"no file can be called {written[:200]!r}")
    return path
