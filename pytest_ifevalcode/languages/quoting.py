"""Quotes the lines that a verdict points at, each as the whole statement that it is part of."""

from collections.abc import Mapping
from dataclasses import replace

from ..core.checks import Reason, Verdict
from ..core.locations import Location
from .suffixes import language_of
from .syntax import GRAMMARS, field, parse, walk

_MOST_LOCATIONS = 5
_LONGEST_STATEMENT = 1_000


def quote_locations(verdict: Verdict, files: Mapping[str, str]) -> Verdict:
    """Give the verdict these files as its program, and quote its lines in its detail."""
    in_files = [location for location in verdict.locations if location.file in files]
    distinct = tuple(dict.fromkeys(in_files))
    verdict = replace(verdict, locations=distinct[:_MOST_LOCATIONS]).with_program(files)
    locations = tuple(location for location in verdict.locations if location.text)
    if verdict.reason != Reason.COMPILE_ERROR:
        locations = tuple(
            with_whole_statement(location, files[location.file]) for location in locations
        )
    lines = [str(location) for location in locations]
    message = verdict.detail.strip()
    if message:
        # An assertion tells more than the message that it failed, and a crash's line tells less.
        position = 1 if verdict.reason == Reason.WRONG_RESULT else 0
        lines.insert(position, message)
    return replace(verdict, locations=locations, detail="\n".join(lines))


def with_whole_statement(location: Location, source: str) -> Location:
    """Quote all of the statement on the location's line, as an assertion may have several lines.

    An `if` is quoted to the end of its condition. Others that hold statements keep one line.
    """
    language = language_of(location.file, source, list(GRAMMARS))
    if language is None or not location.text:
        return location
    lines = source.split("\n")
    row = location.line - 1
    indent = len(lines[row]) - len(lines[row].lstrip())
    start = (row, indent)
    node = parse(language, source).named_descendant_for_point_range(start, start)
    while node and node.parent and not _is_statement(node.type, node.parent.type):
        node = node.parent
    if node is None or node.parent is None or node.type == "compound_statement":
        return location
    quoted_node = field(node, "condition") or node
    if any(
        inner.type.endswith("_statement") for inner in walk(quoted_node) if inner != quoted_node
    ):
        return location
    quoted = lines[node.start_point.row : quoted_node.end_point.row + 1]
    text = " ".join(line.strip() for line in quoted if line.strip())
    if location.text not in text or len(text) > _LONGEST_STATEMENT:
        return location
    return replace(location, text=text)


def _is_statement(kind: str, parent_kind: str) -> bool:
    """Tell whether a node is a statement. In shell, that is a command right in its block."""
    is_command = kind in ("command", "test_command", "pipeline", "list")
    is_in_block = parent_kind in ("compound_statement", "program", "do_group")
    return kind.endswith("_statement") or (is_command and is_in_block)
