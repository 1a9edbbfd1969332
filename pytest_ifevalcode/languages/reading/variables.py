"""Variables, fields and parameters, and which of them are constants."""

import functools
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from .bindings import bindings
from .functions import functions
from .tree import Node, Tree, kinds

_DECLARED_CONSTANT = kinds("const final readonly")
_TOP_LEVELS = kinds(
    "program translation_unit declaration_list export_statement template_declaration"
)
_PLAIN_ASSIGNMENTS = kinds("assignment assignment_expression variable_assignment")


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
        if holder := self.node.queries.value_holder(self):
            return holder.child("value")
        last = self.binder.children[-1] if self.binder.children else self.node
        has_value = last.start > self.node.start and last.role not in ("type", "body")
        return self.binder.child("value", "right") or (last if has_value else None)

    @property
    def is_static_field(self) -> bool:
        return not self.node.scope.is_function and "static" in declaration(self.binder).modifiers

    @property
    def is_outermost(self) -> bool:
        """In no function or class."""
        return self.node.scope is self.node.tree.root

    @property
    def is_type(self) -> bool:
        """A class or a type alias that is made by assignment."""
        value = self.value
        return bool(value and not self.is_parameter and self.node.queries.is_type(self, value))


def declaration(binder: Node) -> Node:
    """The node that holds the keywords, such as `const` and `static`."""
    if binder.type in ("variable_declarator", "property_element", "variable_assignment"):
        binder = binder.parent
    return binder.parent if binder.type in binder.queries.inner_declarations else binder


@functools.lru_cache(maxsize=2)
def variables(tree: Tree) -> list[Variable]:
    """In source order."""
    queries = tree.queries
    parameters = {each for function in functions(tree) for each in function.parameters}
    found = dict(sorted(bindings(tree), key=lambda binding: binding[0].start))
    shared = {
        name.text
        for statement in tree.find("global_statement", "global_declaration", "nonlocal_statement")
        for name in statement.having("identifier", "variable_name")
    }

    def home(name: Node, binder: Node) -> tuple[Node, str]:
        is_shared = name.text in shared or queries.binds_globally(binder)
        return tree.root if is_shared else name.scope, name.text

    assignments = Counter(home(name, binder) for name, binder in found.items())
    is_declared_constant = functools.cache(_is_declared_constant)

    def is_constant(name: Node, binder: Node) -> bool:
        if binder in parameters:
            return False
        if queries.is_constant:
            return queries.is_constant(name, binder)
        is_customary = (
            queries.capitals_are_constant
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


def _is_declared_constant(node: Node) -> bool:
    return bool(node.modifiers & _DECLARED_CONSTANT) or node.queries.declares_constant(node)


def undeclared(tree: Tree, declares: Callable[[Variable], bool]) -> set[Variable]:
    """The assignments to a name that no scope around them declares."""
    declared = {(each.node.scope, each.name) for each in variables(tree) if declares(each)}
    return {
        each
        for each in variables(tree)
        if not any((scope, each.name) in declared for scope in each.node.scopes())
    }


def is_top_level(variable: Variable) -> bool:
    """Declared in a file or a namespace, and not in a block there."""
    holder = declaration(variable.binder)
    above = holder.parent
    in_namespace = above.parent.type in ("internal_module", "module")
    is_top = above.type in _TOP_LEVELS or above.type.startswith("preproc_") or in_namespace
    is_ambient = above.type == "ambient_declaration"
    return variable.is_outermost and not is_ambient and (is_top or "var" in holder.tokens)
