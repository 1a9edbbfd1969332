"""Reads the measures in a finding's message, such as a length or a complexity.

`introduced` uses them to tell an old finding that an edit made worse from one that it left alone.
They are read from the words, so that this works for any linter and for a team's own rules.
"""

import re

from .findings import Finding

NUMBER = re.compile(r"\b\d+(?:,\d{3})*(?:\.\d+)?\b")
# Positions and timings change though the code is no worse.
_NO_MEASURE = re.compile(
    r"""
    \b(line|row|col|column|position|offset|index|argument|parameter|item|entry|overload)
        [\s'"\#]+\d+
    | \blines\s+\d+\s*(-|to|and)\s*\d+
    | (\.[a-z]+|\d+)(:\d+)+
    | \b\d+(\.\d+)?\s*(ms|s|secs?|seconds)\b
    """,
    re.IGNORECASE | re.VERBOSE,
)
_STATES_LIMIT = re.compile(
    r"\b(too|limit|max\w*|min|minimum|threshold|allowed|exceed\w*|than|complexity)\b|\d [<>] \d",
    re.IGNORECASE,
)
_WANTS_MORE = re.compile(r"\b(too (few|short|small|low)|only|at least|minimum)\b", re.IGNORECASE)
_NAMES_FILE = re.compile(r"^(?![+-]).*\w\.[a-z]{1,4}\b")


def states_limit(finding: Finding) -> bool:
    return bool(measures_of(finding) and _STATES_LIMIT.search(finding.message))


def measures_of(finding: Finding) -> list[str]:
    message = finding.message
    about_code = finding.path or _STATES_LIMIT.search(message) or _NAMES_FILE.search(message)
    if not about_code:  # a command's closing line, which may count the files that it read
        return []
    return NUMBER.findall(_NO_MEASURE.sub("", message))


def is_worse(old: Finding, old_line: str, new: Finding, new_line: str) -> bool:
    """Compare two findings that differ in their numbers alone. Each comes with its line of code."""
    before = []
    after = []
    for old_number, new_number in zip(measures_of(old), measures_of(new), strict=False):
        in_code = old_number in NUMBER.findall(old_line) and new_number in NUMBER.findall(new_line)
        if in_code and old_number != new_number:  # the message only quotes it
            continue
        before.append(float(old_number.replace(",", "")))
        after.append(float(new_number.replace(",", "")))
    if len(after) == 2:  # a measure and its limit, which may be an upper or a lower one
        return abs(after[0] - after[1]) > abs(before[0] - before[1])
    if _WANTS_MORE.search(new.message):
        return any(now < then for then, now in zip(before, after, strict=True))
    return any(now > then for then, now in zip(before, after, strict=True))
