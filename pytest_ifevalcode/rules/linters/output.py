"""Finds the findings in what an unknown linter printed."""

import itertools
import re
from collections.abc import Collection, Iterator, Sequence

from ..findings import Finding

_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
# What follows a path, as in `a.py:3`, `a.cs(3,1)` and `"a.py", line 3`.
_PATH_ENDS = re.compile(r"""(?:[:(]\s?|"?,? line )(?P<line>\d{1,9})""")
_PATH_STARTS = re.compile(r"""(?:^|(?<=[\s"'(\[=]))(?:\./)?""")
_COLUMNS = re.compile(r"^([:,]\s?(col )?\d+)*\)?:?")
_UNDER_A_PATH = re.compile(r"\s*(?P<line>\d{1,9}):(?:\d+\b:?)?(?P<message>.*)")
_CARET = re.compile(r"\s*\^[-~^]* (?P<message>\w.*)")
_LONGEST = 500


def lines_of(output: bytes) -> list[str]:
    """Return the lines that are not blank, without their colours."""
    lines = _COLOUR.sub("", output.decode(errors="replace")).split("\n")
    return [line.rstrip()[:_LONGEST] for line in lines if line.strip()]


def findings_in(
    lines: Sequence[str], subjects: Sequence[str], paths: Collection[str]
) -> list[Finding]:
    """Make a finding of each line that names a file. If none has a line, every line is one.

    The other lines quote the code around a finding, or count the findings, and so may change
    although no finding does.
    """
    if any(line.startswith("@@ -") for line in lines):
        return list(_in_diff(lines))
    findings = list(_naming_files(lines, subjects, paths))
    if any(finding.line for finding in findings):
        return findings
    return [Finding(_tidy(line)) for line in lines]


def _in_diff(lines: Sequence[str]) -> Iterator[Finding]:
    """Read findings from a diff, which is what a formatter prints."""
    for line in lines:
        if line[0] in "+-" and not line.startswith(("+++ ", "--- ")):
            yield Finding(line)


def _naming_files(
    lines: Sequence[str], subjects: Sequence[str], paths: Collection[str]
) -> Iterator[Finding]:
    path = subjects[0] if len(subjects) == 1 else ""
    line: int | None = None
    for above, text in itertools.pairwise(["", *lines]):
        located = _split_location(text, paths)
        if located:
            path, line, message = located
            if text.lstrip().startswith(("-->", "╭", "┌")):  # as Ruff and Rust's tools print
                message = above
            yield Finding(_tidy(message), line, path=path)
            continue

        heading = text.strip().removeprefix("./")
        under_heading = _UNDER_A_PATH.fullmatch(text)
        caret = _CARET.fullmatch(text)
        if heading in paths:  # as ESLint prints
            path = heading
            line = None
        elif path and under_heading:
            yield Finding(_tidy(under_heading["message"]), int(under_heading["line"]), path=path)
        elif line and caret:  # as ShellCheck prints
            yield Finding(_tidy(caret["message"]), line, path=path)
        else:
            mentioned = [subject for subject in subjects if subject in text]
            if mentioned:
                yield Finding(_tidy(text), path=mentioned[0])


def _split_location(text: str, paths: Collection[str]) -> tuple[str, int, str] | None:
    """Split a line that holds `path:line` into the path, the line number and the rest."""
    for end in _PATH_ENDS.finditer(text):
        for start in _PATH_STARTS.finditer(text, 0, end.start()):
            path = text[start.end() : end.start()]
            if path in paths:
                rest = _COLUMNS.sub("", text[end.end() :])
                return path, int(end["line"]), f"{text[: start.start()]} {rest}"
    return None


def _tidy(message: str) -> str:
    """Take out the spaces with which a linter pads its columns."""
    return " ".join(message.split())
