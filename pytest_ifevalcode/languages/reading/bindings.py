"""The places where code declares or assigns a name."""

import re
from collections.abc import Iterator

from .functions import functions
from .paths import path_of
from .tree import Node, Tree, kinds

_GROUP = re.compile(
    r"pattern_list|(tuple|list|array|object|rest|splat|\w+_splat)_pattern|tuple|list|list_literal"
    r"|as_pattern_target|pair|by_ref|structured_binding_declarator|parameter_list|formal_parameters"
)
_ONE_INSIDE = kinds("pair_pattern assignment_pattern object_assignment_pattern")


def bindings(tree: Tree) -> Iterator[tuple[Node, Node]]:
    """Each name with the node that binds it. For a parameter, that is the parameter's node."""
    binders = tree.queries.binders
    for binder in tree.find(*binders):
        role = binders[binder.type]
        targets = [n for n in binder.children if n.role == role] if role else binder.children[-1:]
        for target in targets:
            if not tree.queries.is_false_target(target):
                yield from ((name, binder) for name in names_in(target))
    for function in functions(tree):
        for parameter in function.parameters:
            yield from ((name, parameter) for name in names_in(parameter))
    yield from tree.queries.other_bindings(tree)


def names_in(target: Node) -> Iterator[Node]:
    pending = [target]
    while pending:
        node = pending.pop()
        if node.type in node.queries.names:
            yield node
        elif node.type in ("attribute", "member_expression"):
            if path_of(node)[:-1] in (("self",), ("this",)):
                yield node.children[-1]
        elif _GROUP.fullmatch(node.type) or (node.type == "dotted_name" and not node.tokens):
            pending += reversed(node.children)
        elif node.type.endswith(("parameter", "parameter_declaration")) or node.type in _ONE_INSIDE:
            inner = node.child("name", "pattern", "declarator", "left", "value")
            pending += [inner] if inner else node.children[: node.type == "typed_parameter"]
        elif inner := node.queries.unwrap(node):
            pending.append(inner)
