"""Finds the places where code binds a name: variables, fields, parameters and constants."""

import functools
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from .functions import functions
from .paths import path_of
from .tree import Node, Tree, kinds

_DECLARED_CONSTANT = kinds("const final readonly")
_TOP_LEVELS = kinds(
    "program translation_unit declaration_list export_statement template_declaration"
)
_PLAIN_ASSIGNMENTS = kinds("assignment assignment_expression variable_assignment")

_GROUP = re.compile(
    r"pattern_list|(tuple|list|array|object|rest|splat|\w+_splat)_pattern|tuple|list|list_literal"
    r"|as_pattern_target|pair|by_ref|structured_binding_declarator|parameter_list|formal_parameters"
)
_ONE_INSIDE = kinds("pair_pattern assignment_pattern object_assignment_pattern")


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
        """Whether the variable is bound as in `self.name = ...`."""
        return self.node.role in ("attribute", "property") and self.node.parent is not self.binder

    @property
    def value(self) -> Node | None:
        holder = self.node.queries.value_holder(self)
        if holder:
            return holder.child("value")
        value = self.binder.child("value", "right")
        if value:
            return value
        last = self.binder.children[-1] if self.binder.children else self.node
        has_value = last.start > self.node.start and last.role not in ("type", "body")
        return last if has_value else None

    @property
    def is_static_field(self) -> bool:
        return not self.node.scope.is_function and "static" in declaration(self.binder).modifiers

    @property
    def is_outermost(self) -> bool:
        """Whether the variable stands outside every function and class."""
        return self.node.scope is self.node.tree.root

    @property
    def is_type(self) -> bool:
        """Whether the variable is a class or a type alias that is made by assignment."""
        value = self.value
        return bool(value and not self.is_parameter and self.node.queries.is_type(self, value))


def declaration(binder: Node) -> Node:
    """Return the node that holds the keywords, such as `const` and `static`."""
    if binder.type in ("variable_declarator", "property_element", "variable_assignment"):
        binder = binder.parent
    return binder.parent if binder.type in binder.queries.inner_declarations else binder


@functools.lru_cache(maxsize=2)
def variables(tree: Tree) -> list[Variable]:
    """Return every place where a name is bound, in source order."""
    queries = tree.queries
    parameters: set[Node] = set()
    for function in functions(tree):
        parameters.update(function.parameters)
    binders = dict(bindings(tree))
    outer_names: set[str] = set()
    for statement in tree.find("global_statement", "global_declaration", "nonlocal_statement"):
        outer_names.update(
            name.text for name in statement.children_of_kind("identifier", "variable_name")
        )

    def home(name: Node, binder: Node) -> tuple[Node, str]:
        if name.text in outer_names or queries.binds_globally(binder):
            return tree.root, name.text
        return name.scope, name.text

    assignments = Counter(home(name, binder) for name, binder in binders.items())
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

    bound = []
    for name in sorted(binders, key=lambda name: name.start):
        binder = binders[name]
        is_parameter = binder in parameters
        bound.append(Variable(name, name.text, binder, is_parameter, is_constant(name, binder)))
    return bound


def _is_declared_constant(node: Node) -> bool:
    return bool(node.modifiers & _DECLARED_CONSTANT) or node.queries.declares_constant(node)


def find_undeclared(tree: Tree, declares: Callable[[Variable], bool]) -> set[Variable]:
    """Return the assignments to a name that no scope around them declares."""
    declared = set()
    for variable in variables(tree):
        if declares(variable):
            declared.add((variable.node.scope, variable.name))
    assignments = set()
    for variable in variables(tree):
        if not any((scope, variable.name) in declared for scope in variable.node.scopes()):
            assignments.add(variable)
    return assignments


def is_shared(variable: Variable) -> bool:
    """Tell whether a variable is a static field of a class, or is declared at the top level."""
    if variable.node.scope.is_class:
        return variable.is_static_field
    return is_top_level(variable)


def is_top_level(variable: Variable) -> bool:
    """Tell whether a variable is declared in a file or a namespace, and not in a block there."""
    holder = declaration(variable.binder)
    above = holder.parent
    in_namespace = above.parent.type in ("internal_module", "module")
    is_top = above.type in _TOP_LEVELS or above.type.startswith("preproc_") or in_namespace
    is_ambient = above.type == "ambient_declaration"
    return variable.is_outermost and not is_ambient and (is_top or "var" in holder.tokens)


def bindings(tree: Tree) -> Iterator[tuple[Node, Node]]:
    """Yield each name with the node that binds it. A parameter is its own binder."""
    binders = tree.queries.binders
    for binder in tree.find(*binders):
        role = binders[binder.type]
        if role:
            targets = [child for child in binder.children if child.role == role]
        else:
            targets = binder.children[-1:]
        for target in targets:
            if not tree.queries.is_false_target(target):
                for name in names_in(target):
                    yield name, binder
    for function in functions(tree):
        for parameter in function.parameters:
            for name in names_in(parameter):
                yield name, parameter
    yield from tree.queries.other_bindings(tree)


def names_in(target: Node) -> Iterator[Node]:
    """Yield the names that a target binds, through any patterns."""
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
            if inner:
                pending.append(inner)
            elif node.type == "typed_parameter":
                pending += node.children[:1]
        else:
            inner = node.queries.unwrap(node)
            if inner:
                pending.append(inner)
