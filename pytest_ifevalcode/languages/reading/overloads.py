"""Picks among overloads, as far as the number of arguments, literals and declarations allow."""

import itertools
import re
from collections.abc import Mapping

from .functions import Function
from .tree import Node, kinds
from .variables import Variable

_VARIADIC = re.compile("spread|variadic|^identifier$")  # the last is C#'s `params`
_TESTS = kinds("< > <= >= == != && || true false")
_WIDEST_FIRST = ("string", "", "double", "float", "long")
_MOST_NODES = 30

Variables = Mapping[tuple[Node, str], Variable]
"""By scope and name."""


def accepts(parameters: list[Node], count: int) -> bool:
    is_variadic = bool(parameters and _VARIADIC.search(parameters[-1].type))
    required = sum("=" not in each.tokens for each in parameters) - is_variadic
    return required <= count and (is_variadic or count <= len(parameters))


def closest(overloads: list[Function], arguments: list[Node], known: Variables) -> list[Function]:
    given = [_type(each, known) for each in arguments]

    def fit(function: Function) -> tuple[int, bool]:
        pairs = zip(given, map(_declared_type, function.parameters), strict=False)
        return sum(bool(a) and a == b for a, b in pairs), len(function.parameters) == len(given)

    best = max(map(fit, overloads))
    return [each for each in overloads if fit(each) == best]


def _type(argument: Node, known: Variables) -> str:
    """Empty if it is not known."""
    if _TESTS.intersection((argument.type, *argument.tokens)):
        return "bool"
    inside = itertools.islice(argument.walk(), _MOST_NODES)
    operands = [
        _operand_type(node, known)
        for node in inside
        if not _is_operation(node) and (node is argument or _is_operation(node.parent))
    ]
    widest = (each for each in _WIDEST_FIRST if each in operands)
    return next(widest, operands[0] if len(set(operands)) == 1 else "")


def _is_operation(node: Node) -> bool:
    return node.type in ("binary_expression", "parenthesized_expression")


def _operand_type(node: Node, known: Variables) -> str:
    if node.type.startswith(("string", "char")):
        return "string" if node.type.startswith("string") else "char"
    if node.type.endswith("literal") and node.text[0].isdigit():
        if "." in node.text:
            return "float" if node.text[-1] in "fF" else "double"
        return "long" if node.text[-1] in "lL" else "int"
    if node.type != "identifier":
        return _declared_type(node)
    variable = next(filter(None, (known.get((scope, node.text)) for scope in node.scopes())), None)
    return _declared_type(variable.binder) if variable else ""


def _declared_type(node: Node) -> str:
    written = (node.parent if node.type == "variable_declarator" else node).child("type")
    name = re.sub(r"\s|std::", "", written.text).lower() if written else ""
    return "bool" if name == "boolean" else name
