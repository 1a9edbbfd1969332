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

    def places(self, wanted: Sequence[str]) -> list[int]:
        """Return where these lines start. Space at their ends counts only to choose a place."""
        for ignored in ("\r", "\r \t"):
            own_lines = [line.removeprefix(_BOM).rstrip(ignored) for line in self.lines]
            wanted_lines = [line.removeprefix(_BOM).rstrip(ignored) for line in wanted]
            places = find_lines(wanted_lines, own_lines)
            if places:
                return places
        return []

    def why_absent(self, wanted: Sequence[str]) -> str:
        """Names the line to blame when `wanted` has no place."""
        present = {line.rstrip() for line in self.lines}
        for line in wanted:
            if line.rstrip() not in present:
                return f"it has no line {line[:120]!r}"
        return f"it does not have the lines from {wanted[0][:120]!r} in that order"


def find_lines(wanted: Sequence[str], lines: Sequence[str]) -> list[int]:
    """Return each index at which `wanted` stands in `lines`. It searches strings, for speed."""
    haystack = "".join(f"\n{line}" for line in lines) + "\n"
    needle = "".join(f"\n{line}" for line in wanted) + "\n"
    places = []
    index = 0
    counted_to = 0
    offset = haystack.find(needle)
    while offset >= 0:
        index += haystack.count("\n", counted_to, offset)
        counted_to = offset
        places.append(index)
        if len(places) > 1 and len(places) * len(wanted) > _MOST_LINES_FOUND:
            raise EditError(f"the lines from {wanted[0][:120]!r} are in too many places")
        offset = haystack.find(needle, offset + 1)
    return places


def indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def first_filled(lines: Sequence[str]) -> str:
    """Return the first line that is not blank, or an empty string."""
    return next((line for line in lines if line.strip()), "")
