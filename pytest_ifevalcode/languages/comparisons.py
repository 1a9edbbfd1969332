"""Finds what a check's assertions compare, so that a failure can show the values.

A language rewrites those assertions in place, on the same lines, to hand the values to its driver.
The driver prints them only once the failure is certain.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from .syntax import Node, field, line_of, text, walk

_OPERATORS = {"==", "!=", "===", "!==", "<", "<=", ">", ">="}


class TextEdit(NamedTuple):
    """The bytes of a source from `start` to `end`, and what takes their place."""

    start: int
    end: int
    new: str


def sides(condition: Node) -> list[Node]:
    """Return both sides of a comparison by an operator, or nothing for any other condition."""
    while condition.type == "parenthesized_expression" and condition.named_child_count == 1:
        condition = condition.named_children[0]
    if condition.type != "binary_expression" or condition.has_error:
        return []
    if text(field(condition, "operator")) not in _OPERATORS:
        return []
    return operands_of(condition)


def operands_of(operation: Node) -> list[Node]:
    """Return the left and the right operand of a binary expression."""
    operands = [field(operation, "left"), field(operation, "right")]
    return [operand for operand in operands if operand]


def result_in(condition: Node, entry_names: Collection[str], variable: str) -> Node | None:
    """Return the side that holds the answer's result. `variable` is a variable's kind of node."""
    compared = sides(condition)
    calls = [side for side in compared if side.type.endswith("call_expression")]
    for call in calls:
        if any(text(node) in entry_names for node in walk(call) if not node.child_count):
            return call
    # A call may change a variable beside it, which must then be read no sooner than it was.
    if calls:
        return calls[0]
    for side in compared:
        if side.type == variable:
            return side
    return None


def hoist_operands(statement: Node, operands: Sequence[Node], note: str) -> list[TextEdit]:
    """Make a Java or C# assertion a block that names its operands, calls `note` and asserts.

    Only a comparison of two values is rewritten, and `null` cannot be given a name with `var`.
    """
    if len(operands) != 2 or any(operand.type == "null_literal" for operand in operands):
        return []
    left, right = operands
    opening = (
        f"{{ var ifevalcode_0 = {text(left)}; var ifevalcode_1 = {text(right)}; "
        f"{note}({line_of(statement)}, ifevalcode_0, ifevalcode_1); "
    )
    return [
        insertion(statement.start_byte, opening),
        replacement(left, "ifevalcode_0"),
        replacement(right, "ifevalcode_1"),
        insertion(statement.end_byte, " }"),
    ]


def wrap_in_call(node: Node, function: str) -> list[TextEdit]:
    """Pass an expression through a call of the function."""
    return [insertion(node.start_byte, f"{function}("), insertion(node.end_byte, ")")]


def insertion(offset: int, new: str) -> TextEdit:
    return TextEdit(offset, offset, new)


def replacement(node: Node, new: str) -> TextEdit:
    return TextEdit(node.start_byte, node.end_byte, new)


def apply_edits(source: str, edits: Iterable[TextEdit]) -> str:
    """Apply the edits, keeping the order of those that start at one offset.

    The source stays as it was if edits overlap, as those of nested assertions do.
    """
    encoded = source.encode(errors="replace")
    pieces = []
    position = 0
    for start, end, new in sorted(edits, key=lambda edit: edit.start):
        if start < position:
            return source
        pieces.append(encoded[position:start].decode())
        pieces.append(new)
        position = end
    pieces.append(encoded[position:].decode())
    return "".join(pieces)


def on_one_line(node: Node) -> bool:
    return node.start_point.row == node.end_point.row
