"""The functions, methods and lambdas that code declares."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from . import declarators
from .paths import UNKNOWN, Path, path_of
from .tree import CLASSES, FUNCTIONS, LAMBDAS, Node, Tree, kinds

# These give a name to a lambda that is their value.
_BINDERS = kinds(
    """assignment assignment_expression variable_declarator init_declarator pair field_definition
    public_field_definition"""
)
_WRAPPERS = kinds("parenthesized_expression as_expression satisfies_expression")
_NOT_PARAMETERS = kinds("positional_separator keyword_separator receiver_parameter attribute_list")
_SPECIAL_KINDS = re.compile("constructor|destructor|operator|accessor|indexer")
_FIXED_NAMES = {
    "python": r"__\w+__|(?:setUp|tearDown)(?:Class|Module)?",
    "cpp": r"~.*|operator\b.*",
    "java": "toString|hashCode|equals|compareTo",
    "javascript": "constructor|toString|toJSON|valueOf",
    "typescript": "constructor|toString|toJSON|valueOf",
    "csharp": "Main",
    "php": r"__\w+",
}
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
        """Outside these languages, custom treats a lambda in a variable as a variable."""
        tree = self.node.tree
        return bool(self.name) and (not self.binder or tree.is_script or tree.language == "python")

    @property
    def is_special(self) -> bool:
        """A constructor, an operator, an override or the like: the author did not pick its name."""
        node, language = self.node, self.node.tree.language
        if language == "cpp":
            declarator = node.child("declarator")
            listed = declarator and declarators.signature(declarator)
            marked = bool(listed and listed.having("virtual_specifier"))
        else:
            marks = node.parent.having("decorator") if language == "python" else []
            marks += [each for group in node.having("modifiers") for each in group.children]
            marks += node.having("attribute_list")
            marked = any(_OVERRIDE.match(mark.text) for mark in marks)
        return bool(
            marked
            or (language in ("cpp", "csharp") and self.name == self.owner)
            or "override" in node.modifiers
            or node.having("explicit_interface_specifier")
            or _SPECIAL_KINDS.search(node.type)
            or re.fullmatch(f"main|{_FIXED_NAMES.get(language, 'main')}", self.name)
        )


def class_name(node: Node) -> str:
    return "".join(path_of(node.child("name"))[-1:]) if node.type in CLASSES else ""


@functools.lru_cache(maxsize=2)
def functions(tree: Tree) -> list[Function]:
    defined = map(_function, tree.find(*FUNCTIONS))
    found = [*defined, *_prototypes(tree), *_primary_constructors(tree)]
    return sorted(found, key=lambda function: function.line)


def _function(node: Node) -> Function:
    name, listed, binder = node.child("name"), node, None
    if declarator := node.child("declarator"):
        listed = declarators.signature(declarator) or node
        name = None if node.type in LAMBDAS else declarators.layers(declarator)[-1]
    if node.type in LAMBDAS and node.tree.language != "java":  # there it is never called by name
        value = node
        while value.parent.type in _WRAPPERS:
            value = value.parent
        if value.parent.type in _BINDERS and value is value.parent.children[-1]:
            binder = value.parent
            name = binder.child("left", "name", "declarator", "key", "property")
    path = path_of(name)
    body = node.child("body") or next(iter(node.having("block")), None)
    line = (name if name and not binder else node).line
    path = () if path[-1:] == (UNKNOWN,) else path
    return Function(node, path, line, _parameters(listed), body, binder)


def _prototypes(tree: Tree) -> Iterator[Function]:
    for node in tree.find("declaration", "field_declaration") if tree.language == "cpp" else ():
        for declarator in node.children:
            if declarator.role == "declarator" and (listed := declarators.signature(declarator)):
                name = declarators.layers(declarator)[-1]
                yield Function(node, path_of(name), name.line, _parameters(listed), None)


def _primary_constructors(tree: Tree) -> Iterator[Function]:
    """C#'s. A record's header is left out, as it lists fields."""
    for node in tree.find("class_declaration", "struct_declaration"):
        for listed in node.having("parameter_list"):
            yield Function(listed, (class_name(node),), listed.line, listed.children, None)


def _parameters(function: Node) -> list[Node]:
    listed = function.child("parameters", "parameter")
    if not listed:
        return []
    if listed.type in ("identifier", "implicit_parameter"):
        return [listed]
    # The type of C#'s `params` stands beside its name, with no node around the two.
    found = [n for n in listed.children if n.type not in _NOT_PARAMETERS and n.role != "type"]
    return found[1:] if found and _is_receiver(found[0], function) else found


def _is_receiver(first: Node, function: Node) -> bool:
    if function.tree.language == "python":
        is_static = any(n.text == "@staticmethod" for n in function.parent.having("decorator"))
        is_method = function.scope.type in CLASSES and not is_static
        return is_method and not function.tree.source.startswith(b"*", first.start)
    is_void = first.end - first.start == len("void") and first.text == "void"
    return is_void or bool(first.having("this")) or "this" in first.modifiers
