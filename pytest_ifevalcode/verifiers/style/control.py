"""Rules about control flow."""

from __future__ import annotations

from collections.abc import Iterator

from ...languages.reading.tree import FUNCTIONS, Node, Tree, kinds
from ..rule import Finding
from .base import NOT_SHELL, tree_rule

_LOOPS = kinds(
    """for_statement for_in_statement enhanced_for_statement for_range_loop foreach_statement
    c_style_for_statement while_statement do_statement"""
)
_LOOP_KEYWORDS = kinds("for foreach while until")
_NESTING = _LOOPS | kinds(
    """if_statement switch_statement switch_expression match_statement match_expression
    try_statement try_with_resources_statement"""
)
_BLOCKS = kinds("block statement_block compound_statement")
_IDLE = kinds("pass_statement empty_statement ellipsis string expression_statement") | _BLOCKS


def _no_loops_statement(count_comprehensions: bool) -> str:
    verdict = "count as loops" if count_comprehensions else "are allowed"
    return (
        "Use no loops: no for, foreach, while, do-while or the like. Comprehensions and generator "
        f"expressions {verdict}; calls to functions such as map are allowed."
    )


@tree_rule("no-loops", _no_loops_statement, parameters={"count_comprehensions": True})
def no_loops(tree: Tree, count_comprehensions: bool) -> Iterator[Finding]:
    yield from (Finding("a loop", node.line) for node in tree.find(*_LOOPS))
    for error in tree.find("ERROR"):
        if _LOOP_KEYWORDS.intersection(error.tokens):
            yield Finding("a loop, in code from here on that does not parse", error.line)
    if count_comprehensions:
        yield from (Finding("a comprehension", node.line) for node in tree.find("for_in_clause"))


@tree_rule(
    "max-nesting-depth",
    "Within a function, nest control statements (if, loops, switch or match, try) at most {limit} "
    "deep. An else-if, else, case or catch is at the level of the statement that it belongs to.",
    parameters={"limit": 3},
)
def max_nesting_depth(tree: Tree, limit: int) -> Iterator[Finding]:
    nesting = _NESTING | {"case_statement"} if tree.language == "shell" else _NESTING
    depths = {tree.root: 0}
    for node in tree.root.walk():
        depth = 0 if node.type in FUNCTIONS else depths[node.parent]
        if node.type in nesting and not _is_else_if(node):
            depth += 1
            if depth == limit + 1:
                yield Finding(f"nested {depth} deep, over the limit of {limit}", node.line)
        depths[node] = depth


def _is_else_if(node: Node) -> bool:
    # The shell has elif for that, and an if in its else needs a fi of its own.
    follows_else = node.role == "alternative" or node.parent.type == "else_clause"
    return node.type == "if_statement" and follows_else and node.tree.language != "shell"


@tree_rule(
    "no-empty-catch",
    "Leave no catch or except block empty. One that holds only a comment, `pass` or `...` is "
    "empty.",
    languages=NOT_SHELL,
)
def no_empty_catch(tree: Tree) -> Iterator[Finding]:
    for clause in tree.find("catch_clause", "except_clause"):
        inside = (node for block in clause.having(*_BLOCKS) for node in block.walk())
        if all(node.type in _IDLE or node.type.startswith("string_") for node in inside):
            yield Finding("an empty handler", clause.line)


@tree_rule(
    "no-ternary",
    "Use no conditional expressions, such as `test ? a : b` or `a if test else b`.",
)
def no_ternary(tree: Tree) -> Iterator[Finding]:
    for node in tree.find("conditional_expression", "ternary_expression"):
        yield Finding("a conditional expression", node.line)
