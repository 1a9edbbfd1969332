"""How the style rules read Python."""

import re
from collections.abc import Iterator

from ..reading.functions import marks_override
from ..reading.imports import EVERYTHING, Import, loading_calls
from ..reading.paths import path_of, split
from ..reading.tree import Node, Queries, Tree, kinds
from ..reading.variables import Variable, variables

_TYPE_MAKERS = kinds("TypeVar ParamSpec TypeVarTuple NewType namedtuple NamedTuple TypedDict Enum")
_MAIN_GUARD = re.compile(r"""\(?(__name__==.__main__.|.__main__.==__name__)\)?""")


def _docstring(definition: Node) -> Node | None:
    body = definition.child("body")
    first = body.children[0] if body and body.children else None
    if not first or first.type != "expression_statement" or len(first.children) != 1:
        return None
    inside = [node for node in first.children[0].walk() if not node.type.startswith("escape")]
    is_text = all(
        "string" in node.type or node.type == "parenthesized_expression" for node in inside
    )
    prefixes = "".join(node.text for node in inside if node.type == "string_start")
    return first if is_text and not set(prefixes.lower()) & set("fb") else None


def _is_receiver(first: Node, function: Node) -> bool:
    decorators = function.parent.children_of_kind("decorator")
    is_static = any(decorator.text == "@staticmethod" for decorator in decorators)
    is_method = function.scope.is_class and not is_static
    return is_method and not function.tree.source.startswith(b"*", first.start)


def _is_final(node: Node) -> bool:
    annotation = node.child("type") if node.type == "assignment" else None
    return bool(annotation and re.match(r"(\w+\.)?Final\b", annotation.text))


def _is_type(variable: Variable, value: Node) -> bool:
    if value.type == "call":
        return path_of(value.child("function"))[-1] in _TYPE_MAKERS
    is_capitalised = variable.name[0].isupper() and not variable.name.isupper()
    is_alias = value.type == "subscript" or "|" in value.tokens
    return is_capitalised and is_alias and not variable.node.scope.is_function


def _global_variables(tree: Tree) -> Iterator[Variable]:
    private = tree.within(_is_main_guard)  # what is assigned there reaches no importer
    for variable in variables(tree):
        is_dunder = variable.name.startswith("__") and variable.name.endswith("__")
        is_private = variable.node in private or variable.binder.type == "for_in_clause"
        if variable.is_outermost and not is_dunder and not is_private:
            yield variable


def _is_main_guard(node: Node) -> bool:
    test = node.child("condition") if node.type == "if_statement" else None
    return bool(test and _MAIN_GUARD.fullmatch(test.text.replace(" ", "")))


def _imports(tree: Tree) -> Iterator[Import]:
    for node in tree.find("import_statement", "import_from_statement", "future_import_statement"):
        source = node.child("module_name")
        module = split(source.text) if source else ()
        if not source and "from" in node.tokens:
            module = ("__future__",)
        for child in node.children:
            if child.type == "wildcard_import":
                yield Import(node, module, EVERYTHING)
            elif child.role == "name":
                path = path_of(child.child("name") or child)
                alias = child.child("alias")
                yield Import(child, module + path, alias.text if alias else ".".join(path))
    yield from loading_calls(tree)


QUERIES = Queries(
    comments=kinds("comment"),
    lambdas=kinds("lambda"),
    functions=kinds("function_definition lambda"),
    classes=kinds("class_definition"),
    lambda_binders=kinds("assignment pair"),
    names=kinds("identifier"),
    joined_names=kinds("attribute dotted_name"),
    calls=kinds("call"),
    loops=kinds("for_statement while_statement"),
    loop_words=kinds("for while"),
    branches=kinds("if_statement match_statement try_statement"),
    comprehensions=kinds("for_in_clause"),
    ternaries=kinds("conditional_expression"),
    handlers=kinds("except_clause"),
    blocks=kinds("block"),
    numbers=kinds("float integer"),
    binders={
        "assignment": "left",
        "augmented_assignment": "left",
        "for_statement": "left",
        "for_in_clause": "left",
        "named_expression": "name",
        "as_pattern": "",
        "case_pattern": "",
        "keyword_pattern": "",
    },
    parameter_roles=("parameters",),
    imports=_imports,
    global_variables=_global_variables,
    docstring=_docstring,
    is_receiver=_is_receiver,
    names_lambdas=True,
    fixed_names=r"main|__\w+__|(?:setUp|tearDown)(?:Class|Module)?",
    is_special=lambda function: marks_override(function.node.parent.children_of_kind("decorator")),
    capitals_are_constant=True,
    declares_constant=_is_final,
    is_type=_is_type,
    other_globals=lambda tree: tree.find("global_statement"),
)
