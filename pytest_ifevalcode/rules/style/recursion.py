"""The rule against recursion."""

import graphlib
from collections import defaultdict
from collections.abc import Iterator

from ...languages.reading.calls import Call, calls
from ...languages.reading.functions import Function, functions
from ...languages.reading.paths import literal, path_of, split
from ...languages.reading.targets import targets
from ...languages.reading.tree import Tree, kinds
from ..findings import Finding
from .base import tree_rule

_LONGEST_CHAIN = 8
# These functions call the function that they are given, and do so at once.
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
    graph = _call_graph(tree)
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        _, cycle = error.args
        cycle.reverse()
        labels = [function.label for function in cycle[:_LONGEST_CHAIN]]
        if len(cycle) > _LONGEST_CHAIN:
            labels.append("...")
        caller, callee = cycle[:2]
        yield Finding(f"recursion: {' -> '.join(labels)}", graph[caller][callee])


def _call_graph(tree: Tree) -> dict[Function, dict[Function, int]]:
    """Map a function to those that it surely calls, with the line of the first call of each."""
    by_node = {}
    for function in functions(tree):
        if function.name or function.node.child("name"):
            by_node[function.node] = function
    graph: dict[Function, dict[Function, int]] = defaultdict(dict)
    for written_call in calls(tree):
        around = [scope for scope in written_call.node.scopes() if scope in by_node]
        if not around:
            continue
        caller = by_node[around[0]]
        for call in _with_callbacks(written_call):
            reached = [caller] if _passes_itself(call) else targets(tree).of(call)
            if len(reached) == 1:
                graph[caller].setdefault(reached[0], call.node.line)
    return graph


def _with_callbacks(call: Call) -> Iterator[Call]:
    """Yield the call, and then a call of every function that it is given to run."""
    yield call
    queries = call.node.queries
    takes_function = call.path[-1] in _HIGHER_ORDER and queries.passes_functions
    for argument in call.arguments or ():
        is_key = argument.type == "keyword_argument" and path_of(argument.child("name")) == ("key",)
        if not takes_function and not is_key:
            continue
        value = argument.child("value") if is_key else argument
        name = literal(value) if queries.strings_name_functions else None
        path = split(name) if name else path_of(value)
        if path:
            yield Call(call.node, path)


def _passes_itself(call: Call) -> bool:
    """Recognise `self(self, n)`, which is how a C++ lambda recurses."""
    if not call.arguments:
        return False
    first = call.arguments[0]
    return first.type == "identifier" and call.path == (first.text,)
