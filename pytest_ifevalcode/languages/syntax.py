"""Parses code with tree-sitter, to see its shape. It never decides whether an answer compiles."""

from __future__ import annotations

import functools
import importlib
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..core.errors import Fault
from .proof import driver

if TYPE_CHECKING:
    import tree_sitter
    from tree_sitter import Node as Node
else:
    Node = object  # for annotations, as tree-sitter is imported only when code is parsed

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

# The grammars skip a token of some valid code, such as a macro before a function's name.
_HARMLESS = re.compile(
    r"(?!(?:for|foreach|while|until|do|goto|if|else|switch|try|throw|raise|return|break|continue"
    r"|def|function|class|lambda|import|global|var)$)"
    r'[^\W\d]\w*|[<>;,.:&*]|\(\)|"[\w ]*"'
)
_ENDS_TEXT = ('"', "'", "`", "string_end", "heredoc_end")


@dataclass(frozen=True)
class Grammar:
    """A tree-sitter grammar. It is imported when code is first parsed."""

    module: str
    function: str = "language"
    dialect: tuple[str, str] | None = None
    """Another of the module's functions, and a pattern for the code that is worth a try with it."""


GRAMMARS = {
    "python": Grammar("tree_sitter_python"),
    "cpp": Grammar("tree_sitter_cpp"),
    "java": Grammar("tree_sitter_java"),
    "csharp": Grammar("tree_sitter_c_sharp"),
    "javascript": Grammar("tree_sitter_javascript"),
    # No one grammar reads both JSX and a cast such as `<T>x`.
    "typescript": Grammar(
        "tree_sitter_typescript", "language_typescript", ("language_tsx", "</|/>")
    ),
    # No one grammar reads PHP both with tags and without.
    "php": Grammar(
        "tree_sitter_php", "language_php_only", ("language_php", r"(?s)\A\s*<\?php.*\?>")
    ),
    "shell": Grammar("tree_sitter_bash"),
}


@functools.cache
def _grammar(module: str, function: str) -> tree_sitter.Language:
    import tree_sitter

    return tree_sitter.Language(getattr(importlib.import_module(module), function)())


def _is_affordable(module: str, function: str, source: bytes) -> bool:
    """Try the parse in a process of its own, as nothing can stop a parse that has begun."""
    script = driver(__package__, "trial_parse.py")
    command = [sys.executable, "-P", "-c", script, module, function]
    process = subprocess.run(command, input=source, capture_output=True)
    if not process.stdout.startswith(b"started"):
        raise Fault(f"cannot start the parser: {process.stderr.decode(errors='replace')}")
    return process.returncode == 0


@functools.lru_cache(maxsize=32)
def parse(language: str, code: str) -> Node:
    """Return the root of the code's tree.

    Code that is too costly to parse gives the tree of its start, with an error in it.
    """
    grammar = GRAMMARS[language]
    root = _parse(grammar.module, grammar.function, code)
    if root.has_error and grammar.dialect:
        function, sign = grammar.dialect
        if re.search(sign, code):
            dialect_root = _parse(grammar.module, function, code)
            if not dialect_root.has_error:
                return dialect_root
    return root


def parses(language: str, code: str) -> bool:
    """Tell whether the code is well formed and complete."""
    root = parse(language, code)
    if root.has_error:
        return False
    if language == "shell" and "<<" in code:
        return not _has_open_here_document(root)
    return True


def _has_open_here_document(root: Node) -> bool:
    """Find a here-document that is never closed, which the grammar accepts, as Bash does."""
    unclosed = 0
    for node in walk(root):
        if node.type == "heredoc_start":
            unclosed += 1
        elif node.type == "heredoc_end" and text(node):
            unclosed -= 1
    return unclosed != 0


def _parse(module: str, function: str, code: str) -> Node:
    import tree_sitter

    source = code.encode(errors="replace")
    if len(source) > _ALWAYS_SAFE_BYTES and not _is_affordable(module, function, source):
        source = source[: _ALWAYS_SAFE_BYTES // 4] + b"\n)]}("
    return tree_sitter.Parser(_grammar(module, function)).parse(source).root_node


def text(node: Node | None) -> str:
    if node is None or node.text is None:
        return ""
    return node.text.decode(errors="replace")


def line_of(node: Node) -> int:
    """Return the line on which the node starts, counting from 1."""
    return node.start_point.row + 1


def walk(root: Node) -> Iterator[Node]:
    """Yield every named node, in source order, without recursion."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(reversed(node.named_children))


def field(node: Node, *names: str) -> Node | None:
    """Return the first of these fields that the node has."""
    for name in names:
        child = node.child_by_field_name(name)
        if child:
            return child
    return None


def children_of(node: Node, name: str) -> list[Node]:
    """Return the items in one of the node's fields, such as a call's arguments."""
    holder = field(node, name)
    return holder.named_children if holder else []


def declared_name(node: Node) -> str:
    """Return the bare name in a definition, through pointers, qualifiers and member accesses."""
    while True:
        inner = field(node, "declarator", "name", "left", "key", "property")
        if inner:
            node = inner
        elif node.type == "reference_declarator":
            node = node.named_children[-1]
        else:
            return text(node)


def defined_names(language: str, code: str) -> set[str]:
    """Return the functions and types that the code defines, at any depth, but no prototypes."""
    names = set()
    for node in walk(parse(language, code)):
        if node.type in _BINDINGS:
            defines = bool(_FUNCTION_VALUE.search(node.named_children[-1].type))
        else:
            defines = bool(_DEFINITION.fullmatch(node.type) and field(node, "body", "value"))
        if defines:
            names.add(declared_name(node))
    return names


def first_unread(root: Node) -> int | None:
    """Return the byte offset at which the parser lost its way, so that a breach could lie unseen.

    A missing `;` or bracket hides nothing, but a missing quote does.
    """
    source = root.text or b""
    pending = [root]
    while pending:
        node = pending.pop()
        if node.is_error:
            after = node.end_byte - root.start_byte
            is_called = source[after : after + 80].lstrip().startswith(b"(")
            if is_called or not _HARMLESS.fullmatch(text(node)):
                return node.start_byte
        elif node.is_missing and node.type in _ENDS_TEXT:
            return node.start_byte
        elif node.has_error:
            pending.extend(reversed(node.children))
    return None
