"""The rule against global variables."""

from __future__ import annotations

from collections.abc import Iterator

from ...languages.reading.functions import functions
from ...languages.reading.imports import loaded_member
from ...languages.reading.tree import Tree
from ...languages.reading.variables import Variable
from ..findings import Finding
from .base import WHAT_A_CONSTANT_IS, tree_rule


@tree_rule(
    "no-global-variables",
    "Use no global variables and no static fields, except for constants and what Python's "
    "`__main__` block assigns; in shell, declare a function's variables `local`. "
    + WHAT_A_CONSTANT_IS,
    reads=lambda queries: [queries.global_variables],
)
def no_global_variables(tree: Tree) -> Iterator[Finding]:
    of_functions = {each.binder for each in functions(tree) if each.is_named}
    found = tree.queries.global_variables(tree) if tree.queries.global_variables else ()
    reported = set()
    for each in found:
        if each.name not in reported and each.binder not in of_functions and _holds_state(each):
            reported.add(each.name)
            yield Finding(f"{each.name} is a global variable", each.node.line)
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
