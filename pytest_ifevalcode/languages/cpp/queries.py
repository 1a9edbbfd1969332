"""How the style rules read C++."""

from collections.abc import Iterator

from ..reading.calls import Call
from ..reading.functions import Function, parameters_of
from ..reading.imports import EVERYTHING, Import
from ..reading.paths import path_of, split
from ..reading.tree import SLASHED_DOC_COMMENT, Node, Queries, Tree, kinds
from ..reading.variables import Variable, is_top_level, variables
from . import declarators

_CALL_LIKE = ("parenthesized_declarator", "abstract_function_declarator")


def _rename(kind: str, parent: Node) -> str | None:
    if parent.type == "preproc_arg":
        return "macro_body"
    if kind == "function_definition" and parent.type == "compound_statement":
        return "macro_block"  # such as FOR(i, n) { ... }
    return None


def _macro_bodies(tree: Tree) -> Iterator[tuple[Node, str]]:
    for body in tree.find("preproc_arg"):
        if body.parent.type != "preproc_call" or "/" in body.text:
            yield body, body.text + "\n;"


def _header(function: Node) -> tuple[Node | None, Node] | None:
    if not (declarator := function.child("declarator")):
        return None
    name = None if function.type == "lambda_expression" else declarators.layers(declarator)[-1]
    return name, declarators.signature(declarator) or function


def _prototypes(tree: Tree) -> Iterator[Function]:
    for node in tree.find("declaration", "field_declaration"):
        for declarator in node.children:
            if declarator.role == "declarator" and (listed := declarators.signature(declarator)):
                name = declarators.layers(declarator)[-1]
                yield Function(node, path_of(name), name.line, parameters_of(listed), None)


def _is_void(first: Node, function: Node) -> bool:
    """Or an explicit `this`."""
    is_void = first.end - first.start == len("void") and first.text == "void"
    return is_void or bool(first.having("this")) or "this" in first.modifiers


def _is_special(function: Function) -> bool:
    declarator = function.node.child("declarator")
    listed = declarator and declarators.signature(declarator)
    return bool(listed and listed.having("virtual_specifier")) or function.name == function.owner


def _is_false_target(target: Node) -> bool:
    if target.parent.parent.type == "macro_body":  # `unsigned LL` there declares nothing
        return True
    return target.role == "declarator" and bool(declarators.signature(target))


def _unwrap(target: Node) -> Node | None:
    name = declarators.layers(target)[-1]
    return name if name is not target else None


def _declarator(name: Node, binder: Node) -> Node:
    while name.parent is not binder:
        name = name.parent
    return name


def _value_holder(variable: Variable) -> Node | None:
    is_declared = variable.binder.type == "declaration"
    return _declarator(variable.node, variable.binder) if is_declared else None


def _is_constant(name: Node, binder: Node) -> bool:
    return binder.type == "preproc_def" or declarators.is_constant(_declarator(name, binder))


def _global_variables(tree: Tree) -> Iterator[Variable]:
    for each in variables(tree):
        if each.is_static_field if each.node.scope.is_class else is_top_level(each):
            yield each


def _misread_calls(tree: Tree) -> Iterator[Call]:
    for node in filter(_is_misread_call, tree.find("parameter_declaration")):
        yield Call(node, path_of(node.child("type")))


def _is_misread_call(parameter: Node) -> bool:
    """`string name(read(file));` looks like a prototype."""
    inner, outer = parameter.child("declarator"), parameter.parent.parent
    is_variable = outer.parent.type == "declaration" and not declarators.signature(outer)
    return is_variable and bool(inner and inner.type.endswith(_CALL_LIKE))


def _imports(tree: Tree) -> Iterator[Import]:
    for node in tree.find("preproc_include"):
        if header := node.child("path"):
            yield Import(node, split(header.text))
    for node in tree.find("using_declaration", "namespace_alias_definition"):
        if node.children and (path := path_of(node.children[-1])):
            alias = EVERYTHING if "namespace" in node.tokens else path[-1]
            yield Import(node, path, node.children[0].text if "=" in node.tokens else alias)


QUERIES = Queries(
    comments=kinds("comment"),
    lambdas=kinds("lambda_expression"),
    functions=kinds("function_definition lambda_expression"),
    classes=kinds("class_specifier enum_specifier struct_specifier union_specifier"),
    lambda_binders=kinds("assignment_expression init_declarator"),
    names=kinds(
        """destructor_name field_identifier identifier namespace_identifier operator_name
        primitive_type statement_identifier this type_identifier"""
    ),
    joined_names=kinds(
        """attribute field_expression nested_namespace_specifier qualified_identifier"""
    ),
    calls=kinds("call_expression new_expression"),
    loops=kinds("do_statement for_range_loop for_statement while_statement"),
    loop_words=kinds("for while"),
    branches=kinds("if_statement switch_statement try_statement"),
    ternaries=kinds("conditional_expression"),
    handlers=kinds("catch_clause"),
    blocks=kinds("compound_statement"),
    numbers=kinds("number_literal"),
    binders={
        "declaration": "declarator",
        "field_declaration": "declarator",
        "for_range_loop": "declarator",
        "catch_clause": "parameters",
        "preproc_def": "name",
    },
    parameter_roles=("parameters",),
    doc_comment=SLASHED_DOC_COMMENT,
    imports=_imports,
    global_variables=_global_variables,
    rename=_rename,
    embedded=_macro_bodies,
    header=_header,
    other_functions=_prototypes,
    is_receiver=_is_void,
    fixed_names=r"main|~.*|operator\b.*",
    is_special=_is_special,
    classes_need_body=True,
    is_false_target=_is_false_target,
    unwrap=_unwrap,
    value_holder=_value_holder,
    is_constant=_is_constant,
    other_calls=_misread_calls,
    overloads=True,
    nests_qualifiers=True,
)
