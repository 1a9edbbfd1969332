"""How the style rules read C#."""

from collections.abc import Iterator

from ..reading.functions import Function, class_name
from ..reading.imports import EVERYTHING, Import
from ..reading.paths import path_of
from ..reading.tree import SLASHED_DOC_COMMENT, Node, Queries, Tree, kinds
from ..reading.variables import Variable, declaration, variables


def _primary_constructors(tree: Tree) -> Iterator[Function]:
    """Yield the headers of classes and structs. A record's is left out, as it lists fields."""
    for node in tree.find("class_declaration", "struct_declaration"):
        for parameters in node.children_of_kind("parameter_list"):
            yield Function(
                parameters, (class_name(node),), parameters.line, parameters.children, None
            )


def _is_special(function: Function) -> bool:
    is_explicit = function.node.children_of_kind("explicit_interface_specifier")
    return bool(is_explicit) or function.name == function.owner


def _is_event(variable: Variable) -> bool:
    return declaration(variable.binder).type == "event_field_declaration"


def _global_variables(tree: Tree) -> Iterator[Variable]:
    for variable in variables(tree):
        if variable.is_static_field and not _is_event(variable):
            yield variable


def _static_properties(tree: Tree) -> Iterator[Node]:
    """Yield the setters of stored properties, such as `static int Count { get; set; }`."""
    for node in tree.find("accessor_declaration"):
        is_stored = "set" in node.tokens and not node.child("body")
        if is_stored and "static" in node.parent.parent.modifiers:
            yield node


def _imports(tree: Tree) -> Iterator[Import]:
    for node in tree.find("using_directive"):
        if node.children:
            alias = node.children[0].text if "=" in node.tokens else EVERYTHING
            yield Import(node, path_of(node.children[-1]), alias)


QUERIES = Queries(
    comments=kinds("comment documentation_comment"),
    lambdas=kinds("anonymous_method_expression lambda_expression"),
    functions=kinds(
        """accessor_declaration anonymous_method_expression constructor_declaration
        conversion_operator_declaration destructor_declaration indexer_declaration
        lambda_expression local_function_statement method_declaration operator_declaration"""
    ),
    classes=kinds(
        """class_declaration enum_declaration interface_declaration record_declaration
        struct_declaration"""
    ),
    lambda_binders=kinds("assignment_expression variable_declarator"),
    names=kinds("identifier implicit_parameter predefined_type"),
    joined_names=kinds(
        """alias_qualified_name attribute member_access_expression member_binding_expression
        qualified_name"""
    ),
    calls=kinds("invocation_expression object_creation_expression"),
    loops=kinds("do_statement for_statement foreach_statement while_statement"),
    loop_words=kinds("for foreach while"),
    branches=kinds("if_statement switch_expression switch_statement try_statement"),
    ternaries=kinds("conditional_expression"),
    handlers=kinds("catch_clause"),
    blocks=kinds("block"),
    numbers=kinds("integer_literal real_literal"),
    binders={
        "variable_declarator": "name",
        "foreach_statement": "left",
        "declaration_expression": "name",
        "parenthesized_variable_designation": "name",
        "declaration_pattern": "name",
        "catch_declaration": "name",
        "from_clause": "name",
    },
    qualified_uses=kinds("member_access_expression qualified_name"),
    parameter_roles=("parameters",),
    doc_comment=SLASHED_DOC_COMMENT,
    imports=_imports,
    global_variables=_global_variables,
    other_functions=_primary_constructors,
    is_receiver=lambda first, function: "this" in first.modifiers,
    fixed_names="main|Main",
    is_special=_is_special,
    inner_declarations=kinds("variable_declaration"),
    is_named_elsewhere=_is_event,
    other_globals=_static_properties,
    forwarders=("Invoke",),
    overloads=True,
)
