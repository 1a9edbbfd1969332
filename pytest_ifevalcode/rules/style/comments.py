"""Rules about comments and documentation."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ...languages.reading.functions import Function, class_name, functions, is_mention
from ...languages.reading.queries import Queries, kinds
from ...languages.reading.tree import Node, Tree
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
        definitions = [each.binder or each.node for each in functions(tree) if each.is_named]
        for node in (*definitions, *tree.find(*tree.queries.classes)):
            allowed.update(_doc_comments(node, above))
    for comment in tree.comments:
        if comment not in allowed and not comment.is_shebang:
            yield Finding("a comment", comment.line)


def _doc_comments_statement(of: Sequence[str]) -> str:
    subjects = {"functions": "function and method", "classes": "class"}
    exempt = "Definitions inside a function"
    if "functions" in of:
        exempt += ", constructors, operators, special methods, marked overrides and `main`"
    return (
        f"Document every {' and every '.join(subjects[each] for each in of)}: with a docstring in "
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

    def is_documented(node: Node) -> bool:
        texts = [each.text for each in _doc_comments(node, above)]
        if found := node.docstring:
            texts = [each.text for each in found.walk() if each.type == "string_content"]
        return any(character.isalnum() for text in texts for character in text)

    if "classes" in of:
        for node in tree.find(*tree.queries.classes):
            is_defined = class_name(node) and not is_mention(node)
            if is_defined and _is_outermost(node) and not is_documented(node):
                yield Finding(f"{class_name(node)} has no doc comment", node.line)
    if "functions" in of:
        named = [each for each in functions(tree) if each.is_named and _needs_documenting(each)]
        done = {
            each for each in named if each.is_special or is_documented(each.binder or each.node)
        }
        # One comment serves a definition and its prototypes or overload signatures.
        documented = {(each.owner, each.name) for each in done}
        declared = {(each.owner, each.name) for each in done if not each.body}
        for each in named:
            shared = declared if each.body else documented
            if each not in done and (each.owner, each.name) not in shared:
                yield Finding(f"{each.name} has no doc comment", each.line)


def _needs_documenting(function: Function) -> bool:
    is_python_lambda = function.node.type == "lambda"  # it has no place for a docstring
    container = (function.binder or function.node).parent
    is_callback = container.type == "object" and container.parent.type == "arguments"
    return _is_outermost(function.node) and not is_python_lambda and not is_callback


def _is_outermost(node: Node) -> bool:
    return not any(scope.is_function for scope in node.scopes())


def _comments_above(tree: Tree) -> dict[int, Node]:
    """Each comment or decorator, by the offset of what follows it."""
    found = {}
    for node in (*tree.comments, *tree.find("decorator")):
        space = _SPACE.match(tree.source, node.end)
        if space and tree.queries.is_attached(node, space[0]):
            found[space.end()] = node
    return found


def _doc_comments(definition: Node, above: dict[int, Node]) -> Iterator[Node]:
    while definition.parent.type in _WRAPPERS:
        definition = definition.parent
    mark, node = definition.queries.doc_comment, definition
    while node.start in above:
        node = above[node.start]
        if mark and node.type != "decorator" and re.match(mark, node.text):
            yield node
