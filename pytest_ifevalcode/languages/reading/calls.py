"""The calls that code makes, and the full names that they may stand for."""

import functools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from .imports import EVERYTHING, imports, loaded_member
from .paths import UNKNOWN, Path, path_of
from .tree import Node, Tree, kinds
from .variables import variables

CONSTRUCTIONS = kinds("new_expression object_creation_expression")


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
    for node in tree.find(*tree.queries.calls):
        callee = node.child("function", "name", "constructor", "type")
        path = path_of(callee or next(iter(node.children), None))
        if receiver := node.child("object", "scope"):
            path = path_of(receiver) + path
        listed = node.child("arguments")
        given = listed.children if listed else []
        given = [n.children[-1] if n.type == "argument" and n.children else n for n in given]
        yield Call(node, path, given)
        if path and path[-1] in tree.queries.forwarders:
            yield Call(node, path[:-1])
    if tree.queries.other_calls:
        yield from tree.queries.other_calls(tree)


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
