"""Lays text and tables out for a terminal, with rich. Whatever it is given stays text.

Rich is given only `Text` objects, in which it looks for no markup and highlights nothing. It is
imported inside the functions, so that a pytest run which prints no summary never loads it.
"""

import functools
import io
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from ..core.text import escape_controls

if TYPE_CHECKING:
    from rich.console import Console

Style = Literal["plain", "bold", "red", "green", "yellow"]
_CODES = {"bold": "1", "red": "1;31", "green": "1;32", "yellow": "33"}
_GAP = 2
_HANGING_INDENT = 2


class Note(NamedTuple):
    """A remark in a report. It may quote untrusted text."""

    text: str
    style: Style = "plain"
    indent: int = 0


def align_rows(rows: Sequence[Sequence[str]], left_columns: int = 0, gap: int = 1) -> list[str]:
    """Lay rows out as lines of equal width. Only the first `left_columns` are flush left."""
    from rich.table import Table
    from rich.text import Text

    grid = Table.grid(padding=(0, gap, 0, 0))
    filled = [index for index, column in enumerate(zip(*rows, strict=True)) if any(column)]
    if not filled:
        return [""] * len(rows)
    for index in filled:
        grid.add_column(justify="left" if index < left_columns else "right", no_wrap=True)
    for row in rows:
        cells = [Text(_one_line(row[index])) for index in filled]
        grid.add_row(*cells)
    lines = []
    for segments in _console().render_lines(grid, pad=False):
        lines.append("".join(segment.text for segment in segments))
    return lines


class Page:
    """Collects the lines of a summary. `str(page)` is the text to print."""

    def __init__(self, *, color: bool, width: int) -> None:
        self._color = color
        self._width = max(width, 40)
        self._lines: list[str] = []

    def __str__(self) -> str:
        return "\n".join(self._lines).strip("\n")

    def gap(self) -> None:
        if self._lines and self._lines[-1]:
            self._lines.append("")

    def say(self, text: str, style: Style = "plain", indent: int = 0) -> None:
        """Wrap a paragraph. Its later lines are indented further, so none can pass for our own."""
        text = _one_line(text)
        if not text.strip():
            return
        first = _wrap_lines(text, self._width - indent)[0]
        self._add(" " * indent + first, style)
        rest = text[len(first) :].strip()
        if rest:
            indent += _HANGING_INDENT
            for line in _wrap_lines(rest, self._width - indent):
                self._add(" " * indent + line, style)

    def tell(self, notes: Iterable[Note]) -> None:
        for note in notes:
            self.say(note.text, note.style, note.indent)

    def heading(self, text: str, style: Style = "bold") -> None:
        self.gap()
        self._add(f"-- {_one_line(text)} ".ljust(self._width, "-"), style)

    def quote(self, text: str, style: Style = "plain") -> None:
        """Indent a text without wrapping, so that code can be copied and is never a heading."""
        for line in escape_controls(text).rstrip().split("\n"):
            self._add(f"  {line}", style)

    def verbatim(self, line: str, style: Style = "plain") -> None:
        self._add(line.replace("\n", " "), style)

    def add_with_remarks(self, rows: Sequence[Sequence[str]], remarks: Sequence[str]) -> None:
        """Add rows with a remark for each: beside it if all of them fit, and else below it."""
        lines = align_rows(rows, left_columns=1)
        fits_beside = _width_of(lines) + _GAP + _width_of(remarks) <= self._width
        for line, remark in zip(lines, remarks, strict=True):
            if fits_beside:
                self._add(line + " " * _GAP + remark)
            else:
                self._add(line)
                self.say(remark, indent=2)

    def table(self, rows: Sequence[Sequence[str]], *, flush_right: bool = False) -> None:
        """Add a table whose first row and column are labels. A wide one is split in several."""
        labels, *columns = zip(*rows, strict=True)
        while columns:
            fitting_columns = [labels, columns.pop(0)]
            used = _width_of(labels) + _GAP + _width_of(fitting_columns[1])
            while columns and used + _GAP + _width_of(columns[0]) <= self._width:
                used += _GAP + _width_of(columns[0])
                fitting_columns.append(columns.pop(0))
            left_columns = 1 if flush_right else len(fitting_columns)
            head, *body = align_rows(list(zip(*fitting_columns, strict=True)), left_columns, _GAP)
            self._add(head, "bold")
            for line in body:
                self._add(line)

    def _add(self, line: str, style: Style = "plain") -> None:
        # Escape once more, as wrapping can bring a CI runner's command to a line's start.
        line = escape_controls(line).rstrip()
        if self._color and style != "plain":
            line = f"\x1b[{_CODES[style]}m{line}\x1b[0m"
        self._lines.append(line)


@functools.cache
def _console() -> "Console":
    """Make a console that only measures. It is so wide that it never cuts a cell short."""
    from rich.console import Console

    return Console(file=io.StringIO(), width=1_000_000, height=1_000_000)


def _wrap_lines(text: str, width: int) -> list[str]:
    from rich.text import Text

    return [line.plain for line in Text(text).wrap(_console(), width)]


def _width_of(texts: Iterable[str]) -> int:
    from rich.cells import cell_len

    return max(cell_len(_one_line(text)) for text in texts)


def _one_line(text: str) -> str:
    return escape_controls(text).replace("\n", " ").replace("\t", " ")
