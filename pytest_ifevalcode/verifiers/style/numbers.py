"""The rule against magic numbers."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator

from ...languages.reading.calls import calls
from ...languages.reading.functions import functions
from ...languages.reading.tree import FUNCTIONS, Node, Tree, kinds
from ...languages.reading.variables import variables
from ..rule import Finding
from .base import WHAT_A_CONSTANT_IS, tree_rule

_NUMBERS = kinds(
    """number integer float number_literal integer_literal real_literal decimal_integer_literal
    hex_integer_literal octal_integer_literal binary_integer_literal hex_floating_point_literal
    decimal_floating_point_literal"""
)
# An enum's members are named constants. The other numbers here cannot be given a name.
_EXEMPT = kinds(
    """enumerator enum_constant enum_assignment enum_member_declaration enum_case literal_type
    preproc_call preproc_pragma preproc_line"""
)
_NOT_VALUES = FUNCTIONS | {"anonymous_class", "class"}
_MEMBERS = kinds("attribute property field name key")


@tree_rule(
    "no-magic-numbers",
    "Write no number other than the whole numbers from -{largest} to {largest}, except to define "
    "an enum member or a named constant that depends on no variable. " + WHAT_A_CONSTANT_IS,
    parameters={"largest": 2},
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
    if node.tree.language != "shell":
        return [node.text] if node.type in _NUMBERS else []
    # The grammar leaves an index, a hexadecimal number and a decimal one as words.
    if node.type == "word" and node.role == "index":
        return re.findall(r"\b\d+\b", node.text)
    if node.type in ("word", "variable_name") and node.parent.type != "concatenation":
        return re.findall(r"^(?:0x[\da-fA-F]+|\d+\.\d+)$", node.text)
    is_text = node.parent.type in ("file_redirect", "concatenation")
    is_option = node.role == "argument" and node.type == "number" and node.text.startswith("-")
    is_number = node.type == "number" and not (is_text or is_option or node.children)
    return [node.text] if is_number else []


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
    values = set()
    for variable in variables(tree):
        value = variable.value if variable.is_constant else None
        if value in values:  # one value, unpacked into several names
            continue
        inside = list(value.walk(_NOT_VALUES | {variable.binder.type})) if value else []
        if inside and not any(_varies(node, varying) for node in inside):
            varying.discard(variable.name)
            yield from inside
        elif not variable.is_attribute:
            varying.add(variable.name)
        values.update([value] if value else [])
    for call in calls(tree) if tree.language == "php" else ():
        if call.path == ("define",):
            for argument in call.arguments or ():
                yield from argument.walk(_NOT_VALUES | {call.node.type})


def _varies(node: Node, varying: set[str]) -> bool:
    if node.type not in ("identifier", "variable_name", "this") or node.role in _MEMBERS:
        return False
    return node.text in varying or node.text.isdecimal()  # the shell's $1
