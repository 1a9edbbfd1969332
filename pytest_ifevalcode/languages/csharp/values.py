"""Rewrites a check so that a failure can show what it compared, or where it returned false."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from ..comparisons import Edit, edited, hoisted, on_one_line, sides
from ..syntax import field, parse, text, walk

if TYPE_CHECKING:
    from tree_sitter import Node

_DRIVER = "ifevalcode::IfEvalCode.Driver"
_FUNCTIONS = ("_declaration", "lambda_expression", "method_expression", "function_statement")
_ASSERT = re.compile(r"(?:System\.Diagnostics\.)?(?:Debug|Trace)\.Assert")


def showing(check: str) -> str:
    edits: list[Edit] = []
    for node in walk(parse("csharp", check)):
        if node.has_error or not node.named_children:
            continue
        inner = node.named_children[0]
        if node.type == "expression_statement" and on_one_line(node):
            operands = _operands(inner) if _ASSERT.fullmatch(text(field(inner, "function"))) else []
            if len(operands) == 2 and all(each.type != "null_literal" for each in operands):
                edits += hoisted(node, operands, f"{_DRIVER}.Comparing")
        elif node.type == "return_statement" and (line := text(inner) == "false" and _test(node)):
            edits.append((inner.start_byte, inner.end_byte, f"{_DRIVER}.No({line})"))
    return edited(check, edits)


def _arguments(call: Node) -> list[Node]:
    given = field(call, "arguments")
    arguments = given.named_children if given else []
    return [each.named_children[-1] for each in arguments if each.type == "argument"]


def _operands(assertion: Node) -> list[Node]:
    if not (given := _arguments(assertion)):
        return []
    function = field(given[0], "function")
    if not function or text(field(function, "name")) not in ("Equals", "SequenceEqual"):
        return sides(given[0])
    compared, receiver = _arguments(given[0]), field(function, "expression")
    return [receiver, *compared] if receiver and len(compared) == 1 else []


def _test(statement: Node) -> int | None:
    """The line of the nearest `if` around it, or else its own. None outside the check's method."""
    line, node = None, statement.parent
    while node and not node.type.endswith(_FUNCTIONS):
        if node.type == "if_statement":
            line = line or node.start_point.row + 1
        node = node.parent
    if not node or text(field(node, "name")) != "check_correctness":
        return None
    return line or statement.start_point.row + 1
