"""What code imports, and the names under which it then knows those things."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

from .paths import NamePath, literal, path_of, split
from .tree import Node, Tree, kinds

EVERYTHING = "*"
_LOADERS = kinds("require import __import__ import_module")


@dataclass(frozen=True)
class Import:
    node: Node
    path: NamePath
    alias: str = ""
    """The name that now stands for the path, or EVERYTHING if all its members are in scope."""


@functools.lru_cache(maxsize=2)
def imports(tree: Tree) -> list[Import]:
    return list(tree.queries.imports(tree)) if tree.queries.imports else []


def loading_calls(tree: Tree) -> Iterator[Import]:
    """Yield the imports that are made by a call."""
    for call in tree.find(*tree.queries.calls):
        module = loaded_module(call)
        if module:
            yield Import(call, module)


def loaded_member(node: Node) -> NamePath:
    """Return the module that a call loads, or its member in `require("fs").promises`."""
    if node.type == "member_expression":
        module = loaded_module(node.children[0])
        if module:
            return module + path_of(node)[-1:]
    return loaded_module(node)


def loaded_module(node: Node) -> NamePath:
    """Return the module in `require("fs")`, `await import("fs")` or `__import__("os")`."""
    if node.type == "await_expression" and node.children:
        node = node.children[0]
    loader = path_of(node.child("function"))
    if not loader or loader[-1] not in _LOADERS or loader[:-1] not in ((), ("importlib",)):
        return ()
    arguments = node.children_of("arguments")
    name = literal(arguments[0]) if arguments else None
    return split(name) if name else ()


def file_imports(node: Node, name: str) -> Iterator[Import]:
    """Yield a file's import under its whole path, and under each ending of that path."""
    parts = name.split("/")[-8:]
    for start in range(len(parts)):
        yield Import(node, split("/".join(parts[start:])))
