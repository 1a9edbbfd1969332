"""The rule against global variables."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator

from ...languages.reading.functions import functions
from ...languages.reading.imports import loaded_member
from ...languages.reading.paths import path_of
from ...languages.reading.shell import options
from ...languages.reading.tree import CLASSES, FUNCTIONS, Node, Tree, kinds
from ...languages.reading.variables import Variable, declaration, variables
from ..rule import Finding
from .base import WHAT_A_CONSTANT_IS, tree_rule

_TOP_LEVELS = kinds(
    "program translation_unit declaration_list export_statement template_declaration"
)
_GLOBAL_OBJECTS = kinds("globalThis global window")
_MAIN_GUARD = re.compile(r"""\(?(__name__==.__main__.|.__main__.==__name__)\)?""")


@tree_rule(
    "no-global-variables",
    "Use no global variables and no static fields, except for constants and what Python's "
    "`__main__` block assigns; in shell, declare a function's variables `local`. "
    + WHAT_A_CONSTANT_IS,
)
def no_global_variables(tree: Tree) -> Iterator[Finding]:
    of_functions = {each.binder for each in functions(tree) if each.is_named}
    declared = {(each.node.scope, each.name) for each in variables(tree) if _declares(each)}
    private = set(_private_nodes(tree))
    reported = set()
    for each in variables(tree):
        is_variable = not (each.is_constant or each.is_parameter or each.binder in of_functions)
        is_new = each.name not in reported and each.node not in private
        if is_variable and is_new and not each.is_attribute and _is_global(each, declared):
            reported.add(each.name)
            yield Finding(f"{each.name} is a global variable", each.node.line)
    for node in _other_globals(tree):
        yield Finding("a global variable", node.line)


def _declares(variable: Variable) -> bool:
    """As opposed to assigning a name that is looked for in the scopes around."""
    holder = declaration(variable.binder)
    if variable.node.tree.language == "shell":
        is_declaration = {"local", "declare", "typeset"}.intersection(holder.tokens)
        is_local = variable.node.scope.type in FUNCTIONS and bool(is_declaration)
        return is_local and "g" not in options(holder)
    if holder.type == "for_in_statement":
        return bool({"var", "let", "const"}.intersection(holder.tokens))
    return holder.type != "assignment_expression"


def _is_global(variable: Variable, declared: set[tuple[Node, str]]) -> bool:
    node, name, tree = variable.node, variable.name, variable.node.tree
    holder, is_outermost = declaration(variable.binder), node.scope is tree.root
    if variable.is_type or name == "_" or (variable.value and loaded_member(variable.value)):
        return False
    if (tree.is_script or tree.language == "shell") and not _declares(variable):
        is_for_command = holder.type == "command" and holder is not variable.binder
        return not is_for_command and not any((each, name) in declared for each in node.scopes())
    if tree.language == "python":
        is_dunder = name.startswith("__") and name.endswith("__")
        return is_outermost and not is_dunder and holder.type != "for_in_clause"
    if node.scope.type in CLASSES or tree.language in ("java", "csharp"):
        is_field = node.scope.type not in FUNCTIONS and holder.type != "event_field_declaration"
        return is_field and "static" in holder.modifiers
    if tree.language == "php":
        return is_outermost
    above = holder.parent
    in_namespace = above.parent.type in ("internal_module", "module")
    is_top = above.type in _TOP_LEVELS or above.type.startswith("preproc_") or in_namespace
    is_ambient = above.type == "ambient_declaration"
    return is_outermost and not is_ambient and (is_top or "var" in holder.tokens)


def _private_nodes(tree: Tree) -> Iterator[Node]:
    """What is assigned in a subshell or under Python's main guard reaches no importer."""
    boundaries = kinds("subshell command_substitution if_statement")
    pending = [tree.root] if tree.language in ("python", "shell") else []
    while pending:
        top = pending.pop()
        for node in (each for child in top.children for each in child.walk(boundaries)):
            if node.type == "if_statement" and not _is_main_guard(node):
                pending.append(node)
            elif node.type in boundaries:
                yield from node.walk()


def _is_main_guard(statement: Node) -> bool:
    test = statement.child("condition") if statement.tree.language == "python" else None
    return bool(test and _MAIN_GUARD.fullmatch(test.text.replace(" ", "")))


def _other_globals(tree: Tree) -> Iterator[Node]:
    if tree.language in ("python", "php"):
        yield from tree.find("global_statement", "global_declaration")
        yield from (node for node in tree.find("variable_name") if node.text == "$GLOBALS")
    for node in tree.find("assignment_expression") if tree.is_script else ():
        target = path_of(node.child("left"))
        if len(target) == 2 and target[0] in _GLOBAL_OBJECTS and not _is_bound(tree, target[0]):
            yield node
    for node in tree.find("accessor_declaration"):  # C#'s static int Count { get; set; }
        is_stored = "set" in node.tokens and not node.child("body")
        if is_stored and "static" in node.parent.parent.modifiers:
            yield node


@functools.lru_cache(maxsize=4)
def _is_bound(tree: Tree, name: str) -> bool:
    return any(variable.name == name for variable in variables(tree))
