"""How the style rules read C++."""

import functools
from collections.abc import Iterator

from ..reading.calls import Call
from ..reading.functions import Function, parameters_of
from ..reading.imports import EVERYTHING, Import
from ..reading.paths import path_of, split
from ..reading.tree import SLASHED_DOC_COMMENT, Node, Queries, Tree, kinds
from ..reading.variables import Variable, is_shared, variables

_CALL_LIKE = ("parenthesized_declarator", "abstract_function_declarator")


def _layers(declarator: Node) -> list[Node]:
    """Unwrap a declarator's pointers, bounds and parameters, from the outermost to the name."""
    node = declarator
    layers = [node]
    while node.type.endswith("_declarator") and node.type != "structured_binding_declarator":
        inner = node.child("declarator") or node.first_child
        if not inner or node.type.startswith("abstract"):
            break
        node = inner
        layers.append(node)
    return layers


def _signature(declarator: Node) -> Node | None:
    """Return the layer that holds the parameters, unless this declares a variable."""
    *wrappers, name = _layers(declarator)
    if name.type == "abstract_function_declarator":
        return name
    if not wrappers or wrappers[-1].type != "function_declarator":
        return None
    owner = declarator.parent
    if owner.type == "declaration" and (owner.scope.is_function or _has_values(wrappers[-1])):
        return None  # vector<int> counts(n);
    return wrappers[-1]


def _is_constant_declarator(declarator: Node) -> bool:
    """Whether the name is constant. In `const char *name` only the characters are."""
    words = declarator.parent.modifiers
    pointers = [layer for layer in _layers(declarator) if layer.type == "pointer_declarator"]
    return "constexpr" in words or "const" in (pointers[-1].modifiers if pointers else words)


def _has_values(function: Node) -> bool:
    """Tell whether what looks like a list of parameters names a value, and so holds arguments."""
    for parameter in function.children_of("parameters"):
        if len(parameter.children) == 1 and parameter.text in _values(function.tree):
            return True
    return False


@functools.lru_cache(maxsize=2)
def _values(tree: Tree) -> set[str]:
    names = {node.text for node in tree.find("identifier")}
    for node in tree.find(*tree.queries.classes):
        class_name = node.child("name")
        if class_name:
            names.discard(class_name.text)
    return names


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
    declarator = function.child("declarator")
    if not declarator:
        return None
    name = None if function.type == "lambda_expression" else _layers(declarator)[-1]
    return name, _signature(declarator) or function


def _prototypes(tree: Tree) -> Iterator[Function]:
    for node in tree.find("declaration", "field_declaration"):
        for child in node.children:
            signature = _signature(child) if child.role == "declarator" else None
            if signature:
                name = _layers(child)[-1]
                yield Function(node, path_of(name), name.line, parameters_of(signature), None)


def _is_void(first: Node, function: Node) -> bool:
    """Tell whether the first parameter is `void` or an explicit `this`."""
    is_void = first.end - first.start == len("void") and first.text == "void"
    return is_void or bool(first.children_of_kind("this")) or "this" in first.modifiers


def _is_special(function: Function) -> bool:
    declarator = function.node.child("declarator")
    signature = declarator and _signature(declarator)
    return (
        bool(signature and signature.children_of_kind("virtual_specifier"))
        or function.name == function.owner
    )


def _is_false_target(target: Node) -> bool:
    if target.parent.parent.type == "macro_body":  # `unsigned LL` there declares nothing
        return True
    return target.role == "declarator" and bool(_signature(target))


def _unwrap(target: Node) -> Node | None:
    name = _layers(target)[-1]
    return name if name is not target else None


def _declarator(name: Node, binder: Node) -> Node:
    while name.parent is not binder:
        name = name.parent
    return name


def _value_holder(variable: Variable) -> Node | None:
    is_declared = variable.binder.type == "declaration"
    return _declarator(variable.node, variable.binder) if is_declared else None


def _is_constant(name: Node, binder: Node) -> bool:
    return binder.type == "preproc_def" or _is_constant_declarator(_declarator(name, binder))


def _global_variables(tree: Tree) -> list[Variable]:
    return [variable for variable in variables(tree) if is_shared(variable)]


def _misread_calls(tree: Tree) -> Iterator[Call]:
    for node in tree.find("parameter_declaration"):
        if _is_misread_call(node):
            yield Call(node, path_of(node.child("type")))


def _is_misread_call(parameter: Node) -> bool:
    """Recognise `string name(read(file));`, which the grammar takes for a prototype."""
    inner = parameter.child("declarator")
    outer = parameter.parent.parent
    is_variable = outer.parent.type == "declaration" and not _signature(outer)
    return is_variable and bool(inner and inner.type.endswith(_CALL_LIKE))


def _imports(tree: Tree) -> Iterator[Import]:
    for node in tree.find("preproc_include"):
        header = node.child("path")
        if header:
            yield Import(node, split(header.text))
    for node in tree.find("using_declaration", "namespace_alias_definition"):
        if not node.children:
            continue
        path = path_of(node.children[-1])
        if "=" in node.tokens:
            yield Import(node, path, node.children[0].text)
        elif "namespace" in node.tokens:
            yield Import(node, path, EVERYTHING)
        else:
            yield Import(node, path, path[-1])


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
