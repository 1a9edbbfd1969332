"""Applies a diff's hunks to a file. Their text says where, and their headers break ties."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from .errors import EditError
from .text import FileText, first_nonblank, indentation

_NUMBERS = re.compile(r"@@ ?-(?P<start>\d{1,9})(?:,(?P<count>\d{1,9}))? [^@]*(?:@@)?")
_LONGEST_HEADER = 1000


@dataclass
class Hunk:
    lines: list[str] = field(default_factory=list)
    """Each starts with a space, a plus, a minus or a backslash."""
    stated_line: int | None = None
    """Where its header says that it starts in the old file, counted from 1."""
    stated_count: int | None = None
    anchors: list[str] = field(default_factory=list)
    """The lines that lead to it, such as a class and then its method."""
    is_at_end: bool = False
    takes_first_match: bool = False
    """In OpenAI's form, a hunk goes to the first match after the hunk before it."""

    def read_header(self, line: str) -> None:
        """Take in a line that starts with @@. A hunk may have several."""
        line = line[:_LONGEST_HEADER]
        numbers = _NUMBERS.match(line)
        if numbers:
            self.stated_line = int(numbers["start"])
            self.stated_count = int(numbers["count"] or 1)
            line = line[numbers.end() :]
        anchor = re.sub(r"^@@[ .]*@@|^@@|@@\s*$", "", line).strip()
        if anchor.strip(". "):
            self.anchors.append(anchor)

    @property
    def old(self) -> list[str]:
        return [line[1:] for line in self.lines if line[0] in " -"]

    @property
    def new(self) -> list[str]:
        return [line[1:] for line in self.lines if line[0] in " +"]


