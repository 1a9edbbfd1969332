"""Rewrites a check so that a failed `assert` can show what it compared."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..comparisons import Edit, edited, hoisted, on_one_line, sides
from ..second_run import as_compiled
from ..syntax import field, parse, text, walk

if TYPE_CHECKING:
    from tree_sitter import Node


def showing(check: str, code: str) -> str:
    if "ifevalcode" in as_compiled(code):  # the answer could then stand in for the witness
        return check
    edits: list[Edit] = []
    for node in walk(parse("java", check)):
        if node.type == "assert_statement" and not node.has_error and on_one_line(node):
            operands = _operands(node.named_children[0])
            if len(operands) == 2 and all(each.type != "null_literal" for each in operands):
                edits += hoisted(node, operands, "ifevalcode.Witness.comparing")
    return edited(check, edits)


def _operands(condition: Node) -> list[Node]:
    name, arguments = text(field(condition, "name")), field(condition, "arguments")
    if condition.type != "method_invocation" or name not in ("equals", "deepEquals"):
        return sides(condition)
    given, receiver = arguments.named_children if arguments else [], field(condition, "object")
    # With two arguments, the receiver is a class such as Arrays.
    return [receiver, *given] if receiver and len(given) == 1 else given
