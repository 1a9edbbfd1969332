"""Takes single tests out of a test file, when they need what no fair prompt can give."""

import ast
import functools
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ...core.verifier import FileChange
from ..testing.declarations import declared_tests, python_tree, text_of

_NESTED_CALL = re.compile(r"[ \t]+(await )?(it|test)(?=\()")


class TestSpan(NamedTuple):
    title: str
    lines: range
    text: str


@functools.lru_cache(maxsize=32)
def tests_in(path: str, text: str) -> list[TestSpan]:
    lines = text.split("\n")
    titles = dict.fromkeys(declaration.title for declaration in declared_tests(path, text))
    spans = _python_spans(text, titles) if path.endswith(".py") else _braced_spans(lines, titles)
    tests = []
    for title, span in spans:
        source = "\n".join(lines[span.start : span.stop])
        tests.append(TestSpan(title, span, source))
    return tests


def changed_tests(path: str, change: FileChange) -> list[TestSpan]:
    """Return the tests that a commit adds to a file or alters."""
    before = text_of(change.before)
    return [test for test in tests_in(path, text_of(change.after)) if test.text not in before]


def without_tests(path: str, text: str, titles: Collection[str]) -> str:
    return _join_lines(_lines_without(path, text, titles))


def runnable_without(path: str, text: str, titles: Collection[str]) -> str:
    """As `without_tests`, but no `describe` is left empty, which vitest and jest would fail."""
    lines = _lines_without(path, text, titles)
    for test in tests_in(path, text):
        call = _NESTED_CALL.match(test.text)
        if test.title in titles and call and "describe" in text:
            number = test.lines.start
            lines[number] = f"{call[0]}.skip('left out, line {number + 1}', () => {{}});"
    return _join_lines(lines)


def _lines_without(path: str, text: str, titles: Collection[str]) -> dict[int, str]:
    lines = dict(enumerate(text.split("\n")))
    for test in tests_in(path, text):
        if test.title not in titles:
            continue
        for number in test.lines:
            lines.pop(number, None)
        indent = test.text.removesuffix(test.text.lstrip(" \t"))
        if indent and path.endswith(".py"):  # its class may have nothing else
            lines[test.lines.start] = f"{indent}pass"
    return lines


def _join_lines(lines: dict[int, str]) -> str:
    return "\n".join(lines[number] for number in sorted(lines))


def _python_spans(text: str, titles: Collection[str]) -> Iterator[tuple[str, range]]:
    tree = python_tree(text)
    if not tree:
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name in titles:
            first = node.decorator_list[0] if node.decorator_list else node
            yield node.name, range(first.lineno - 1, node.end_lineno or node.lineno)


def _braced_spans(lines: list[str], titles: Collection[str]) -> Iterator[tuple[str, range]]:
    """A test ends with the first closing brace that is indented as its first line is."""
    for title in titles:
        name = re.escape(title)
        # Go, Rust, Kotlin and Java declare a function. JavaScript passes the title to a call.
        declares = rf"\b(func|fn|fun|void) {name}\("
        calls = rf"""\(["'`]{name}["'`],"""
        opening = re.compile(rf"""(?P<indent>\s*).*?({declares}|{calls})""")
        for number, line in enumerate(lines):
            match = opening.match(line) if title in line else None
            if not match:
                continue
            start = number
            # A test's annotations and attributes go with it.
            while start and lines[start - 1].lstrip().startswith(("@", "#[")):
                start -= 1
            end = number
            if line.count("{") > line.count("}") or line.count("(") > line.count(")"):
                closings = (match["indent"] + "}", match["indent"] + ")")
                while end < len(lines) - 1 and not lines[end].startswith(closings):
                    end += 1
            yield title, range(start, end + 1)
