"""The calls that code makes, and the full names that they may stand for."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from . import declarators
from .imports import EVERYTHING, imports, loaded_member
from .paths import UNKNOWN, Path, path_of
from .shell import commands_run
from .tree import Node, Tree, kinds
from .variables import variables

CONSTRUCTIONS = kinds("new_expression object_creation_expression")
_CALLS = CONSTRUCTIONS | kinds(
    """call call_expression invocation_expression method_invocation function_call_expression
    member_call_expression nullsafe_member_call_expression scoped_call_expression"""
)
_PHP_CONSTRUCTS = kinds("echo_statement print_intrinsic exit_statement unset_statement")
_CALL_LIKE = ("parenthesized_declarator", "abstract_function_declarator")
# Methods of a function that call it.
_FORWARDERS = {
    "javascript": ("call", "apply"),
    "typescript": ("call", "apply"),
    "csharp": ("Invoke",),
}


@dataclass(frozen=True, eq=False)
class Call:
    node: Node
    path: Path
    """As written. Never empty."""
    arguments: list[Node] | None = None
    """None where they cannot be seen, as in a method reference."""


@functools.lru_cache(maxsize=2)
def calls(tree: Tree) -> list[Call]:
    return sorted((call for call in _calls(tree) if call.path), key=lambda call: call.node.start)


def _calls(tree: Tree) -> Iterator[Call]:
    for node in tree.find(*_CALLS):
        callee = node.child("function", "name", "constructor", "type")
        path = path_of(callee or next(iter(node.children), None))
        if receiver := node.child("object", "scope"):
            path = path_of(receiver) + path
        listed = node.child("arguments")
        given = listed.children if listed else []
        given = [n.children[-1] if n.type == "argument" and n.children else n for n in given]
        yield Call(node, path, given)
        if path and path[-1] in _FORWARDERS.get(tree.language, ()):
            yield Call(node, path[:-1])
    for node in filter(_is_misread_call, tree.find("parameter_declaration")):
        yield Call(node, path_of(node.child("type")))
    for node in tree.find("method_reference"):
        yield Call(node, path_of(node))
    for node in tree.find("command"):
        runner = "time"
        for name in commands_run(node):
            # Of the commands that run another, only `time` can run a function.
            yield Call(node, tuple((name if runner == "time" else f"{runner}/{name}").split("/")))
            runner = name
    if tree.language == "php":
        for node in tree.find(*_PHP_CONSTRUCTS):
            yield Call(node, tuple(node.tokens[:1]))
        yield from (Call(node, ("die",)) for node in tree.find("name") if _is_bare_die(node))


def _is_misread_call(parameter: Node) -> bool:
    """In C++, `string name(read(file));` looks like a prototype."""
    inner, outer = parameter.child("declarator"), parameter.parent.parent
    is_variable = outer.parent.type == "declaration" and not declarators.signature(outer)
    return is_variable and bool(inner and inner.type.endswith(_CALL_LIKE))


def _is_bare_die(name: Node) -> bool:
    is_alone = name.role == "right" or name.parent.type == "expression_statement"
    return is_alone and name.text.lower() == "die"


@functools.lru_cache(maxsize=2)
def aliases(tree: Tree) -> dict[str, Path]:
    """Names that stand for something else: by an import, or by their only assignment."""
    found = {each.alias: each.path for each in imports(tree) if each.alias not in ("", EVERYTHING)}
    assignments = Counter(variable.name for variable in variables(tree))
    for variable in variables(tree):
        value, name = variable.value, variable.node
        if not value or variable.is_parameter or variable.is_attribute:
            continue
        module = loaded_member(value)
        if not module and (assignments[variable.name] > 1 or "for" in variable.binder.tokens):
            continue
        path = module or path_of(value)
        if name.type == "shorthand_property_identifier_pattern":
            path += (variable.name,)
        elif name.parent.type == "pair_pattern":
            path += path_of(name.parent.child("key"))
        if path and UNKNOWN not in path:
            found[variable.name] = (found.get(path[0], path[:1]) + path[1:])[-20:]
    return found


def full_path(call: Call) -> Path:
    """With any alias at its start spelt out."""
    first, *rest = call.path
    callee = call.node.child("function")
    if first == UNKNOWN and callee:  # require("fs").rm()
        return loaded_member(callee) or call.path
    return (*aliases(call.node.tree).get(first, (first,)), *rest)
