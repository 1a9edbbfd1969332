"""Lays text and tables out for a terminal. Whatever it is given stays text."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Sequence
from typing import Literal

from ..core.text import printable

Style = Literal["plain", "bold", "red", "green", "yellow"]
_CODES = {"bold": "1", "red": "1;31", "green": "1;32", "yellow": "33"}
_GAP = "  "


def aligned(rows: Sequence[Sequence[str]], left: int = 0) -> list[str]:
    """Rows of equal width. The first `left` columns are flush left, and the rest flush right."""
    safe = [[_one_line(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*safe, strict=True)]
    return [
        " ".join(
            cell.ljust(width) if index < left else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
            if width
        )
        for row in safe
    ]


class Page:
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
        margin = " " * indent
        for line in textwrap.wrap(
            _one_line(text),
            self._width,
            initial_indent=margin,
            subsequent_indent=margin + "  ",
            break_on_hyphens=False,
        ):
            self._add(line, style)

    def tell(self, notes: Iterable[tuple[str, Style, int]]) -> None:
        for note in notes:
            self.say(*note)

    def heading(self, text: str, style: Style = "bold") -> None:
        self.gap()
        self._add(f"-- {_one_line(text)} ".ljust(self._width, "-"), style)

    def quote(self, text: str, style: Style = "plain") -> None:
        """Indented and not wrapped, so that code can be copied and cannot pass for a heading."""
        for line in printable(text).rstrip().split("\n"):
            self._add(f"  {line}", style)

    def verbatim(self, line: str, style: Style = "plain") -> None:
        self._add(line.replace("\n", " "), style)

    def explained(self, rows: Sequence[Sequence[str]], remarks: Sequence[str]) -> None:
        """Each row with its remark: beside it if all of them fit, and else below it."""
        lines = aligned(rows, left=1)
        beside = len(lines[0] + _GAP) + max(map(len, remarks)) <= self._width
        for line, remark in zip(lines, remarks, strict=True):
            self._add(line + _GAP + remark if beside else line, "plain")
            self.say("" if beside else remark, indent=2)

    def table(self, rows: Sequence[Sequence[str]]) -> None:
        """The first row and column are labels. Columns that do not fit go in a further table."""
        labels, *columns = (
            aligned([[cell] for cell in column], left=1) for column in zip(*rows, strict=True)
        )
        while columns:
            lines = labels
            while columns and (
                lines is labels or len(lines[0] + _GAP + columns[0][0]) <= self._width
            ):
                lines = [_GAP.join(pair) for pair in zip(lines, columns.pop(0), strict=True)]
            for index, line in enumerate(lines):
                self._add(line, "plain" if index else "bold")

    def _add(self, line: str, style: Style) -> None:
        # Once more, since wrapping can bring a CI runner's command to the start of a line.
        line = printable(line).rstrip()
        styled = self._color and style != "plain"
        self._lines.append(f"\x1b[{_CODES[style]}m{line}\x1b[0m" if styled else line)


def _one_line(text: str) -> str:
    return printable(text).replace("\n", " ").replace("\t", " ")
