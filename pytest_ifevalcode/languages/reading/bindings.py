"""The places where code declares or assigns a name."""

from __future__ import annotations

import re
from collections.abc import Iterator

from . import declarators
from .functions import functions
from .paths import NAMES, path_of
from .shell import bound_words
from .tree import Node, Tree, kinds

# For each kind of node that binds: the role of its target, or "" for its last child.
_SCRIPT = {
    "variable_declarator": "name",
    "for_in_statement": "left",
    "catch_clause": "parameter",
    "field_definition": "property",
    "public_field_definition": "name",
    "assignment_expression": "left",
}
_BINDERS = {
    "python": {
        "assignment": "left",
        "augmented_assignment": "left",
        "for_statement": "left",
        "for_in_clause": "left",
        "named_expression": "name",
        "as_pattern": "",
        "case_pattern": "",
        "keyword_pattern": "",
    },
    "cpp": {
        "declaration": "declarator",
        "field_declaration": "declarator",
        "for_range_loop": "declarator",
        "catch_clause": "parameters",
        "preproc_def": "name",
    },
    "java": {
        "variable_declarator": "name",
        "enhanced_for_statement": "name",
        "resource": "name",
        "catch_formal_parameter": "name",
        "instanceof_expression": "name",
        "record_declaration": "parameters",
        "type_pattern": "",
        "record_pattern_component": "",
    },
    "javascript": _SCRIPT,
    "typescript": _SCRIPT,
    "csharp": {
        "variable_declarator": "name",
        "foreach_statement": "left",
        "declaration_expression": "name",
        "parenthesized_variable_designation": "name",
        "declaration_pattern": "name",
        "catch_declaration": "name",
        "from_clause": "name",
    },
    "php": {
        "assignment_expression": "left",
        "augmented_assignment_expression": "left",
        "reference_assignment_expression": "left",
        "update_expression": "",
        "catch_clause": "name",
        "static_variable_declaration": "name",
        "property_element": "name",
    },
    "shell": {"variable_assignment": "name", "for_statement": "variable"},
}
_GROUP = re.compile(
    r"pattern_list|(tuple|list|array|object|rest|splat|\w+_splat)_pattern|tuple|list|list_literal"
    r"|as_pattern_target|pair|by_ref|structured_binding_declarator|parameter_list|formal_parameters"
)
_ONE_INSIDE = kinds("pair_pattern assignment_pattern object_assignment_pattern subscript")


def bindings(tree: Tree) -> Iterator[tuple[Node, Node]]:
    """Each name with the node that binds it. For a parameter, that is the parameter's node."""
    binders = _BINDERS[tree.language]
    for binder in tree.find(*binders):
        if binder.parent.type == "macro_body":  # `unsigned LL` there declares nothing
            continue
        role = binders[binder.type]
        targets = [n for n in binder.children if n.role == role] if role else binder.children[-1:]
        for target in targets:
            if not (target.role == "declarator" and declarators.signature(target)):
                yield from ((name, binder) for name in _names(target))
    for function in functions(tree):
        for parameter in function.parameters:
            yield from ((name, parameter) for name in _names(parameter))
    if tree.language == "php":
        for loop in tree.find("foreach_statement"):
            yield from ((name, loop) for target in loop.children[1:2] for name in _names(target))
        yield from ((each.children[0], each) for each in tree.find("const_element"))
    if tree.language == "shell":
        yield from bound_words(tree)


def _names(target: Node) -> Iterator[Node]:
    pending = [target]
    while pending:
        node = pending.pop()
        if node.type in NAMES:
            yield node
        elif node.type in ("attribute", "member_expression"):
            if path_of(node)[:-1] in (("self",), ("this",)):
                yield node.children[-1]
        elif _GROUP.fullmatch(node.type) or (node.type == "dotted_name" and not node.tokens):
            pending += reversed(node.children)
        elif node.type.endswith("_declarator") and node.tree.language == "cpp":
            name = declarators.layers(node)[-1]
            pending += [name] if name is not node else []
        elif node.type.endswith(("parameter", "parameter_declaration")) or node.type in _ONE_INSIDE:
            if node.type == "subscript" and node.tree.language != "shell":
                continue
            inner = node.child("name", "pattern", "declarator", "left", "value")
            pending += [inner] if inner else node.children[: node.type == "typed_parameter"]
