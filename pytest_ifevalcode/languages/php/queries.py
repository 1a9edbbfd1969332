"""How the style rules read PHP."""

from collections.abc import Iterator

from ..reading.calls import Call, calls
from ..reading.imports import Import, file_imports
from ..reading.paths import path_of
from ..reading.tree import SLASHED_DOC_COMMENT, Node, Queries, Tree, kinds
from ..reading.variables import Variable, names_in, variables

_CONSTRUCTS = kinds("echo_statement print_intrinsic exit_statement unset_statement")
_LOADERS = kinds(
    "require_expression require_once_expression include_expression include_once_expression"
)


def _respell(code: str) -> str:
    return f"<?php {code}" if "?>" in code and not code.lstrip().startswith("<") else code


def _other_bindings(tree: Tree) -> Iterator[tuple[Node, Node]]:
    for loop in tree.find("foreach_statement"):
        if len(loop.children) > 1:
            for name in names_in(loop.children[1]):
                yield name, loop
    for constant in tree.find("const_element"):
        yield constant.children[0], constant


def _global_variables(tree: Tree) -> Iterator[Variable]:
    for variable in variables(tree):
        is_field = variable.node.scope.is_class
        if variable.is_outermost or (is_field and variable.is_static_field):
            yield variable


def _other_globals(tree: Tree) -> Iterator[Node]:
    yield from tree.find("global_declaration")
    yield from (node for node in tree.find("variable_name") if node.text == "$GLOBALS")


def _defined_constants(tree: Tree) -> Iterator[tuple[Node, Node]]:
    """Yield the values that `define` makes constants."""
    for call in calls(tree):
        if call.path == ("define",) and call.arguments:
            for argument in call.arguments:
                yield argument, call.node


def _constructs(tree: Tree) -> Iterator[Call]:
    """Yield `echo`, `die` and the like, which look like calls to a user and not to the grammar."""
    for node in tree.find(*_CONSTRUCTS):
        yield Call(node, tuple(node.tokens[:1]))
    for node in tree.find("name"):
        if _is_bare_die(node):
            yield Call(node, ("die",))


def _is_bare_die(name: Node) -> bool:
    is_alone = name.role == "right" or name.parent.type == "expression_statement"
    return is_alone and name.text.lower() == "die"


def _imports(tree: Tree) -> Iterator[Import]:
    for node in tree.find("namespace_use_clause"):
        is_grouped = node.parent.type == "namespace_use_group"
        prefix = path_of(node.parent.parent.children[0]) if is_grouped else ()
        if node.children:
            path = prefix + path_of(node.children[0])
            alias = node.child("alias")
            yield Import(node, path, alias.text if alias else path[-1])
    for node in tree.find(*_LOADERS):
        end = node
        while end.children and (end is node or end.type not in _LOADERS):
            end = end.children[-1]
        if end.type == "string_content":
            yield from file_imports(node, end.text)


QUERIES = Queries(
    comments=kinds("comment"),
    lambdas=kinds("anonymous_function arrow_function"),
    functions=kinds("anonymous_function arrow_function function_definition method_declaration"),
    classes=kinds(
        """anonymous_class class_declaration enum_declaration interface_declaration
        trait_declaration"""
    ),
    lambda_binders=kinds("assignment_expression pair"),
    names=kinds("name primitive_type relative_scope variable_name"),
    joined_names=kinds(
        """attribute member_access_expression namespace_name qualified_name relative_name"""
    ),
    calls=kinds(
        """function_call_expression member_call_expression nullsafe_member_call_expression
        object_creation_expression scoped_call_expression"""
    ),
    loops=kinds("do_statement for_statement foreach_statement while_statement"),
    loop_words=kinds("for foreach while"),
    branches=kinds("if_statement match_expression switch_statement try_statement"),
    ternaries=kinds("conditional_expression"),
    handlers=kinds("catch_clause"),
    blocks=kinds("compound_statement"),
    numbers=kinds("float integer"),
    binders={
        "assignment_expression": "left",
        "augmented_assignment_expression": "left",
        "reference_assignment_expression": "left",
        "update_expression": "",
        "catch_clause": "name",
        "static_variable_declaration": "name",
        "property_element": "name",
    },
    qualified_uses=kinds("qualified_name"),
    parameter_roles=("parameters",),
    doc_comment=SLASHED_DOC_COMMENT,
    imports=_imports,
    global_variables=_global_variables,
    respell=_respell,
    ignores_case=True,
    fixed_names=r"main|__\w+",
    other_bindings=_other_bindings,
    capitals_are_constant=True,
    declares_constant=lambda node: node.type == "const_element",
    other_globals=_other_globals,
    other_constants=_defined_constants,
    other_calls=_constructs,
    strings_name_functions=True,
    variables_hide_functions=False,
    global_functions=kinds("function_definition"),
)
