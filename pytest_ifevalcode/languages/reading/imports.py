"""What code imports, and the names under which it then knows those things."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import dataclass

from .paths import Path, literal, path_of, split
from .shell import word
from .tree import Node, Tree, kinds

EVERYTHING = "*"
_LOADERS = kinds("require import __import__ import_module")
_PHP_LOADERS = kinds(
    "require_expression require_once_expression include_expression include_once_expression"
)


@dataclass(frozen=True)
class Import:
    node: Node
    path: Path
    alias: str = ""
    """The name that now stands for the path, or EVERYTHING if all its members are in scope."""


@functools.lru_cache(maxsize=2)
def imports(tree: Tree) -> list[Import]:
    found = [*_READERS[tree.language](tree)]
    for call in tree.find("call", "call_expression") if tree.language != "cpp" else ():
        if module := loaded_module(call):
            found.append(Import(call, module))
    return found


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


def _python(tree: Tree) -> Iterator[Import]:
    for node in tree.find("import_statement", "import_from_statement", "future_import_statement"):
        source = node.child("module_name")
        module = split(source.text) if source else ("__future__",) * ("from" in node.tokens)
        for each in node.children:
            if each.type == "wildcard_import":
                yield Import(node, module, EVERYTHING)
            elif each.role == "name":
                path, alias = path_of(each.child("name") or each), each.child("alias")
                yield Import(each, module + path, alias.text if alias else ".".join(path))


def _script(tree: Tree) -> Iterator[Import]:
    for node in tree.find("import_statement", "export_statement", "import_require_clause"):
        if name := literal(node.child("source")):
            yield Import(node, module := split(name))
            for each in node.walk() if node.type != "export_statement" else ():
                if each.type == "import_specifier":
                    member = path_of(each.child("name"))
                    path = module if member == ("default",) else module + member
                    yield Import(each, path, each.children[-1].text)
                elif each.type == "identifier" and each.parent.type != "import_specifier":
                    yield Import(each, module, each.text)


def _java(tree: Tree) -> Iterator[Import]:
    for node in tree.find("import_declaration"):
        if node.children:
            path = path_of(node.children[0])
            yield Import(node, path, EVERYTHING if node.having("asterisk") else "".join(path[-1:]))


def _csharp(tree: Tree) -> Iterator[Import]:
    for node in tree.find("using_directive"):
        if node.children:
            alias = node.children[0].text if "=" in node.tokens else EVERYTHING
            yield Import(node, path_of(node.children[-1]), alias)


def _cpp(tree: Tree) -> Iterator[Import]:
    for node in tree.find("preproc_include"):
        if header := node.child("path"):
            yield Import(node, split(header.text))
    for node in tree.find("using_declaration", "namespace_alias_definition"):
        if node.children and (path := path_of(node.children[-1])):
            alias = EVERYTHING if "namespace" in node.tokens else path[-1]
            yield Import(node, path, node.children[0].text if "=" in node.tokens else alias)


def _php(tree: Tree) -> Iterator[Import]:
    for node in tree.find("namespace_use_clause"):
        is_grouped = node.parent.type == "namespace_use_group"
        prefix = path_of(node.parent.parent.children[0]) if is_grouped else ()
        if node.children and (path := prefix + path_of(node.children[0])):
            alias = node.child("alias")
            yield Import(node, path, alias.text if alias else path[-1])
    for node in tree.find(*_PHP_LOADERS):
        end = node
        while end.children and (end is node or end.type not in _PHP_LOADERS):
            end = end.children[-1]
        if end.type == "string_content":
            yield from _file(node, end.text)


def _shell(tree: Tree) -> Iterator[Import]:
    for node in tree.find("command"):
        name, file = node.child("name"), node.child("argument")
        if name and file and word(name) in ("source", "."):
            yield from _file(node, word(file))


def _file(node: Node, name: str) -> Iterator[Import]:
    """A file is known by its whole path and by each ending of it."""
    parts = name.split("/")[-8:]
    yield from (Import(node, split("/".join(parts[start:]))) for start in range(len(parts)))


_READERS = {
    "python": _python,
    "cpp": _cpp,
    "java": _java,
    "javascript": _script,
    "typescript": _script,
    "csharp": _csharp,
    "php": _php,
    "shell": _shell,
}
