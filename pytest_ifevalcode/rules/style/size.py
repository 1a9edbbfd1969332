"""Limits on the size of lines and functions."""

import itertools
import re
import unicodedata
from collections.abc import Iterator

from ...languages.reading.functions import functions
from ...languages.reading.tree import Tree
from ..findings import Finding
from ..rule import Answer, Rule
from .base import tree_rule

_TAB = 4


def _long_lines(answer: Answer, limit: int) -> Iterator[Finding]:
    for number, line in enumerate(answer.code.split("\n"), 1):
        width = _width(line.removesuffix("\r"))
        if width > limit:
            yield Finding(f"{width} columns, over the limit of {limit}", number)


def _width(line: str) -> int:
    width = 0
    for character in line:
        if character == "\t":
            width += _TAB - width % _TAB
        elif unicodedata.category(character) not in ("Mn", "Me", "Cf"):
            width += 2 if unicodedata.east_asian_width(character) in "WF" else 1
    return width


max_line_length = Rule(
    "max-line-length",
    "Keep every line of code, comments included, to at most {limit} characters. Tab stops are 4 "
    "apart, and a wide character such as a Chinese one counts as 2.",
    _long_lines,
    parameters={"limit": 80},
)


@tree_rule(
    "max-function-length",
    "Keep every function to at most {limit} lines, from its signature to its last line. Blank "
    "lines, comments and docstrings do not count.",
    parameters={"limit": 30},
    reads=lambda queries: [queries.functions, queries.comments],
)
def max_function_length(tree: Tree, limit: int) -> Iterator[Finding]:
    has_code = [1 if line.strip() else 0 for line in _without_prose(tree).split(b"\n")]
    lines_up_to = list(itertools.accumulate(has_code, initial=0))
    for function in functions(tree):
        last_line = tree.line_at(function.node.end - 1)
        length = lines_up_to[last_line] - lines_up_to[function.line - 1]
        if function.body and length > limit:
            message = f"{function.label} has {length} lines, over the limit of {limit}"
            yield Finding(message, function.line)


def _without_prose(tree: Tree) -> bytearray:
    """Return the source with spaces in place of its comments and docstrings."""
    prose = list(tree.comments)
    for definition in tree.find(*tree.queries.functions, *tree.queries.classes):
        if definition.docstring:
            prose.append(definition.docstring)
    code = bytearray(tree.source)
    for node in prose:
        code[node.start : node.end] = re.sub(rb".", b" ", code[node.start : node.end])
    return code


@tree_rule(
    "max-parameters",
    "Give no function, constructor or lambda more than {limit} parameters, not counting a "
    "method's `self` or `this`.",
    parameters={"limit": 4},
    reads=lambda queries: [queries.functions, queries.parameter_roles],
)
def max_parameters(tree: Tree, limit: int) -> Iterator[Finding]:
    for function in functions(tree):
        count = len(function.parameters)
        if count > limit:
            message = f"{function.label} has {count} parameters, over the limit of {limit}"
            yield Finding(message, function.line)
