"""The calls that code makes, and the full names that they may stand for."""

import functools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from .imports import EVERYTHING, imports, loaded_member
from .paths import UNKNOWN, NamePath, path_of
from .tree import Node, Tree, kinds
from .variables import variables

CONSTRUCTIONS = kinds("new_expression object_creation_expression")
_LONGEST_ALIAS = 20


@dataclass(frozen=True, eq=False)
class Call:
    node: Node
    path: NamePath
    """The callee's name as it is written. It is never empty."""
    arguments: list[Node] | None = None
    """None where they cannot be seen, as in a method reference."""


@functools.lru_cache(maxsize=2)
def calls(tree: Tree) -> list[Call]:
    """Return every call, in source order."""
    with_names = [call for call in _calls(tree) if call.path]
    return sorted(with_names, key=lambda call: call.node.start)


def _calls(tree: Tree) -> Iterator[Call]:
    for node in tree.find(*tree.queries.calls):
        callee = node.child("function", "name", "constructor", "type") or node.first_child
        path = path_of(node.child("object", "scope")) + path_of(callee)
        yield Call(node, path, _arguments(node))
        if path and path[-1] in tree.queries.forwarders:
            yield Call(node, path[:-1])
    if tree.queries.other_calls:
        yield from tree.queries.other_calls(tree)


def _arguments(call: Node) -> list[Node]:
    values = []
    for argument in call.children_of("arguments"):
        is_wrapped = argument.type == "argument" and argument.children
        values.append(argument.children[-1] if is_wrapped else argument)
    return values


@functools.lru_cache(maxsize=2)
def aliases(tree: Tree) -> dict[str, NamePath]:
    """Return the names that stand for something else, by an import or by their only assignment."""
    paths = {}
    for imported in imports(tree):
        if imported.alias not in ("", EVERYTHING):
            paths[imported.alias] = imported.path
    assignments = Counter(variable.name for variable in variables(tree))
    for variable in variables(tree):
        value = variable.value
        if not value or variable.is_parameter or variable.is_attribute:
            continue
        module = loaded_member(value)
        if not module and (assignments[variable.name] > 1 or "for" in variable.binder.tokens):
            continue
        path = module or path_of(value)
        if variable.node.type == "shorthand_property_identifier_pattern":
            path += (variable.name,)
        elif variable.node.parent.type == "pair_pattern":
            path += path_of(variable.node.parent.child("key"))
        if path and UNKNOWN not in path:
            paths[variable.name] = _spelt_out(path, paths)[-_LONGEST_ALIAS:]
    return paths


def _spelt_out(path: NamePath, known_aliases: dict[str, NamePath]) -> NamePath:
    return known_aliases.get(path[0], path[:1]) + path[1:]


def full_path(call: Call) -> NamePath:
    """Return the callee's name, with any alias at its start spelt out."""
    callee = call.node.child("function")
    if call.path[0] == UNKNOWN and callee:  # require("fs").rm()
        return loaded_member(callee) or call.path
    return _spelt_out(call.path, aliases(call.node.tree))
