"""Rewrites a check, so that each value is vetted just before the check compares it."""

import ast
import operator
import re
import traceback
import typing

from .agreement import OPERATORS, SCALARS, agreeable
from .reporting import report

JUDGING_CALL = re.compile(r"assert(?!Is|Raises|Warns|Logs)|close$|equal|^eq$", re.IGNORECASE)
_OPERATIONS: dict[str, tuple[str, typing.Callable[[typing.Any, typing.Any], object]]] = {
    "Eq": ("=", operator.eq),
    "NotEq": ("=", operator.ne),
    "Lt": ("<", operator.lt),
    "LtE": ("<", operator.le),
    "Gt": ("<", operator.gt),
    "GtE": ("<", operator.ge),
    "Sub": ("-", operator.sub),
    "In": ("in", lambda item, holder: item in holder),
    "NotIn": ("in", lambda item, holder: item not in holder),
    "Is": ("is", operator.is_),
}
_refuted: dict[int, tuple[object, object]] = {}
"""The sides of the last asserted comparison, by its line, if it was false."""


def words_of(tree: ast.AST) -> set[str]:
    """Return the names that the code uses. Its comments, strings and own operators have no say."""
    words = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and node.name in OPERATORS:
            continue
        for field in ("id", "attr", "name", "module"):
            name = getattr(node, field, None)
            if isinstance(name, str):
                words.update(name.split("."))
    return words


def vetters(words: set[str], before_judging: typing.Callable[[], None]) -> dict[str, object]:
    """Make the functions that a rewritten check calls."""

    def vet(how: str, *values: object) -> tuple[object, ...]:
        fault = agreeable(values, how, words)
        if fault:
            report("tampered", fault)
        return values

    def operate(name: str, as_truth: str, left: object, right: object, line: int = 0) -> object:
        how, operation = _OPERATIONS[name]
        if how == "in":
            vet(how, right)
            vet("=", left, right if isinstance(right, list | tuple) else None)
        elif how != "is" and (type(left) not in SCALARS or type(right) not in SCALARS):
            vet(how + as_truth, left, right)
        result = operation(left, right)
        if as_truth:
            _refuted.clear()
            if result is False:
                _refuted[line] = left, right
        return result

    def arguments(how: str, *values: object) -> tuple[object, ...]:
        before_judging()
        return vet(how, *values)

    return {"__vet__": vet, "__arguments__": arguments, "__operate__": operate}


def compared_at(frame: traceback.FrameSummary) -> str:
    """Write a line that shows the values behind the assertion that failed in this frame."""
    if frame.filename != "check.py" or frame.lineno not in _refuted:
        return ""
    try:
        return "\ncompared " + " with ".join(repr(side)[:300] for side in _refuted[frame.lineno])
    except BaseException:  # the answer's own __repr__
        return ""


def _call(name: str, *arguments: str | ast.expr) -> ast.Call:
    nodes = [ast.Constant(item) if isinstance(item, str) else item for item in arguments]
    return ast.Call(ast.Name(name, ast.Load()), nodes, [])


def _wrap_in_vetting(how: str, value: ast.expr) -> ast.expr:
    first = ast.Subscript(_call("__vet__", how, value), ast.Constant(0), ast.Load())
    return ast.copy_location(first, value)


class VetComparisons(ast.NodeTransformer):
    def __init__(self) -> None:
        self.asserted: set[ast.AST] = set()

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        self.asserted.update(getattr(node.test, "values", [node.test]))
        return self.generic_visit(node)

    def visit_match_case(self, node: ast.match_case) -> ast.AST:
        # Only the body is rewritten, as a pattern may hold no call.
        node.body = [self.visit(statement) for statement in node.body]
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        names = [type(operation).__name__ for operation in node.ops]
        if len(names) > 1:
            node.left = _wrap_in_vetting("=<", node.left)
            node.comparators = [_wrap_in_vetting("=<", operand) for operand in node.comparators]
        elif names[0] in _OPERATIONS and (names[0] != "Is" or node in self.asserted):
            as_truth = "!" if node in self.asserted else ""
            sides = node.left, node.comparators[0]
            call = _call("__operate__", names[0], as_truth, *sides, ast.Constant(node.lineno))
            return ast.copy_location(call, node)
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.op, ast.Sub):
            return node
        return ast.copy_location(_call("__operate__", "Sub", "", node.left, node.right), node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        name = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
        if JUDGING_CALL.search(name):
            how = "=<-"
            if name.endswith("Equal"):
                how += "!"
            elif name.endswith("In"):
                how += "in"
            node.args = [ast.Starred(_call("__arguments__", how, *node.args), ast.Load())]
            for keyword in node.keywords:
                keyword.value = _wrap_in_vetting(how, keyword.value)
        return node
