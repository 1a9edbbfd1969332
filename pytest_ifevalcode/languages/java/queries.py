"""How the style rules read Java."""

import re
from collections.abc import Iterator

from ..reading.calls import Call
from ..reading.imports import EVERYTHING, Import
from ..reading.paths import path_of
from ..reading.tree import SLASHED_DOC_COMMENT, Queries, Tree, kinds
from ..reading.variables import Variable, variables


def _global_variables(tree: Tree) -> list[Variable]:
    return [variable for variable in variables(tree) if variable.is_static_field]


def _method_references(tree: Tree) -> Iterator[Call]:
    return (Call(node, path_of(node)) for node in tree.find("method_reference"))


def _imports(tree: Tree) -> Iterator[Import]:
    for node in tree.find("import_declaration"):
        if node.children:
            path = path_of(node.children[0])
            yield Import(
                node, path, EVERYTHING if node.children_of_kind("asterisk") else "".join(path[-1:])
            )


QUERIES = Queries(
    comments=kinds("block_comment line_comment"),
    lambdas=kinds("lambda_expression"),
    functions=kinds(
        """compact_constructor_declaration constructor_declaration lambda_expression
        method_declaration"""
    ),
    classes=kinds(
        """annotation_type_declaration anonymous_class class_declaration enum_declaration
        interface_declaration record_declaration"""
    ),
    names=kinds("identifier super this type_identifier"),
    joined_names=kinds("field_access method_reference scoped_identifier scoped_type_identifier"),
    calls=kinds("method_invocation object_creation_expression"),
    loops=kinds("do_statement enhanced_for_statement for_statement while_statement"),
    loop_words=kinds("for while"),
    branches=kinds("if_statement switch_expression try_statement try_with_resources_statement"),
    ternaries=kinds("ternary_expression"),
    handlers=kinds("catch_clause"),
    blocks=kinds("block"),
    numbers=kinds(
        """binary_integer_literal decimal_floating_point_literal decimal_integer_literal
        hex_floating_point_literal hex_integer_literal octal_integer_literal"""
    ),
    binders={
        "variable_declarator": "name",
        "enhanced_for_statement": "name",
        "resource": "name",
        "catch_formal_parameter": "name",
        "instanceof_expression": "name",
        "record_declaration": "parameters",
        "type_pattern": "",
        "record_pattern_component": "",
    },
    qualified_uses=kinds("field_access scoped_type_identifier"),
    parameter_roles=("parameters",),
    doc_comment=SLASHED_DOC_COMMENT,
    imports=_imports,
    global_variables=_global_variables,
    respell=lambda code: re.sub(r"(?m)^import module (?=[\w.]+;)", "import ", code),
    is_receiver=lambda first, function: bool(first.children_of_kind("this")),
    fixed_names="main|toString|hashCode|equals|compareTo",
    declares_constant=lambda node: node.type == "constant_declaration",
    other_calls=_method_references,
    # A method is passed only by a reference, which counts as a call already.
    passes_functions=False,
    overloads=True,
    variables_hide_functions=False,
)
