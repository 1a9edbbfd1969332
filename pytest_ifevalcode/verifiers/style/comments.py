"""Rules about comments and documentation."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ...languages.reading.functions import Function, class_name, functions
from ...languages.reading.tree import CLASSES, FUNCTIONS, Node, Tree, kinds
from ..rule import Finding
from .base import tree_rule

_DOC_COMMENT = re.compile(r"/\*[*!]|//[/!]")
_SPACE = re.compile(rb"\s*")
# A doc comment stands above these, and documents the definition inside.
_WRAPPERS = kinds(
    """export_statement ambient_declaration template_declaration friend_declaration type_definition
    lexical_declaration variable_declaration expression_statement linkage_specification"""
)


def docstring(definition: Node) -> Node | None:
    body = definition.child("body") if definition.tree.language == "python" else None
    first = body.children[0] if body and body.children else None
    if not first or first.type != "expression_statement" or len(first.children) != 1:
        return None
    inside = [node for node in first.children[0].walk() if not node.type.startswith("escape")]
    is_text = all("string" in n.type or n.type == "parenthesized_expression" for n in inside)
    prefixes = "".join(node.text for node in inside if node.type == "string_start")
    return first if is_text and not set(prefixes.lower()) & set("fb") else None


def _no_comments_statement(count_doc_comments: bool) -> str:
    if count_doc_comments:
        return "Write no comments, not even doc comments. A docstring or a shebang is no comment."
    return "Write no comments, except for a doc comment directly above a function or class."


@tree_rule("no-comments", _no_comments_statement, parameters={"count_doc_comments": True})
def no_comments(tree: Tree, count_doc_comments: bool) -> Iterator[Finding]:
    allowed: set[Node] = set()
    if not count_doc_comments:
        above = _comments_above(tree)
        definitions = [each.binder or each.node for each in functions(tree) if each.is_named]
        for node in (*definitions, *tree.find(*CLASSES)):
            allowed.update(_doc_comments(node, above))
    for comment in tree.comments:
        if comment not in allowed and not _is_shebang(comment):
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
    parameters={"of": ("functions",)},
    choices={"of": ("functions", "classes")},
)
def doc_comments(tree: Tree, of: Sequence[str]) -> Iterator[Finding]:
    above = _comments_above(tree)

    def is_documented(node: Node) -> bool:
        texts = [each.text for each in _doc_comments(node, above)]
        if found := docstring(node):
            texts = [each.text for each in found.walk() if each.type == "string_content"]
        return any(character.isalnum() for text in texts for character in text)

    if "classes" in of:
        for node in tree.find(*CLASSES):
            is_defined = class_name(node) and (node.child("body") or tree.language != "cpp")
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
    return not any(scope.type in FUNCTIONS for scope in node.scopes())


def _is_shebang(comment: Node) -> bool:
    is_first = comment.start == comment.tree.root.children[0].start
    return is_first and comment.text.startswith("#!")


def _comments_above(tree: Tree) -> dict[int, Node]:
    """Each comment or decorator, by the offset of what follows it."""
    found = {}
    for node in (*tree.comments, *tree.find("decorator")):
        space = _SPACE.match(tree.source, node.end)
        if space and (tree.language != "shell" or _touches_only_next_line(node, space[0])):
            found[space.end()] = node
    return found


def _touches_only_next_line(comment: Node, space: bytes) -> bool:
    source = comment.tree.source
    before = source[source.rfind(b"\n", 0, comment.start) + 1 : comment.start]
    return space.count(b"\n") == 1 and not before.strip() and not _is_shebang(comment)


def _doc_comments(definition: Node, above: dict[int, Node]) -> Iterator[Node]:
    while definition.parent.type in _WRAPPERS:
        definition = definition.parent
    language, node = definition.tree.language, definition
    while node.start in above:
        node = above[node.start]
        if language == "shell" or (node.type != "decorator" and _DOC_COMMENT.match(node.text)):
            yield node
