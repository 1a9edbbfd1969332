"""A file as lines that can be searched and edited, and then written as the file was."""

from collections.abc import Sequence
from dataclasses import dataclass

from .errors import EditError

_BOM = "\ufeff"
_MOST_LINES_FOUND = 200_000


@dataclass
class FileText:
    lines: list[str]
    """Each keeps the carriage return that ends it, if it has one."""
    bom: str = ""
    ends_in_newline: bool = True
    carriage_return: str = ""
    """What a new line gets before its newline: whatever most of the old lines have."""

    @classmethod
    def of(cls, content: bytes) -> "FileText":
        text = content.decode(errors="surrogateescape")
        bom = _BOM if text.startswith(_BOM) else ""
        *lines, unfinished_line = text.removeprefix(bom).split("\n")
        carriage_return = "\r" if 2 * text.count("\r\n") > len(lines) else ""
        if unfinished_line:
            lines.append(unfinished_line + carriage_return)
        return cls(lines, bom, not unfinished_line, carriage_return)

    def content(self) -> bytes:
        text = "".join(f"{line}\n" for line in self.lines)
        if not self.ends_in_newline:
            text = text.removesuffix(f"{self.carriage_return}\n")
        return (self.bom + text).encode(errors="surrogateescape")

    def with_line_ends(self, lines: Sequence[str]) -> list[str]:
        """Return new lines as this file would have them."""
        return [line + self.carriage_return for line in lines]

    def occurrences(self, sought: Sequence[str]) -> list[int]:
        """Return where these lines start. Trailing space is ignored if there is no exact match."""
        for ignored in ("\r", "\r \t"):
            own_lines = [line.removeprefix(_BOM).rstrip(ignored) for line in self.lines]
            sought_lines = [line.removeprefix(_BOM).rstrip(ignored) for line in sought]
            starts = find_lines(sought_lines, own_lines)
            if starts:
                return starts
        return []

    def why_absent(self, sought: Sequence[str]) -> str:
        """Name the line to blame when `sought` does not occur."""
        present = {line.rstrip() for line in self.lines}
        for line in sought:
            if line.rstrip() not in present:
                return f"it has no line {line[:120]!r}"
        return f"it does not have the lines from {sought[0][:120]!r} in that order"


def find_lines(sought: Sequence[str], lines: Sequence[str]) -> list[int]:
    """Return each index at which `sought` stands in `lines`. It searches strings, for speed."""
    haystack = "".join(f"\n{line}" for line in lines) + "\n"
    needle = "".join(f"\n{line}" for line in sought) + "\n"
    starts = []
    index = 0
    counted_to = 0
    offset = haystack.find(needle)
    while offset >= 0:
        index += haystack.count("\n", counted_to, offset)
        counted_to = offset
        starts.append(index)
        if len(starts) > 1 and len(starts) * len(sought) > _MOST_LINES_FOUND:
            raise EditError(f"the lines from {sought[0][:120]!r} are in too many places")
        offset = haystack.find(needle, offset + 1)
    return starts


def indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def nonblank(lines: Sequence[str]) -> list[str]:
    return [line for line in lines if line.strip()]


def strip_trailing_blanks(lines: list[str]) -> None:
    while lines and not lines[-1].strip():
        lines.pop()


def first_nonblank(lines: Sequence[str]) -> str:
    return next((line for line in lines if line.strip()), "")
