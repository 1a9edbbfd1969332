"""The rule against magic numbers."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator

from ...languages.reading.functions import functions
from ...languages.reading.queries import kinds
from ...languages.reading.tree import Node, Tree
from ...languages.reading.variables import variables
from ..findings import Finding
from .base import WHAT_A_CONSTANT_IS, tree_rule

# An enum's members are named constants. The other numbers here cannot be given a name.
_EXEMPT = kinds(
    """enumerator enum_constant enum_assignment enum_member_declaration enum_case literal_type
    preproc_call preproc_pragma preproc_line"""
)
_MEMBERS = kinds("attribute property field name key")


@tree_rule(
    "no-magic-numbers",
    "Write no number other than the whole numbers from -{largest} to {largest}, except to define "
    "an enum member or a named constant that depends on no variable. " + WHAT_A_CONSTANT_IS,
    parameters={"largest": 2},
    reads=lambda queries: [queries.numbers, queries.binders, queries.names],
)
def no_magic_numbers(tree: Tree, largest: int) -> Iterator[Finding]:
    named = set(_in_constants(tree))
    for directive in tree.find("preproc_if", "preproc_elif"):  # such as a compiler's version
        named.update(node for test in directive.children[:1] for node in test.walk())
    for node in tree.root.walk(_EXEMPT):
        for number in _numbers(node) if node not in named else ():
            value = _magnitude(number)
            if not (value <= largest and value == int(value)):
                yield Finding(f"{number[:40]} is a magic number", node.line)


def _numbers(node: Node) -> list[str]:
    if node.queries.numbers_in:
        return node.queries.numbers_in(node)
    return [node.text] if node.type in node.queries.numbers else []


def _magnitude(written: str) -> float:
    digits = re.sub(r"[_'+]|^-", "", written.lower())
    try:
        if digits.startswith(("0x", "0b", "0o")):
            return int(digits.rstrip("ulnz"), 0)
        return float(digits.rstrip("ulnzfdmj"))
    except ValueError:
        return math.inf


def _in_constants(tree: Tree) -> Iterator[Node]:
    """`const area = 3.14 * r * r` cannot be reassigned, but it does not name its number."""
    varying = {function.name for function in functions(tree)} | {"this", "self", "$this"}
    not_values = tree.queries.functions | {"anonymous_class", "class"}
    values = set()
    for variable in variables(tree):
        value = variable.value if variable.is_constant else None
        if value in values:  # one value, unpacked into several names
            continue
        inside = list(value.walk(not_values | {variable.binder.type})) if value else []
        if inside and not any(_varies(node, varying) for node in inside):
            varying.discard(variable.name)
            yield from inside
        elif not variable.is_attribute:
            varying.add(variable.name)
        values.update([value] if value else [])
    for given, definition in tree.queries.other_constants(tree):
        yield from given.walk(not_values | {definition.type})


def _varies(node: Node, varying: set[str]) -> bool:
    if node.type not in ("identifier", "variable_name", "this") or node.role in _MEMBERS:
        return False
    return node.text in varying or node.text.isdecimal()  # the shell's $1
