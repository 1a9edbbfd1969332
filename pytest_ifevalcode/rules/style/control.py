"""Rules about control flow."""

from collections.abc import Iterator

from ...languages.reading.tree import Node, Tree, kinds
from ..findings import Finding
from .base import tree_rule

_IDLE = kinds("pass_statement empty_statement ellipsis string expression_statement")


def _no_loops_statement(count_comprehensions: bool) -> str:
    verdict = "count as loops" if count_comprehensions else "are allowed"
    return (
        "Use no loops: no for, foreach, while, do-while or the like. Comprehensions and generator "
        f"expressions {verdict}; calls to functions such as map are allowed."
    )


@tree_rule(
    "no-loops",
    _no_loops_statement,
    parameters={"count_comprehensions": True},
    reads=lambda queries: [queries.loops],
)
def no_loops(tree: Tree, count_comprehensions: bool) -> Iterator[Finding]:
    for node in tree.find(*tree.queries.loops):
        yield Finding("a loop", node.line)
    for error in tree.find("ERROR"):
        if tree.queries.loop_words.intersection(error.tokens):
            yield Finding("a loop, in code from here on that does not parse", error.line)
    if count_comprehensions:
        for node in tree.find(*tree.queries.comprehensions):
            yield Finding("a comprehension", node.line)


@tree_rule(
    "max-nesting-depth",
    "Within a function, nest control statements (if, loops, switch or match, try) at most {limit} "
    "deep. An else-if, else, case or catch is at the level of the statement that it belongs to.",
    parameters={"limit": 3},
    reads=lambda queries: [queries.loops, queries.branches, queries.functions],
)
def max_nesting_depth(tree: Tree, limit: int) -> Iterator[Finding]:
    nesting = tree.queries.loops | tree.queries.branches
    depths = {tree.root: 0}
    # One finding stands for all that lies under a statement, and gives the greatest depth there.
    first_too_deep: dict[Node, Node] = {}
    deepest: dict[Node, int] = {}
    for node in tree.root.walk():
        depth = 0 if node.is_function else depths[node.parent]
        if node.type in nesting and not _is_else_if(node):
            depth += 1
            if depth == limit + 1:
                first_too_deep[node] = node
        if depth > limit:
            first = first_too_deep.get(node) or first_too_deep[node.parent]
            first_too_deep[node] = first
            deepest[first] = max(depth, deepest.get(first, 0))
        depths[node] = depth
    for node, depth in deepest.items():
        yield Finding(f"nested {depth} deep, over the limit of {limit}", node.line)


def _is_else_if(node: Node) -> bool:
    follows_else = node.role == "alternative" or node.parent.type == "else_clause"
    return node.type == "if_statement" and follows_else and node.queries.chains_else_if


@tree_rule(
    "no-empty-catch",
    "Leave no catch or except block empty. One that holds only a comment, `pass` or `...` is "
    "empty.",
    reads=lambda queries: [queries.handlers, queries.blocks],
)
def no_empty_catch(tree: Tree) -> Iterator[Finding]:
    for clause in tree.find(*tree.queries.handlers):
        blocks = clause.children_of_kind(*tree.queries.blocks)
        if all(_does_nothing(block) for block in blocks):
            yield Finding("an empty handler", clause.line)


def _does_nothing(block: Node) -> bool:
    idle = _IDLE | block.queries.blocks
    return all(node.type in idle or node.type.startswith("string_") for node in block.walk())


@tree_rule(
    "no-ternary",
    "Use no conditional expressions, such as `test ? a : b` or `a if test else b`.",
    reads=lambda queries: [queries.ternaries],
)
def no_ternary(tree: Tree) -> Iterator[Finding]:
    for node in tree.find(*tree.queries.ternaries):
        yield Finding("a conditional expression", node.line)
