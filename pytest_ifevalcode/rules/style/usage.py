"""Rules that forbid or require imports and calls."""

from collections.abc import Iterator, Sequence

from ...languages.reading.calls import Call, calls, full_path
from ...languages.reading.imports import EVERYTHING, imports
from ...languages.reading.paths import NamePath, fold_case, path_of, split
from ...languages.reading.targets import targets
from ...languages.reading.tree import Node, Tree
from ..findings import Finding
from .base import tree_rule

_ALWAYS_OPEN = [("java", "lang"), ("builtins",), ("globalThis",)]


@tree_rule(
    "forbidden-imports",
    "Do not import, include or load any of these, or any part of them, nor use them by their "
    "full names: {modules}.",
    parameters={"modules": ()},
    reads=lambda queries: [queries.imports],
)
def forbidden_imports(tree: Tree, modules: Sequence[str]) -> Iterator[Finding]:
    for module in modules:
        for node in _imports_of(tree, module):
            yield Finding(f"uses {module}", node.line)


@tree_rule(
    "required-imports",
    "Import or include each of these, or a part of it: {modules}.",
    parameters={"modules": ()},
    reads=lambda queries: [queries.imports],
    requires=True,
)
def required_imports(tree: Tree, modules: Sequence[str]) -> Iterator[Finding]:
    for module in modules:
        if not any(_imports_of(tree, module)):
            yield Finding(f"does not import {module}")


@tree_rule(
    "forbidden-calls",
    "Call no function, method or command with one of these names, unless you define it yourself: "
    "{names}.",
    parameters={"names": ()},
    reads=lambda queries: [queries.finds_calls, queries.functions, queries.names],
)
def forbidden_calls(tree: Tree, names: Sequence[str]) -> Iterator[Finding]:
    for name in names:
        for call in _calls_of(tree, name):
            if not targets(tree).of(call):
                yield Finding(f"calls {name}", call.node.line)


@tree_rule(
    "required-calls",
    "Call each of these at least once: {names}.",
    parameters={"names": ()},
    reads=lambda queries: [queries.finds_calls, queries.names],
    requires=True,
)
def required_calls(tree: Tree, names: Sequence[str]) -> Iterator[Finding]:
    for name in names:
        if not any(_calls_of(tree, name)):
            yield Finding(f"does not call {name}")


def _imports_of(tree: Tree, module: str) -> Iterator[Node]:
    module_path = fold_case(split(module.removesuffix(".*")), tree)

    def covers(path: NamePath) -> bool:
        return fold_case(path, tree)[: len(module_path)] == module_path

    for imported in imports(tree):
        if covers(imported.path):
            yield imported.node
    if len(module_path) == 1:  # it could be the name of any variable
        return
    for node in tree.find(*tree.queries.qualified_uses):
        if covers(path_of(node)):
            yield node
    if module_path[:-1] in _opened_namespaces(tree):  # java.util.Stack, by way of java.util.*
        for node in tree.find("identifier", "type_identifier"):
            if node.text == module_path[-1]:
                yield node
                return


def _calls_of(tree: Tree, name: str) -> Iterator[Call]:
    to_path = tree.queries.callee_path or split
    callee = fold_case(to_path(name), tree)
    opened = set()
    for path in _opened_namespaces(tree):
        for start in range(len(path)):
            opened.add(path[start:])
    # With `using namespace std`, the whole of `std::sort` is written `sort`.
    shortened = set()
    for count in range(1, len(callee)):
        if callee[:count] in opened:
            shortened.add(callee[count:])
    for call in calls(tree):
        paths = [fold_case(path, tree) for path in (call.path, full_path(call))]
        if any(path[-len(callee) :] == callee or path in shortened for path in paths):
            yield call


def _opened_namespaces(tree: Tree) -> set[NamePath]:
    """Return the namespaces whose members the code may use by their short names."""
    opened = {imported.path for imported in imports(tree) if imported.alias == EVERYTHING}
    return opened.union(_ALWAYS_OPEN)
