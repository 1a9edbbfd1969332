"""C++ declarators, which wrap a name in its pointers, bounds and parameters."""

import functools

from ..reading.tree import Node, Tree


def layers(declarator: Node) -> list[Node]:
    """From the outermost wrapper to the name."""
    found = [node := declarator]
    while node.type.endswith("_declarator") and node.type != "structured_binding_declarator":
        inner = node.child("declarator") or next(iter(node.children), None)
        if not inner or node.type.startswith("abstract"):
            break
        found.append(node := inner)
    return found


def signature(declarator: Node) -> Node | None:
    """The layer that holds the parameters, unless this declares a variable."""
    *wrappers, name = layers(declarator)
    if name.type == "abstract_function_declarator":
        return name
    if not wrappers or wrappers[-1].type != "function_declarator":
        return None
    owner = declarator.parent
    if owner.type == "declaration" and (owner.scope.is_function or _has_values(wrappers[-1])):
        return None  # vector<int> counts(n);
    return wrappers[-1]


def is_constant(declarator: Node) -> bool:
    """In `const char *name` only the characters are."""
    words = declarator.parent.modifiers
    pointers = [layer for layer in layers(declarator) if layer.type == "pointer_declarator"]
    return "constexpr" in words or "const" in (pointers[-1].modifiers if pointers else words)


def _has_values(function: Node) -> bool:
    listed = function.child("parameters")
    lone = [each for each in (listed.children if listed else ()) if len(each.children) == 1]
    return any(each.text in _values(function.tree) for each in lone)


@functools.lru_cache(maxsize=2)
def _values(tree: Tree) -> set[str]:
    types = {name.text for node in tree.find(*tree.queries.classes) if (name := node.child("name"))}
    return {node.text for node in tree.find("identifier")} - types
