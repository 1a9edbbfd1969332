"""Puts back the old tests that stand inside a source file, where an answer has rewritten them."""

import ast
import codecs
import re
from collections.abc import Iterator

from .declarations import python_tree

_RUST_TEST = re.compile(rb"#\[(?:\w+::)*test\][^{]{0,300}?\bfn (?P<name>\w+)")
# A brace, or what may hide one: a raw string, a string, a character or a comment.
_RUST_TOKEN = re.compile(
    rb"""r(#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|//[^\n]*|[{}]""", re.DOTALL
)
# A doctest's prompt, with its output up to a blank line or the docstring's end.
_EXAMPLE = re.compile(rb">>>.*(?:\n[ \t]*[^\s>\"'].*|\n[ \t]*(?!\"\"\"|''')[\"'].*)*")

Spans = dict[str, slice]


def with_old_tests(path: str, before: bytes, reference: bytes, answer: bytes) -> bytes:
    """Put back in the answer's file each doctest or Rust test that the reference leaves alone."""
    if path.endswith(".rs"):
        spans_in = _rust_test_spans
    elif path.endswith(".py") and b">>>" in before:
        spans_in = _docstring_spans
    else:
        return answer
    old_spans = spans_in(before)
    reference_spans = spans_in(reference)
    restored = answer
    for name, span in reversed(spans_in(answer).items()):
        if name not in old_spans or name not in reference_spans:
            continue
        old = before[old_spans[name]]
        is_still_valid = _keeps_test(path, old, reference[reference_spans[name]])
        if is_still_valid and not _keeps_test(path, old, answer[span]):
            restored = restored[: span.start] + old + restored[span.stop :]
    return restored


def _keeps_test(path: str, old: bytes, new: bytes) -> bool:
    if path.endswith(".rs"):
        return old.split() == new.split()
    return _examples(old) <= _examples(new)


def _examples(docstring: bytes) -> set[bytes]:
    return {b" ".join(example.split()) for example in _EXAMPLE.findall(docstring)}


def _rust_test_spans(content: bytes) -> Spans:
    """Find each test's span, but for tests that share a name and so cannot be told apart."""
    matches = list(_RUST_TEST.finditer(content))
    names = [match["name"] for match in matches]
    spans = {}
    for match in matches:
        end = end_of_block(content, match.end())
        if end and names.count(match["name"]) == 1:
            spans[match["name"].decode()] = slice(match.start(), end)
    return spans


def end_of_block(content: bytes, start: int) -> int | None:
    """Return where the next block of Rust code ends, if it does."""
    depth = 0
    for token in _RUST_TOKEN.finditer(content, start):
        if token[0] == b"{":
            depth += 1
        elif token[0] == b"}":
            depth -= 1
            if depth == 0:
                return token.end()
    return None


def _docstring_spans(content: bytes) -> Spans:
    source = content.removeprefix(codecs.BOM_UTF8)
    tree = python_tree(source.decode(errors="replace"))
    if tree is None:
        return {}
    line_starts = [len(content) - len(source)]
    for line in source.splitlines(keepends=True):
        line_starts.append(line_starts[-1] + len(line))
    spans: Spans = {}
    for name, node in _docstring_nodes(tree, ""):
        assert node.end_lineno is not None and node.end_col_offset is not None
        start = line_starts[node.lineno - 1] + node.col_offset
        end = line_starts[node.end_lineno - 1] + node.end_col_offset
        spans.setdefault(name, slice(start, end))
    return spans


def _docstring_nodes(
    owner: ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef, name: str
) -> Iterator[tuple[str, ast.stmt]]:
    if ast.get_docstring(owner) is not None:
        yield name, owner.body[0]
    for node in owner.body:
        if isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            yield from _docstring_nodes(node, f"{name}.{node.name}")
