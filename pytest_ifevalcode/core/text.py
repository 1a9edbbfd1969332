"""Compares texts, and makes untrusted ones safe and short enough to show."""

import re
from collections.abc import Sequence

# Controls but tab and newline, line separators, direction overrides, and what XML cannot hold.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
# CI runners obey `::` at the start of a log's line, and `##[`, `##vso[` or `##teamcity[` anywhere.
_RUNNER_COMMAND = re.compile(r"^\s*:(?=:)|#(?=#(?:vso|teamcity)?\[)", re.MULTILINE)


def escape_controls(text: str) -> str:
    """The text with anything that a terminal would obey written as an escape."""
    text = _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))
    return _RUNNER_COMMAND.sub(lambda match: match[0] + "\\", text)


def as_message(text: str) -> str:
    """Make a message for a terminal, of which any part may be untrusted.

    Every line after the first stands behind a bar, so that none can pass for a line of ours.
    """
    return escape_controls(text).rstrip("\n").replace("\n", "\n  | ")


def clip(text: str, lines: int = 8, width: int = 200) -> str:
    """The first few lines, each cut to a width."""
    all_lines = text.strip().split("\n")
    short_lines = []
    for line in all_lines[:lines]:
        short_lines.append(line if len(line) <= width else line[: width - 3] + "...")
    if len(all_lines) > lines:
        short_lines.append(f"... ({len(all_lines) - lines} more lines)")
    return "\n".join(short_lines)


def fence_code(code: str, language: str) -> str:
    """The code as a Markdown block, whatever backticks it holds."""
    longest_run = max(map(len, re.findall("`+", code)), default=0)
    fence = "`" * max(3, longest_run + 1)
    return f"{fence}{language}\n{code.rstrip()}\n{fence}\n"


def common_start(first: Sequence[object], second: Sequence[object]) -> int:
    """Count the lines, or other items, at the start that are the same in both."""
    for count, (ours, theirs) in enumerate(zip(first, second, strict=False)):
        if ours != theirs:
            return count
    return min(len(first), len(second))


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