class Patcher:
    """Applies one file's hunks. All are placed in the old text, whatever their order."""

    def __init__(self, text: FileText) -> None:
        self._text = text
        self._removed: set[int] = set()
        self._added: dict[int, list[str]] = defaultdict(list)
        self._reached = 0
        """The index of the line after the last hunk."""
        self._shift = 0
        """How far the last hunk was from where it said."""
        self._last_anchor: int | None = None

    def add(self, hunk: Hunk) -> None:
        """Apply a hunk. Raises `EditError` if it fits nowhere, or several places with no hint."""
        self._drop_trailing_blanks(hunk)
        if not hunk.lines:
            return
        position = self._locate(hunk) if hunk.old else self._locate_without_context(hunk)
        if hunk.old and hunk.stated_line is not None:
            self._shift = position - (hunk.stated_line - 1)
        previous_sign = " "
        for line in hunk.lines:
            sign = line[0]
            if sign == "\\":  # No newline at end of file
                self._text.ends_in_newline = previous_sign == "-"
            elif sign == "+":
                self._added[position].append(line[1:])
            elif sign == "-":
                self._remove(position)
                position += 1
            else:
                position += 1
            previous_sign = sign
        self._reached = position

    def content(self) -> bytes:
        lines = []
        for index, line in enumerate(self._text.lines):
            lines += self._text.with_line_ends(self._added.get(index, ()))
            if index not in self._removed:
                lines.append(line)
        lines += self._text.with_line_ends(self._added.get(len(self._text.lines), ()))
        self._text.lines = lines
        return self._text.content()

    def _remove(self, index: int) -> None:
        if index in self._removed:
            raise EditError(f"two hunks change line {index + 1}")
        self._removed.add(index)

    def _drop_trailing_blanks(self, hunk: Hunk) -> None:
        """Drop the blank lines that only part a hunk from what follows."""
        length = len(hunk.lines)
        while length > 0 and not hunk.lines[length - 1].strip():
            length -= 1
        del hunk.lines[length + 10 :]  # no diff has more context, and each try is a search
        while len(hunk.lines) > length and not self._needs_last_blank(hunk):
            hunk.lines.pop()

    def _needs_last_blank(self, hunk: Hunk) -> bool:
        """Tell whether a last blank line is context. A stray one could misplace the hunk."""
        is_counted = hunk.stated_count is not None and len(hunk.old) <= hunk.stated_count
        is_all_the_context = not first_nonblank(hunk.old) and hunk.stated_count != 0
        if not is_counted and not (is_all_the_context and hunk.stated_line):
            return False
        return bool(self._text.occurrences(hunk.old))

    def _locate_without_context(self, hunk: Hunk) -> int:
        lines = self._text.lines
        if not lines:
            return 0
        if hunk.stated_line is not None and hunk.stated_line <= len(lines):
            return hunk.stated_line
        anchor = self._anchor_index(hunk)
        if anchor is not None and not hunk.is_at_end:
            opens_a_block = lines[anchor].rstrip().endswith((":", "{"))
            depth = len(indentation(first_nonblank(hunk.new)))
            if not opens_a_block or depth > len(indentation(lines[anchor])):
                return anchor + 1
        if hunk.takes_first_match:  # OpenAI's tool appends such a hunk
            return len(lines)
        raise EditError("it has no context, and names no line of the file")

    def _locate(self, hunk: Hunk) -> int:
        length = len(hunk.old)
        starts = self._text.occurrences(hunk.old)
        if not starts:
            raise EditError(self._text.why_absent(hunk.old))
        last_start = len(self._text.lines) - length
        if hunk.is_at_end and last_start in starts:
            return last_start
        untouched = [start for start in starts if start not in self._removed]
        starts = untouched or starts

        if hunk.stated_line is not None:
            return self._nearest_to_line(hunk, hunk.stated_line - 1, starts)
        anchor = self._anchor_index(hunk)
        if anchor is not None:
            # The anchor may be one of the hunk's own lines.
            under_anchor = [start for start in starts if start + length > anchor]
            if not under_anchor:
                raise EditError(f"its context is not under {hunk.anchors[-1][:120]!r}")
            is_same_anchor = anchor == self._last_anchor
            self._last_anchor = anchor
            return self._first_ahead(under_anchor) if is_same_anchor else under_anchor[0]
        if len(starts) == 1:
            return starts[0]
        if hunk.anchors:
            raise EditError(f"its context is in {len(starts)} places, and its @@ line in none")
        ahead = [start for start in starts if start >= self._reached]
        if hunk.takes_first_match or len(ahead) == 1:
            return self._first_ahead(starts)
        raise EditError(f"its context is in {len(starts)} places, and it names no line")

    def _first_ahead(self, starts: Sequence[int]) -> int:
        return next((start for start in starts if start >= self._reached), starts[0])

    def _nearest_to_line(self, hunk: Hunk, stated: int, starts: list[int]) -> int:
        """Choose the match nearest the stated line, and the later of two, as `git apply` does."""
        for start in (stated, stated + self._shift):
            if start in starts:
                return start
        anchor = self._anchor_index(hunk)
        if anchor is not None:
            starts = [start for start in starts if start + len(hunk.old) > anchor] or starts
        if len(starts) > 1 and stated >= len(self._text.lines):
            raise EditError(f"its context is in {len(starts)} places, and its line is past the end")
        return min(reversed(starts), key=lambda start: abs(start - stated))

    def _anchor_index(self, hunk: Hunk) -> int | None:
        """Follow the anchors, each after the one before. None if there is no such way."""
        if not hunk.anchors:
            return None
        for start in (self._reached, 0):
            index: int | None = start - 1
            for anchor in hunk.anchors:
                if index is not None:
                    index = self._find_anchor(anchor, index + 1)
            if index is not None:
                return index
        return None

    def _find_anchor(self, anchor: str, start: int) -> int | None:
        """Find the line that an anchor means: "class Parcel" does not find "class ParcelBox"."""
        lines = self._text.lines
        escaped = re.escape(anchor.rstrip(":{ "))
        word_end = r"(?!\w)" if re.search(r"\w[:{ ]*$", anchor) else ""
        whole_line = re.compile(rf"^\s*{re.escape(anchor)}\s*$")
        start_of_line = re.compile(rf"^\s*{escaped}{word_end}")
        anywhere = re.compile(rf"(?<!\w){escaped}{word_end}")
        for pattern in (whole_line, start_of_line, anywhere):
            for index in range(start, len(lines)):
                if pattern.search(lines[index]):
                    return index
        return None
