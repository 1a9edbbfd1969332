"""Places a diff's hunks in a file. Their text decides, and their headers choose among places."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from .errors import EditError
from .text import FileText, first_filled, indentation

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
    takes_first_place: bool = False
    """In OpenAI's form, a hunk goes to the first place after the hunk before it."""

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
        """Raises `EditError` if the hunk has no place, or no way to choose among several."""
        self._drop_trailing_blanks(hunk)
        if not hunk.lines:
            return
        position = self._place(hunk) if hunk.old else self._place_without_context(hunk)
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
        is_all_the_context = not first_filled(hunk.old) and hunk.stated_count != 0
        if not is_counted and not (is_all_the_context and hunk.stated_line):
            return False
        return bool(self._text.places(hunk.old))

    def _place_without_context(self, hunk: Hunk) -> int:
        lines = self._text.lines
        if not lines:
            return 0
        if hunk.stated_line is not None and hunk.stated_line <= len(lines):
            return hunk.stated_line
        anchor = self._anchor_index(hunk)
        if anchor is not None and not hunk.is_at_end:
            opens_a_block = lines[anchor].rstrip().endswith((":", "{"))
            depth = len(indentation(first_filled(hunk.new)))
            if not opens_a_block or depth > len(indentation(lines[anchor])):
                return anchor + 1
        if hunk.takes_first_place:  # OpenAI's tool appends such a hunk
            return len(lines)
        raise EditError("it has no context, and names no line of the file")

    def _place(self, hunk: Hunk) -> int:
        length = len(hunk.old)
        places = self._text.places(hunk.old)
        if not places:
            raise EditError(self._text.why_absent(hunk.old))
        last_place = len(self._text.lines) - length
        if hunk.is_at_end and last_place in places:
            return last_place
        untouched = [start for start in places if start not in self._removed]
        places = untouched or places

        if hunk.stated_line is not None:
            return self._place_by_number(hunk, hunk.stated_line - 1, places)
        anchor = self._anchor_index(hunk)
        if anchor is not None:
            # The anchor may be one of the hunk's own lines.
            under_anchor = [start for start in places if start + length > anchor]
            if not under_anchor:
                raise EditError(f"its context is not under {hunk.anchors[-1][:120]!r}")
            is_same_anchor = anchor == self._last_anchor
            self._last_anchor = anchor
            return self._first_ahead(under_anchor) if is_same_anchor else under_anchor[0]
        if len(places) == 1:
            return places[0]
        if hunk.anchors:
            raise EditError(f"its context is in {len(places)} places, and its @@ line in none")
        ahead = [start for start in places if start >= self._reached]
        if hunk.takes_first_place or len(ahead) == 1:
            return self._first_ahead(places)
        raise EditError(f"its context is in {len(places)} places, and it names no line")

    def _first_ahead(self, places: Sequence[int]) -> int:
        return next((start for start in places if start >= self._reached), places[0])

    def _place_by_number(self, hunk: Hunk, stated: int, places: list[int]) -> int:
        """Choose the place nearest the stated line, and the later of two, as `git apply` does."""
        for start in (stated, stated + self._shift):
            if start in places:
                return start
        anchor = self._anchor_index(hunk)
        if anchor is not None:
            places = [start for start in places if start + len(hunk.old) > anchor] or places
        if len(places) > 1 and stated >= len(self._text.lines):
            raise EditError(f"its context is in {len(places)} places, and its line is past the end")
        return min(reversed(places), key=lambda start: abs(start - stated))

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
        patterns = (
            rf"^\s*{re.escape(anchor)}\s*$",
            rf"^\s*{escaped}{word_end}",
            rf"(?<!\w){escaped}{word_end}",
        )
        for pattern in [re.compile(text) for text in patterns]:
            for index in range(start, len(lines)):
                if pattern.search(lines[index]):
                    return index
        return None
