"""How the style rules read JavaScript."""

from collections.abc import Iterator

from ..reading.imports import Import, loading_calls
from ..reading.paths import NamePath, literal, path_of, split
from ..reading.tree import SLASHED_DOC_COMMENT, Node, Queries, Tree, kinds
from ..reading.variables import (
    Variable,
    declaration,
    find_undeclared,
    is_shared,
    variables,
)

_GLOBAL_OBJECTS = kinds("globalThis global window")


def _is_update(variable: Variable) -> bool:
    return variable.binder.type == "assignment_expression" and not variable.is_attribute


def _declares(variable: Variable) -> bool:
    """Tell a declaration from an assignment to a name that is looked for in the scopes around."""
    holder = declaration(variable.binder)
    if holder.type == "for_in_statement":
        return bool({"var", "let", "const"}.intersection(holder.tokens))
    return holder.type != "assignment_expression"


def _global_variables(tree: Tree) -> Iterator[Variable]:
    implicit = find_undeclared(tree, _declares)
    for variable in variables(tree):
        is_global = is_shared(variable) if _declares(variable) else variable in implicit
        if is_global:
            yield variable


def _on_the_global_object(tree: Tree) -> Iterator[Node]:
    objects = _GLOBAL_OBJECTS - {variable.name for variable in variables(tree)}
    for node in tree.find("assignment_expression"):
        target = path_of(node.child("left"))
        if len(target) == 2 and target[0] in objects:
            yield node


def _imports(tree: Tree) -> Iterator[Import]:
    for node in tree.find("import_statement", "export_statement", "import_require_clause"):
        name = literal(node.child("source"))
        if not name:
            continue
        module = split(name)
        yield Import(node, module)
        if node.type != "export_statement":
            yield from _imported_names(node, module)
    yield from loading_calls(tree)


def _imported_names(statement: Node, module: NamePath) -> Iterator[Import]:
    for node in statement.walk():
        if node.type == "import_specifier":
            member = path_of(node.child("name"))
            path = module if member == ("default",) else module + member
            yield Import(node, path, node.children[-1].text)
        elif node.type == "identifier" and node.parent.type != "import_specifier":
            yield Import(node, module, node.text)


QUERIES = Queries(
    comments=kinds("comment html_comment"),
    lambdas=kinds("arrow_function function_expression generator_function"),
    functions=kinds(
        """arrow_function function_declaration function_expression generator_function
        generator_function_declaration method_definition"""
    ),
    classes=kinds("anonymous_class class class_declaration"),
    lambda_binders=kinds("assignment_expression field_definition pair variable_declarator"),
    names=kinds(
        """identifier import private_property_identifier property_identifier
        shorthand_property_identifier shorthand_property_identifier_pattern
        statement_identifier super this"""
    ),
    joined_names=kinds("member_expression"),
    calls=kinds("call_expression new_expression"),
    loops=kinds("do_statement for_in_statement for_statement while_statement"),
    loop_words=kinds("for while"),
    branches=kinds("if_statement switch_statement try_statement"),
    ternaries=kinds("ternary_expression"),
    handlers=kinds("catch_clause"),
    blocks=kinds("statement_block"),
    numbers=kinds("number"),
    binders={
        "variable_declarator": "name",
        "for_in_statement": "left",
        "catch_clause": "parameter",
        "field_definition": "property",
        "assignment_expression": "left",
    },
    doc_comment=SLASHED_DOC_COMMENT,
    imports=_imports,
    global_variables=_global_variables,
    parameter_roles=("parameters", "parameter"),
    names_lambdas=True,
    fixed_names="main|constructor|toString|toJSON|valueOf",
    is_type=lambda variable, value: value.type == "class",
    is_named_elsewhere=_is_update,
    other_globals=_on_the_global_object,
    forwarders=("call", "apply"),
)
