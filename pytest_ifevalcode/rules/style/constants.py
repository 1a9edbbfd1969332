"""Rules that ask for constants, in place of magic numbers and of global variables."""

import math
import re
from collections.abc import Iterator

from ...languages.reading.functions import functions
from ...languages.reading.imports import loaded_member
from ...languages.reading.tree import Node, Tree, kinds
from ...languages.reading.variables import Variable, variables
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
    exempt = set(_in_constants(tree))
    for directive in tree.find("preproc_if", "preproc_elif"):  # such as a compiler's version
        if directive.children:
            exempt.update(directive.children[0].walk())
    for node in tree.root.walk(_EXEMPT):
        if node in exempt:
            continue
        for number in _numbers(node):
            magnitude = _magnitude(number)
            if not (magnitude <= largest and magnitude == int(magnitude)):
                yield Finding(f"{number[:40]} is a magic number", node.line)


def _numbers(node: Node) -> list[str]:
    if node.queries.numbers_in:
        return node.queries.numbers_in(node)
    return [node.text] if node.type in node.queries.numbers else []


def _magnitude(literal: str) -> float:
    digits = re.sub(r"[_'+]|^-", "", literal.lower())
    try:
        if digits.startswith(("0x", "0b", "0o")):
            return int(digits.rstrip("ulnz"), 0)
        return float(digits.rstrip("ulnzfdmj"))
    except ValueError:
        return math.inf


def _in_constants(tree: Tree) -> Iterator[Node]:
    """Yield the nodes in the value of every constant that depends on no variable.

    `const area = 3.14 * r * r` cannot be reassigned, but it does not name its number.
    """
    varying = {function.name for function in functions(tree)} | {"this", "self", "$this"}
    not_values = tree.queries.functions | {"anonymous_class", "class"}
    seen_values = set()
    for variable in variables(tree):
        inside: list[Node] = []
        if variable.is_constant and variable.value:
            if variable.value in seen_values:  # one value, unpacked into several names
                continue
            seen_values.add(variable.value)
            inside = list(variable.value.walk(not_values | {variable.binder.type}))
        if inside and not any(_varies(node, varying) for node in inside):
            varying.discard(variable.name)
            yield from inside
        elif not variable.is_attribute:
            varying.add(variable.name)
    for value, definition in tree.queries.other_constants(tree):
        yield from value.walk(not_values | {definition.type})


def _varies(node: Node, varying: set[str]) -> bool:
    if node.type not in ("identifier", "variable_name", "this") or node.role in _MEMBERS:
        return False
    return node.text in varying or node.text.isdecimal()  # the shell's $1


@tree_rule(
    "no-global-variables",
    "Use no global variables and no static fields, except for constants and what Python's "
    "`__main__` block assigns; in shell, declare a function's variables `local`. "
    + WHAT_A_CONSTANT_IS,
    reads=lambda queries: [queries.global_variables],
)
def no_global_variables(tree: Tree) -> Iterator[Finding]:
    assert tree.queries.global_variables  # The rule is only for languages that have the query.
    function_binders = {function.binder for function in functions(tree) if function.is_named}
    reported = set()
    for variable in tree.queries.global_variables(tree):
        if variable.name in reported or variable.binder in function_binders:
            continue
        if _holds_state(variable):
            reported.add(variable.name)
            yield Finding(f"{variable.name} is a global variable", variable.node.line)
    for node in tree.queries.other_globals(tree):
        yield Finding("a global variable", node.line)


def _holds_state(variable: Variable) -> bool:
    return not (
        variable.is_constant
        or variable.is_parameter
        or variable.is_attribute
        or variable.is_type
        or variable.name == "_"
        or (variable.value and loaded_member(variable.value))
    )
