"""Rewrites a C++ check: to show the values in a failure, and to be watched in a second run."""

import re
from collections.abc import Iterable
from dataclasses import replace

from ..base import Attempt
from ..comparisons import TextEdit, apply_edits, result_in, wrap_in_call
from ..syntax import Node, children_of, defined_names, field, line_of, parse, text, walk

# An operator that compares or converts, token pasting, or a definition inside the library.
_MEANS = re.compile(
    r"\boperator\b(?!\s*(?:[<>]{1,2}=?\s*\(|=\s*\(|[(\[+*%]|/[=\s]*\(|->))"
    r"|##|%:%:|\bnamespace\s+(?:std|__gnu_cxx)\s*\{|\btemplate\s*<\s*>"
)
_RELIED_ON = re.compile(r"(?:mem|strn?|b)cmp|f?abs[fl]?|equal|is_permutation|__\w+")
# What each operator gives for two values that agree.
_AGREEMENT = {"==": True, "<": True, "<=": True, "!=": False, ">": False, ">=": False}
_RANGES = re.compile(
    r"(?:std::)?(?:equal|is_permutation)\(\s*(?P<left>\w+)\.begin\(\),\s*(?P=left)\.end\(\),"
    r"\s*(?P<right>\w+)\.begin\(\).*"
)
_UNEVALUATED = re.compile("static_assert|decltype|sizeof|template_argument|preproc_(?!if|else)")
_ALGORITHMS = re.compile(
    r"(?<![\w:.>])(accumulate|all_of|any_of|count|find|includes|is_sorted|none_of|sort|stable_sort)"
    r"(?=\s*\(\s*\w+\.c?begin\(\))"
)
_DEEPEST = 100


def show_compared_values(attempt: Attempt) -> str:
    """Rewrite the check so that a failed `assert` can show the result that it compared."""
    edits: list[TextEdit] = []
    for node in walk(parse("cpp", attempt.check)):
        if node.type != "call_expression" or text(field(node, "function")) != "assert":
            continue
        arguments = children_of(node, "arguments")
        if len(arguments) != 1:
            continue
        result = result_in(arguments[0], attempt.entry_names, "identifier")
        if result:
            edits += wrap_in_call(result, f" ::ifevalcode::seen({line_of(node)}).of")
    return apply_edits(attempt.check, edits)


def can_alter_comparisons(code: str, macros: Iterable[str]) -> bool:
    """Tell whether the answer has the means to change what the check's comparisons give."""
    names = [*macros, *defined_names("cpp", code)]
    return bool(_MEANS.search(code)) or any(_RELIED_ON.fullmatch(name) for name in names)


def with_real_algorithms(attempt: Attempt) -> tuple[list[str], Attempt]:
    """Return the algorithms that the answer overloads, and an attempt that uses the library's."""
    shadowed_names = set(_ALGORITHMS.findall(attempt.check)) - set(attempt.entry_names)
    if shadowed_names:
        shadowed_names &= defined_names("cpp", attempt.code) - defined_names("cpp", attempt.check)

    def qualify(call: re.Match[str]) -> str:
        return f"std::{call[0]}" if call[0] in shadowed_names else call[0]

    check = _ALGORITHMS.sub(qualify, attempt.check)
    check += "\n#include <algorithm>\n#include <numeric>"
    return sorted(shadowed_names), replace(attempt, check=check)


def watch_comparisons(check: str) -> str:
    """Rewrite the check so that its comparisons go through the witness."""
    root = parse("cpp", check)
    leading_lines = "\n" * root.start_point.row
    return leading_lines + _rewritten_text(root, 0)


def _rewritten_text(node: Node, depth: int) -> str:
    if depth > _DEEPEST or _UNEVALUATED.match(node.type):
        return text(node)
    operator = text(field(node, "operator"))
    argument = field(node, "argument")
    if operator == "!" and argument:
        return f"ifevalcode_witness::negated(__LINE__, ({_rewritten_text(argument, depth + 1)}))"
    if node.type == "call_expression":
        ranges = _RANGES.fullmatch(text(node))
        if ranges:
            containers = [ranges["left"], ranges["right"]]
            return _witness_call(containers, ranges[0], containers, agreement=True)
    if node.type == "binary_expression":
        operands = _compared_values(node, operator)
        if operands:
            names = ["ifevalcode_left", "ifevalcode_right"]
            comparison = _with_parts_replaced(node, operands, names)
            values = [_rewritten_text(operand, depth + 1) for operand in operands]
            return _witness_call(names, comparison, values, agreement=_AGREEMENT[operator])
    children = node.named_children
    rewritten = [_rewritten_text(child, depth + 1) for child in children]
    return _with_parts_replaced(node, children, rewritten)


def _witness_call(names: list[str], comparison: str, values: list[str], *, agreement: bool) -> str:
    """Write a call that hands the witness two values, and their comparison as a lambda."""
    parameters = ", ".join(f"auto& {name}" for name in names)
    compare = f"[&]({parameters}) {{ return {comparison}; }}"
    operands = ", ".join(f"({value})" for value in values)
    arguments = f"__LINE__, {int(agreement)}, {compare}, {operands}"
    return f"ifevalcode_witness::compared({arguments})"


def _compared_values(node: Node, operator: str) -> list[Node]:
    """Return the two values in `a == b`, `strcmp(a, b) == 0` or `abs(a - b) < 1e-9`."""
    left = node.named_children[0]
    right = node.named_children[-1]
    function = text(field(left, "function")).removeprefix("std::")
    arguments = children_of(left, "arguments")
    if operator in ("==", "!="):
        if function == "strcmp" and len(arguments) == 2 and text(right) == "0":
            return arguments
        return [] if "null" in (left.type, right.type) else [left, right]
    if operator in _AGREEMENT and re.fullmatch("f?abs[fl]?", function) and len(arguments) == 1:
        difference = arguments[0]
        if text(field(difference, "operator")) == "-":
            return [difference.named_children[0], difference.named_children[-1]]
    return []


def _with_parts_replaced(node: Node, parts: list[Node], new_texts: list[str]) -> str:
    edits = []
    for part, new in zip(parts, new_texts, strict=True):
        start = part.start_byte - node.start_byte
        end = part.end_byte - node.start_byte
        edits.append(TextEdit(start, end, new))
    return apply_edits(text(node), edits)
