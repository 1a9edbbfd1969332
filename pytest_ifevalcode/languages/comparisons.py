"""Finds what a check's assertions compare, so that a failure can show the values.

A language rewrites those assertions in place, on the same lines, to hand the values to its driver.
The driver prints them only once the failure is certain.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from .syntax import field, text, walk

if TYPE_CHECKING:
    from tree_sitter import Node

_OPERATORS = {"==", "!=", "===", "!==", "<", "<=", ">", ">="}
Edit = tuple[int, int, str]
"""The bytes from a start to an end, and what takes their place."""


def sides(condition: Node) -> list[Node]:
    """Both sides of a comparison by an operator. Empty for any other condition."""
    while condition.type == "parenthesized_expression" and condition.named_child_count == 1:
        condition = condition.named_children[0]
    if condition.type != "binary_expression" or condition.has_error:
        return []
    if text(field(condition, "operator")) not in _OPERATORS:
        return []
    return [side for name in ("left", "right") if (side := field(condition, name))]


def result_in(condition: Node, entry_names: Collection[str], variable: str) -> Node | None:
    """The side that holds the answer's result. `variable` is the kind of node for a variable."""
    found = sides(condition)
    calls = [each for each in found if each.type.endswith("call_expression")]
    for side in calls:
        if any(text(node) in entry_names for node in walk(side) if not node.child_count):
            return side
    # A call may change a variable beside it, which must then be read no sooner than it was.
    return next(iter(calls or [each for each in found if each.type == variable]), None)


def hoisted(statement: Node, operands: Iterable[Node], note: str) -> list[Edit]:
    """For Java and C#: a block that names the operands, calls `note` on them, and then asserts."""
    named = {f"ifevalcode_{n}": each for n, each in enumerate(operands)}
    declared = "".join(f"var {name} = {text(each)}; " for name, each in named.items())
    line = statement.start_point.row + 1
    opening = f"{{ {declared}{note}({line}, {', '.join(named)}); "
    return [
        (statement.start_byte, statement.start_byte, opening),
        *((each.start_byte, each.end_byte, name) for name, each in named.items()),
        (statement.end_byte, statement.end_byte, " }"),
    ]


def wrapped(node: Node, function: str) -> list[Edit]:
    return [(node.start_byte, node.start_byte, f"{function}("), (node.end_byte, node.end_byte, ")")]


def edited(source: str, edits: Iterable[Edit]) -> str:
    """The source as it was, if assertions inside one another make the edits overlap."""
    data, pieces, done = source.encode(errors="replace"), [], 0
    for start, end, new in sorted(edits, key=lambda edit: edit[0]):
        if start < done:
            return source
        pieces += [data[done:start].decode(), new]
        done = end
    return "".join(pieces) + data[done:].decode()


def on_one_line(node: Node) -> bool:
    return node.start_point.row == node.end_point.row
