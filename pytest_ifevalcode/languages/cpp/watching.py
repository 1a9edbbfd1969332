"""Rewrites a C++ check so that its comparisons go through the witness."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from ..syntax import defined_names, field, parse, text

if TYPE_CHECKING:
    from tree_sitter import Node

    from ..base import Attempt

_MEANS = re.compile(
    r"\boperator\b(?!\s*(?:[<>]{1,2}=?\s*\(|=\s*\(|[(\[+*%]|/[=\s]*\(|->))"
    r"|##|%:%:|\bnamespace\s+(?:std|__gnu_cxx)\s*\{|\btemplate\s*<\s*>"
)
_RELIED_ON = re.compile(r"(?:mem|strn?|b)cmp|f?abs[fl]?|equal|is_permutation|__\w+")
# What each operator gives for two values that agree.
_AGREEMENT = {"==": True, "<": True, "<=": True, "!=": False, ">": False, ">=": False}
_RANGES = re.compile(
    r"(?:std::)?(?:equal|is_permutation)\(\s*(\w+)\.begin\(\),\s*\1\.end\(\),\s*(\w+)\.begin\(\).*"
)
_UNEVALUATED = re.compile("static_assert|decltype|sizeof|template_argument|preproc_(?!if|else)")
_ALGORITHMS = re.compile(
    r"(?<![\w:.>])(accumulate|all_of|any_of|count|find|includes|is_sorted|none_of|sort|stable_sort)"
    r"(?=\s*\(\s*\w+\.c?begin\(\))"
)
_DEEPEST = 100


def can_alter_comparisons(code: str, macros: Iterable[str]) -> bool:
    names = [*macros, *defined_names("cpp", code)]
    return bool(_MEANS.search(code)) or any(map(_RELIED_ON.fullmatch, names))


def with_real_algorithms(attempt: Attempt) -> tuple[list[str], Attempt]:
    """Those that the answer overloads, and a task whose check calls the library's."""
    taken = set(_ALGORITHMS.findall(attempt.check)) - set(attempt.entry_names)
    if taken:
        taken &= defined_names("cpp", attempt.code) - defined_names("cpp", attempt.check)
    check = _ALGORITHMS.sub(lambda call: "std::" * (call[1] in taken) + call[1], attempt.check)
    return sorted(taken), replace(
        attempt, check=f"{check}\n#include <algorithm>\n#include <numeric>"
    )


def watched(check: str) -> str:
    root = parse("cpp", check)
    return "\n" * root.start_point.row + _rewritten(root, 0)


def _rewritten(node: Node, depth: int) -> str:
    if depth > _DEEPEST or _UNEVALUATED.match(node.type):
        return text(node)
    inside, operator = depth + 1, text(field(node, "operator"))
    if operator == "!" and (argument := field(node, "argument")):
        return f"ifevalcode_witness::negated(__LINE__, ({_rewritten(argument, inside)}))"
    if node.type == "call_expression" and (ranges := _RANGES.fullmatch(text(node))):
        return _call(True, ranges[1], ranges[2], ranges[0], ranges[1], ranges[2])
    if node.type == "binary_expression" and (pair := _compared(node, operator)):
        names = ("ifevalcode_left", "ifevalcode_right")
        comparison = _with(node, zip(pair, names, strict=True))
        values = (_rewritten(each, inside) for each in pair)
        return _call(_AGREEMENT[operator], *names, comparison, *values)
    return _with(node, ((each, _rewritten(each, inside)) for each in node.named_children))


def _call(agreement: bool, left: str, right: str, comparison: str, *values: str) -> str:
    compare = f"[&](auto& {left}, auto& {right}) {{ return {comparison}; }}"
    given = ", ".join(f"({each})" for each in values)
    return f"ifevalcode_witness::compared(__LINE__, {int(agreement)}, {compare}, {given})"


def _compared(node: Node, operator: str) -> list[Node]:
    """The two values in `a == b`, `strcmp(a, b) == 0` or `abs(a - b) < 1e-9`."""
    left, right = node.named_children[0], node.named_children[-1]
    function = text(field(left, "function")).removeprefix("std::")
    listed = field(left, "arguments")
    arguments = listed.named_children if listed else []
    if operator in ("==", "!="):
        if function == "strcmp" and len(arguments) == 2 and text(right) == "0":
            return arguments
        return [] if "null" in (left.type, right.type) else [left, right]
    if operator in _AGREEMENT and re.fullmatch("f?abs[fl]?", function) and len(arguments) == 1:
        terms = arguments[0].named_children
        return [terms[0], terms[-1]] if text(field(arguments[0], "operator")) == "-" else []
    return []


def _with(node: Node, replacements: Iterable[tuple[Node, str]]) -> str:
    data, pieces, done = node.text or b"", [], 0
    for part, new in replacements:
        pieces += [data[done : part.start_byte - node.start_byte].decode(), new]
        done = part.end_byte - node.start_byte
    return "".join(pieces) + data[done:].decode()
