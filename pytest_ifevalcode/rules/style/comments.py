"""Rules about comments and documentation."""

import re
from collections.abc import Iterator, Sequence

from ...languages.reading.functions import Function, class_name, functions, is_mention
from ...languages.reading.tree import Node, Queries, Tree, kinds
from ..findings import Finding
from .base import tree_rule

_SPACE = re.compile(rb"\s*")
# A doc comment stands above these, and documents the definition inside.
_WRAPPERS = kinds(
    """export_statement ambient_declaration template_declaration friend_declaration type_definition
    lexical_declaration variable_declaration expression_statement linkage_specification"""
)


def _finds_documentation(queries: Queries) -> bool:
    is_marked = queries.docstring or (queries.comments and queries.doc_comment)
    return bool(is_marked and queries.functions and queries.names)


def _no_comments_statement(count_doc_comments: bool) -> str:
    if count_doc_comments:
        return "Write no comments, not even doc comments. A docstring or a shebang is no comment."
    return "Write no comments, except for a doc comment directly above a function or class."


@tree_rule(
    "no-comments",
    _no_comments_statement,
    reads=lambda queries: [queries.comments, _finds_documentation(queries)],
    parameters={"count_doc_comments": True},
)
def no_comments(tree: Tree, count_doc_comments: bool) -> Iterator[Finding]:
    allowed: set[Node] = set()
    if not count_doc_comments:
        above = _comments_above(tree)
        definitions = [_definition(function) for function in functions(tree) if function.is_named]
        definitions.extend(tree.find(*tree.queries.classes))
        for definition in definitions:
            allowed.update(_doc_comments(definition, above))
    for comment in tree.comments:
        if comment not in allowed and not comment.is_shebang:
            yield Finding("a comment", comment.line)


def _doc_comments_statement(of: Sequence[str]) -> str:
    subjects = {"functions": "function and method", "classes": "class"}
    documented = " and every ".join(subjects[subject] for subject in of)
    exempt = "Definitions inside a function"
    if "functions" in of:
        exempt += ", constructors, operators, special methods, marked overrides and `main`"
    return (
        f"Document every {documented}: with a docstring in "
        "Python, a `#` comment directly above it in shell, and a `/** */` or `///` comment "
        f"directly above it in other languages. {exempt} need none."
    )


@tree_rule(
    "doc-comments",
    _doc_comments_statement,
    reads=lambda queries: [_finds_documentation(queries)],
    parameters={"of": ("functions",)},
    choices={"of": ("functions", "classes")},
)
def doc_comments(tree: Tree, of: Sequence[str]) -> Iterator[Finding]:
    above = _comments_above(tree)
    if "classes" in of:
        for node in tree.find(*tree.queries.classes):
            is_defined = class_name(node) and not is_mention(node)
            if is_defined and _is_outermost(node) and not _is_documented(node, above):
                yield Finding(f"{class_name(node)} has no doc comment", node.line)
    if "functions" in of:
        for function in _undocumented_functions(tree, above):
            yield Finding(f"{function.name} has no doc comment", function.line)


def _undocumented_functions(tree: Tree, above: dict[int, Node]) -> Iterator[Function]:
    """Find functions with no comment. One serves a definition and all of its prototypes."""
    undocumented = []
    documented = set()
    documented_prototypes = set()
    for function in functions(tree):
        if not _needs_documenting(function):
            continue
        if function.is_special or _is_documented(_definition(function), above):
            documented.add((function.owner, function.name))
            if not function.body:
                documented_prototypes.add((function.owner, function.name))
        else:
            undocumented.append(function)
    for function in undocumented:
        covered = documented_prototypes if function.body else documented
        if (function.owner, function.name) not in covered:
            yield function


def _is_documented(definition: Node, above: dict[int, Node]) -> bool:
    docstring = definition.docstring
    if docstring:
        parts = [node for node in docstring.walk() if node.type == "string_content"]
    else:
        parts = list(_doc_comments(definition, above))
    text = "".join(part.text for part in parts)
    return any(character.isalnum() for character in text)


def _definition(function: Function) -> Node:
    return function.binder or function.node


def _needs_documenting(function: Function) -> bool:
    if not function.is_named:
        return False
    is_python_lambda = function.node.type == "lambda"  # it has no place for a docstring
    container = _definition(function).parent
    is_callback = container.type == "object" and container.parent.type == "arguments"
    return _is_outermost(function.node) and not is_python_lambda and not is_callback


def _is_outermost(node: Node) -> bool:
    return not any(scope.is_function for scope in node.scopes())


def _comments_above(tree: Tree) -> dict[int, Node]:
    """Map an offset in the source to the comment or decorator directly above it."""
    by_offset = {}
    for node in (*tree.comments, *tree.find("decorator")):
        space = _SPACE.match(tree.source, node.end)
        if space and tree.queries.is_attached(node, space[0]):
            by_offset[space.end()] = node
    return by_offset


def _doc_comments(definition: Node, above: dict[int, Node]) -> Iterator[Node]:
    while definition.parent.type in _WRAPPERS:
        definition = definition.parent
    mark = definition.queries.doc_comment
    node = definition
    while node.start in above:
        node = above[node.start]
        if mark and node.type != "decorator" and re.match(mark, node.text):
            yield node
