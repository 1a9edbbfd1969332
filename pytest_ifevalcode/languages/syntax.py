"""The shape of code, from tree-sitter. It is never asked whether an answer compiles."""

from __future__ import annotations

import functools
import importlib
import re
import subprocess
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..core.errors import Fault
from . import LANGUAGES
from .proof import driver

if TYPE_CHECKING:
    import tree_sitter
    from tree_sitter import Node

_DEFINITION = re.compile(
    r"(.*function|method|constructor|.*class|struct|record|interface|enum|trait)"
    r"_(definition|declaration|specifier|statement|def)"
)
_BINDINGS = {
    "assignment",
    "assignment_expression",
    "variable_declarator",
    "init_declarator",
    "pair",
    "field_definition",
    "public_field_definition",
}
_FUNCTION_VALUE = re.compile("lambda|function|^class$")
# Tree-sitter is quadratic on some text: 16 KB of `List<List<` takes it 600 MB.
_ALWAYS_SAFE_BYTES = 6000


@functools.cache
def _grammar(module: str, function: str) -> tree_sitter.Language:
    import tree_sitter

    return tree_sitter.Language(getattr(importlib.import_module(module), function)())


def _is_affordable(module: str, function: str, source: bytes) -> bool:
    """Tries the parse in a process of its own, as nothing can stop one that has begun."""
    command = [sys.executable, "-P", "-c", driver(__package__, "trial_parse.py"), module, function]
    done = subprocess.run(command, input=source, capture_output=True)
    if not done.stdout.startswith(b"started"):
        raise Fault(f"cannot start the parser: {done.stderr.decode(errors='replace')}")
    return done.returncode == 0


@functools.lru_cache(maxsize=32)
def parse(language: str, code: str) -> Node:
    """Code that is too costly to parse gives the tree of its start, with an error in it."""
    grammar = LANGUAGES[language].grammar
    root = _parse(grammar.module, grammar.function, code)
    if root.has_error and grammar.dialect:
        function, sign = grammar.dialect
        if (
            re.search(sign, code)
            and not (other := _parse(grammar.module, function, code)).has_error
        ):
            return other
    return root


def parses(language: str, code: str) -> bool:
    root = parse(language, code)
    return not root.has_error and not LANGUAGES[language].grammar.is_cut_off(code, root)


def _parse(module: str, function: str, code: str) -> Node:
    import tree_sitter

    source = code.encode(errors="replace")
    if len(source) > _ALWAYS_SAFE_BYTES and not _is_affordable(module, function, source):
        source = source[: _ALWAYS_SAFE_BYTES // 4] + b"\n)]}("
    return tree_sitter.Parser(_grammar(module, function)).parse(source).root_node


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def walk(root: Node) -> Iterator[Node]:
    """Every named node, in source order, without recursion."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(reversed(node.named_children))


def field(node: Node, *names: str) -> Node | None:
    """The first of these fields that the node has."""
    return next(filter(None, map(node.child_by_field_name, names)), None)


def declared_name(node: Node) -> str:
    """The bare name in a definition, through any pointers, qualifiers and member accesses."""
    fields = ("declarator", "name", "left", "key", "property")
    while inner := field(node, *fields) or (
        node.named_children[-1] if node.type == "reference_declarator" else None
    ):
        node = inner
    return text(node)


def defined_names(language: str, code: str) -> set[str]:
    """The functions and types that the code defines, at any depth. A prototype defines none."""
    names = set()
    for node in walk(parse(language, code)):
        if node.type in _BINDINGS:
            defines = bool(_FUNCTION_VALUE.search(node.named_children[-1].type))
        else:
            defines = bool(_DEFINITION.fullmatch(node.type) and field(node, "body", "value"))
        if defines:
            names.add(declared_name(node))
    return names
