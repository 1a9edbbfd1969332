"""Finds the findings in what an unknown linter printed."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence

from ..findings import Finding

_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_PATH_ENDS = re.compile(r"""[:(]\s?(\d{1,9})|"?,? line (\d{1,9})""")
_PATH_STARTS = re.compile(r"""(?:^|(?<=[\s"'(\[=]))(?:\./)?""")
_UNDER_A_PATH = re.compile(r"\s*(\d{1,9}):(?:\d+\b:?)?(.*)")
_CARET = re.compile(r"\s*\^[-~^]* (\w.*)")
_LONGEST = 500


def lines_of(output: bytes) -> list[str]:
    lines = _COLOUR.sub("", output.decode(errors="replace")).split("\n")
    return [each.rstrip()[:_LONGEST] for each in lines if each.strip()]


def findings_in(
    lines: Sequence[str], subjects: Sequence[str], paths: Collection[str]
) -> list[Finding]:
    """Those that name a file. With none of these, every line is one.

    The other lines quote the code around a finding, or count the findings, and so may change
    although no finding does.
    """
    if any(each.startswith("@@ -") for each in lines):
        return list(_in_diff(lines))
    named = list(_naming_files(lines, subjects, paths))
    if any(each.line for each in named):
        return named
    return [Finding(_tidy(each)) for each in lines]


def _in_diff(lines: Sequence[str]) -> Iterator[Finding]:
    """As a formatter prints: the lines that it would take out and put in."""
    for each in lines:
        if each[0] in "+-" and not each.startswith(("+++ ", "--- ")):
            yield Finding(each)


def _naming_files(
    lines: Sequence[str], subjects: Sequence[str], paths: Collection[str]
) -> Iterator[Finding]:
    path = subjects[0] if len(subjects) == 1 else ""
    line: int | None = None
    for above, text in zip(["", *lines], lines, strict=False):
        if place := _place(text, paths):
            path, line, message = place
            if text.lstrip().startswith(("-->", "╭", "┌")):  # as Ruff and Rust's tools print
                message = above
            yield Finding(_tidy(message), line, path=path)
        elif text.strip().removeprefix("./") in paths:  # as ESLint prints
            path, line = text.strip().removeprefix("./"), None
        elif path and (under := _UNDER_A_PATH.fullmatch(text)):
            yield Finding(_tidy(under[2]), int(under[1]), path=path)
        elif line and (caret := _CARET.fullmatch(text)):  # as ShellCheck prints
            yield Finding(_tidy(caret[1]), line, path=path)
        elif named := next((each for each in subjects if each in text), None):
            yield Finding(_tidy(text), path=named)


def _place(text: str, paths: Collection[str]) -> tuple[str, int, str] | None:
    for end in _PATH_ENDS.finditer(text):
        for start in _PATH_STARTS.finditer(text, 0, end.start()):
            if (path := text[start.end() : end.start()]) in paths:
                rest = re.sub(r"^([:,]\s?(col )?\d+)*\)?:?", "", text[end.end() :])
                return path, int(end[1] or end[2]), f"{text[: start.start()]} {rest}"
    return None


def _tidy(message: str) -> str:
    """Linters pad their columns to the widest finding."""
    return " ".join(message.split())
