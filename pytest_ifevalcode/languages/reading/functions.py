"""The functions, methods and lambdas that code declares."""

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass

from .paths import UNKNOWN, NamePath, path_of
from .tree import Node, Tree, kinds

_WRAPPERS = kinds("parenthesized_expression as_expression satisfies_expression")
_NOT_PARAMETERS = kinds("positional_separator keyword_separator receiver_parameter attribute_list")
_SPECIAL_KINDS = re.compile("constructor|destructor|operator|accessor|indexer")
_OVERRIDE = re.compile(r"(?:@|#\[)[\w.\\]*?\b(?:[Oo]verride|overload|setter|deleter)\b")


@dataclass(frozen=True, eq=False)
class Function:
    node: Node
    path: NamePath
    """Its name as written, with any qualifier. Empty if it has none."""
    line: int
    parameters: list[Node]
    """Its parameters, without `self` or `this`."""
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
        """Whether the author did not pick its name, as for a constructor or an override."""
        node = self.node
        marks = node.children_of_kind("attribute_list")
        for group in node.children_of_kind("modifiers"):
            marks += group.children
        return bool(
            marks_override(marks)
            or "override" in node.modifiers
            or _SPECIAL_KINDS.search(node.type)
            or re.fullmatch(node.queries.fixed_names, self.name)
            or node.queries.is_special(self)
        )


def marks_override(marks: Iterable[Node]) -> bool:
    return any(_OVERRIDE.match(mark.text) for mark in marks)


def class_name(node: Node) -> str:
    """Return a class's bare name, or "" if the node is no class or has no name."""
    path = path_of(node.child("name")) if node.is_class else ()
    return path[-1] if path else ""


def is_mention(class_node: Node) -> bool:
    """Tell whether a class is only referred to, as in `struct stat info;`."""
    return class_node.queries.classes_need_body and not class_node.child("body")


@functools.lru_cache(maxsize=2)
def functions(tree: Tree) -> list[Function]:
    """Return every function, in the order of their lines."""
    declared = [_function(node) for node in tree.find(*tree.queries.functions)]
    declared += tree.queries.other_functions(tree)
    return sorted(declared, key=lambda function: function.line)


def _function(node: Node) -> Function:
    name, header = node.queries.header(node) or (node.child("name"), node)
    line = name.line if name else node.line
    binder = _lambda_binder(node)
    if binder:
        name = binder.child("left", "name", "declarator", "key", "property")
        line = node.line
    path = path_of(name)
    if path and path[-1] == UNKNOWN:
        path = ()
    body = node.child("body") or next(iter(node.children_of_kind("block")), None)
    return Function(node, path, line, parameters_of(header), body, binder)


def _lambda_binder(node: Node) -> Node | None:
    """Return the assignment or declaration whose value is this lambda, if there is one."""
    if node.type not in node.queries.lambdas:
        return None
    while node.parent.type in _WRAPPERS:
        node = node.parent
    if node.parent.type in node.queries.lambda_binders and node is node.parent.children[-1]:
        return node.parent
    return None


def parameters_of(function: Node) -> list[Node]:
    parameter_list = function.child(*function.queries.parameter_roles)
    if not parameter_list:
        return []
    if parameter_list.type in ("identifier", "implicit_parameter"):
        return [parameter_list]
    parameters = []
    for child in parameter_list.children:
        # The type of C#'s `params` stands beside its name, with no node around the two.
        if child.type not in _NOT_PARAMETERS and child.role != "type":
            parameters.append(child)
    if parameters and function.queries.is_receiver(parameters[0], function):
        return parameters[1:]
    return parameters
