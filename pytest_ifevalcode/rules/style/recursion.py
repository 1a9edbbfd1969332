"""The rule against recursion."""

from __future__ import annotations

import graphlib
from collections import defaultdict
from collections.abc import Iterator

from ...languages.reading.calls import Call, calls
from ...languages.reading.functions import Function, functions
from ...languages.reading.paths import literal, path_of, split
from ...languages.reading.queries import kinds
from ...languages.reading.targets import targets
from ...languages.reading.tree import Tree
from ..findings import Finding
from .base import tree_rule

# They call the function that they are given, and do so at once.
_HIGHER_ORDER = kinds(
    """map flatMap forEach filter reduce some every transform for_each all_of any_of
    Select SelectMany Where ForEach Sum Min Max All Any array_map array_filter array_reduce
    array_walk call_user_func"""
)


@tree_rule(
    "no-recursion",
    "Use no recursion: no function may call itself, directly or through other functions.",
    reads=lambda queries: [queries.functions, queries.finds_calls, queries.names],
)
def no_recursion(tree: Tree) -> Iterator[Finding]:
    named = {each.node: each for each in functions(tree) if each.name or each.node.child("name")}
    lines: dict[Function, dict[Function, int]] = defaultdict(dict)
    for written in calls(tree):
        caller = next((named[scope] for scope in written.node.scopes() if scope in named), None)
        if not caller:
            continue
        for call in _with_callbacks(written):
            reached = [caller] if _passes_itself(call) else targets(tree).of(call)
            if len(reached) == 1:
                lines[caller].setdefault(reached[0], call.node.line)
    try:
        graphlib.TopologicalSorter(lines).prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1][::-1]
        chain = " -> ".join(each.label for each in cycle[:8]) + " -> ..." * (len(cycle) > 8)
        yield Finding(f"recursion: {chain}", lines[cycle[0]][cycle[1]])


def _with_callbacks(call: Call) -> Iterator[Call]:
    yield call
    queries = call.node.queries
    takes_function = call.path[-1] in _HIGHER_ORDER and queries.passes_functions
    for given in call.arguments or ():
        is_key = given.type == "keyword_argument" and path_of(given.child("name")) == ("key",)
        value = given.child("value") if is_key else given
        name = literal(value) if queries.strings_name_functions else None
        if (takes_function or is_key) and (path := split(name) if name else path_of(value)):
            yield Call(call.node, path)


def _passes_itself(call: Call) -> bool:
    """`self(self, n)` is how a C++ lambda recurses."""
    first = (call.arguments or ())[:1]
    return any(node.type == "identifier" and (node.text,) == call.path for node in first)
