"""What code imports, and the names under which it then knows those things."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

from .paths import Path, literal, path_of, split
from .tree import Node, Tree, kinds

EVERYTHING = "*"
_LOADERS = kinds("require import __import__ import_module")


@dataclass(frozen=True)
class Import:
    node: Node
    path: Path
    alias: str = ""
    """The name that now stands for the path, or EVERYTHING if all its members are in scope."""


@functools.lru_cache(maxsize=2)
def imports(tree: Tree) -> list[Import]:
    return list(tree.queries.imports(tree)) if tree.queries.imports else []


def loading_calls(tree: Tree) -> Iterator[Import]:
    for call in tree.find(*tree.queries.calls):
        if module := loaded_module(call):
            yield Import(call, module)


def loaded_member(node: Node) -> Path:
    """Like `loaded_module`, but also for `require("fs").promises`."""
    if node.type == "member_expression" and (module := loaded_module(node.children[0])):
        return module + path_of(node)[-1:]
    return loaded_module(node)


def loaded_module(node: Node) -> Path:
    """The module in `require("fs")`, `await import("fs")` or `__import__("os")`."""
    call = node.children[0] if node.type == "await_expression" and node.children else node
    loader, arguments = path_of(call.child("function")), call.child("arguments")
    is_loader = loader[-1:] and loader[-1] in _LOADERS and loader[:-1] in ((), ("importlib",))
    name = literal(arguments.children[0]) if is_loader and arguments and arguments.children else ""
    return split(name) if name else ()


def file_imports(node: Node, name: str) -> Iterator[Import]:
    """A file is known by its whole path and by each ending of it."""
    parts = name.split("/")[-8:]
    yield from (Import(node, split("/".join(parts[start:]))) for start in range(len(parts)))
