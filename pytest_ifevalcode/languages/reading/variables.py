"""Variables, fields and parameters, and which of them are constants."""

from __future__ import annotations

import functools
import re
from collections import Counter
from dataclasses import dataclass

from . import declarators
from .bindings import bindings
from .functions import functions
from .paths import path_of
from .shell import options
from .tree import FUNCTIONS, Node, Tree, kinds

_DECLARED_CONSTANT = kinds("const final readonly")
_PLAIN_ASSIGNMENTS = kinds("assignment assignment_expression variable_assignment")
_TYPE_MAKERS = kinds("TypeVar ParamSpec TypeVarTuple NewType namedtuple NamedTuple TypedDict Enum")


@dataclass(frozen=True, eq=False)
class Variable:
    """One place where a name is bound."""

    node: Node
    name: str
    binder: Node
    is_parameter: bool
    is_constant: bool

    @property
    def is_attribute(self) -> bool:
        """As in `self.name = ...`."""
        return self.node.role in ("attribute", "property") and self.node.parent is not self.binder

    @property
    def value(self) -> Node | None:
        if self.node.tree.language == "cpp" and self.binder.type == "declaration":
            return _declarator(self.node, self.binder).child("value")
        last = self.binder.children[-1] if self.binder.children else self.node
        has_value = last.start > self.node.start and last.role not in ("type", "body")
        return self.binder.child("value", "right") or (last if has_value else None)

    @property
    def is_type(self) -> bool:
        """A class or a type alias that is made by assignment."""
        value = self.value
        if not value or self.is_parameter:
            return False
        if self.node.tree.language != "python":
            return value.type == "class"
        if value.type == "call":
            return path_of(value.child("function"))[-1] in _TYPE_MAKERS
        is_capitalised = self.name[0].isupper() and not self.name.isupper()
        is_alias = value.type == "subscript" or "|" in value.tokens
        return is_capitalised and is_alias and self.node.scope.type not in FUNCTIONS


def declaration(binder: Node) -> Node:
    """The node that holds the keywords, such as `const` and `static`."""
    if binder.type in ("variable_declarator", "property_element", "variable_assignment"):
        binder = binder.parent
    is_inner = binder.type == "variable_declaration" and binder.tree.language == "csharp"
    return binder.parent if is_inner else binder


@functools.lru_cache(maxsize=2)
def variables(tree: Tree) -> list[Variable]:
    """In source order."""
    parameters = {each for function in functions(tree) for each in function.parameters}
    found = dict(sorted(bindings(tree), key=lambda binding: binding[0].start))
    shared = {
        name.text
        for statement in tree.find("global_statement", "global_declaration", "nonlocal_statement")
        for name in statement.having("identifier", "variable_name")
    }

    def home(name: Node, binder: Node) -> tuple[Node, str]:
        is_shared = name.text in shared
        if tree.language == "shell":
            is_shared = declaration(binder).type != "declaration_command"
        return tree.root if is_shared else name.scope, name.text

    assignments = Counter(home(name, binder) for name, binder in found.items())
    is_declared_constant = functools.cache(_is_declared_constant)

    def is_constant(name: Node, binder: Node) -> bool:
        if binder in parameters:
            return False
        if tree.language == "cpp" and binder.type != "preproc_def":
            return declarators.is_constant(_declarator(name, binder))
        is_customary = (
            tree.language in ("python", "php", "shell")
            and binder.type in _PLAIN_ASSIGNMENTS
            and "+=" not in binder.tokens
            and name.text.isupper()
            and assignments[home(name, binder)] == 1
        )
        return is_customary or is_declared_constant(declaration(binder))

    return [
        Variable(name, name.text, binder, binder in parameters, is_constant(name, binder))
        for name, binder in found.items()
    ]


def _declarator(name: Node, binder: Node) -> Node:
    while name.parent is not binder:
        name = name.parent
    return name


def _is_declared_constant(node: Node) -> bool:
    if node.type == "assignment":
        annotation = node.child("type")
        return bool(annotation and re.match(r"(\w+\.)?Final\b", annotation.text))
    if node.type == "declaration_command" and "r" in options(node):
        return True
    always = node.type in ("const_element", "constant_declaration", "preproc_def")
    return always or bool(node.modifiers & _DECLARED_CONSTANT)
