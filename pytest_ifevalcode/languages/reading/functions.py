"""The functions, methods and lambdas that code declares."""

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass

from .paths import UNKNOWN, Path, path_of
from .tree import Node, Tree, kinds

_WRAPPERS = kinds("parenthesized_expression as_expression satisfies_expression")
_NOT_PARAMETERS = kinds("positional_separator keyword_separator receiver_parameter attribute_list")
_SPECIAL_KINDS = re.compile("constructor|destructor|operator|accessor|indexer")
_OVERRIDE = re.compile(r"(?:@|#\[)[\w.\\]*?\b(?:[Oo]verride|overload|setter|deleter)\b")


@dataclass(frozen=True, eq=False)
class Function:
    node: Node
    path: Path
    """Its name as written, with any qualifier. Empty if it has none."""
    line: int
    parameters: list[Node]
    """Without `self` or `this`."""
    body: Node | None
    binder: Node | None = None
    """The assignment or declaration that names a lambda."""

    @property
    def name(self) -> str:
        return self.path[-1] if self.path else ""

    @property
    def label(self) -> str:
        return self.name or "a function"

    @property
    def owner(self) -> str:
        """The name of the class or object that it belongs to, if that has one."""
        qualifiers = [part for part in self.path[:-1] if part != "prototype"]
        return qualifiers[-1] if qualifiers else class_name(self.node.scope)

    @property
    def is_named(self) -> bool:
        return bool(self.name) and (not self.binder or self.node.queries.names_lambdas)

    @property
    def is_special(self) -> bool:
        """A constructor, an operator, an override or the like: the author did not pick its name."""
        node = self.node
        marks = [each for group in node.having("modifiers") for each in group.children]
        return bool(
            marks_override([*marks, *node.having("attribute_list")])
            or "override" in node.modifiers
            or _SPECIAL_KINDS.search(node.type)
            or re.fullmatch(node.queries.fixed_names, self.name)
            or node.queries.is_special(self)
        )


def marks_override(marks: Iterable[Node]) -> bool:
    return any(_OVERRIDE.match(mark.text) for mark in marks)


def class_name(node: Node) -> str:
    return "".join(path_of(node.child("name"))[-1:]) if node.is_class else ""


def is_mention(class_node: Node) -> bool:
    """As in `struct stat info;`."""
    return class_node.queries.classes_need_body and not class_node.child("body")


@functools.lru_cache(maxsize=2)
def functions(tree: Tree) -> list[Function]:
    defined = map(_function, tree.find(*tree.queries.functions))
    found = [*defined, *tree.queries.other_functions(tree)]
    return sorted(found, key=lambda function: function.line)


def _function(node: Node) -> Function:
    queries, binder = node.queries, None
    name, listed = queries.header(node) or (node.child("name"), node)
    if node.type in queries.lambdas:
        value = node
        while value.parent.type in _WRAPPERS:
            value = value.parent
        if value.parent.type in queries.lambda_binders and value is value.parent.children[-1]:
            binder = value.parent
            name = binder.child("left", "name", "declarator", "key", "property")
    path = path_of(name)
    body = node.child("body") or next(iter(node.having("block")), None)
    line = (name if name and not binder else node).line
    path = () if path[-1:] == (UNKNOWN,) else path
    return Function(node, path, line, parameters_of(listed), body, binder)


def parameters_of(function: Node) -> list[Node]:
    listed = function.child(*function.queries.parameter_roles)
    if not listed:
        return []
    if listed.type in ("identifier", "implicit_parameter"):
        return [listed]
    # The type of C#'s `params` stands beside its name, with no node around the two.
    found = [n for n in listed.children if n.type not in _NOT_PARAMETERS and n.role != "type"]
    return found[1:] if found and function.queries.is_receiver(found[0], function) else found
