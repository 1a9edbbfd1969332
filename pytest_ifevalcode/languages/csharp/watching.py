"""Rewrites a C# answer and its check for a second run."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from ..second_run import inserted, shadowed
from ..syntax import field, parse, text, walk

if TYPE_CHECKING:
    from tree_sitter import Node

    from ..base import Attempt

# Classes that a check calls on without a full name, and so could be given the answer's instead.
_LIBRARY = {
    name: f"global::{space}.{name}"
    for space, names in {
        "System": "Array Console Convert Double Environment Math MathF Object String Tuple",
        "System.Collections": "StructuralComparisons",
        "System.Linq": "Enumerable",
    }.items()
    for name in names.split()
}
_LINQ = (
    "All|Any|Contains|Count|Distinct|Except|First|Last|Max|Min|Order|OrderBy|Select|Sum|"
    "ToArray|ToList|Where|Zip"
)
_DECLARED = re.compile(r"\b(?:class|struct|record|interface|enum|using)(?:\s|/\*.*?\*/)+@?(\w+)")
_EXTENSION = re.compile(rf"\b({_LINQ}|SequenceEqual)\s*(?:<[^(]*>)?\s*\(\s*this\b")
_IN_SYSTEM = re.compile(r"\bnamespace\s+System\b")
_WITNESS = "global::IfEvalCode.Witness"
_AGREEMENT = {
    "Equals": "{}.Equals({})",
    "SequenceEqual": "{}.SequenceEqual({})",
    "SetEquals": "{}.SetEquals({})",
    "CompareTo": "{}.CompareTo({}) == 0",
    "==": "{} == {}",
    "!=": "!({} != {})",
    "-": _WITNESS + ".IsZero({} - {})",
}


def with_real_library(attempt: Attempt) -> tuple[list[str], Attempt]:
    """The library's names that the answer has taken, and a task whose check gets the real ones."""
    classes = list(shadowed(attempt, _LIBRARY.keys() & _DECLARED.findall(attempt.code)))
    methods = sorted(
        name
        for name in set(_EXTENSION.findall(attempt.code)) - set(attempt.entry_names)
        if re.search(rf"\.\s*{name}\b", attempt.check)
    )
    code, check = _IN_SYSTEM.sub("namespace OwnSystem", attempt.code), attempt.check
    for name in classes:
        check = re.sub(rf"(?<![\w.])(?:System\.(?:\w+\.)?)?{name}(?=\s*\.)", _LIBRARY[name], check)
    for name in methods:
        # Its declarations and plain calls. Calls with a dot, its own too, now find the library's.
        code = re.sub(rf"(?<![\w.]){name}(?=\s*(?:<[^(]*>)?\s*\()", f"Own{name}", code)
    return classes + methods, replace(attempt, code=code, check=check)


def watched(code: str) -> str:
    """With each member that compares showing its arguments to the witness first."""
    calls = []
    for node in walk(parse("csharp", code)):
        if (call := _call(node)) and (body := field(node, "body")):
            if body.type == "block":
                calls.append((body.start_byte + 1, f"{call};"))
            else:
                calls.append((body.start_byte + len("=>"), f" {call} ? throw null :"))
    return inserted(code, calls)


def _call(node: Node) -> str | None:
    if node.type not in ("method_declaration", "operator_declaration"):
        return None
    name, listed = text(field(node, "name", "operator")), field(node, "parameters")
    if name not in _AGREEMENT or not listed:
        return None
    values = [text(field(each, "name")) for each in listed.named_children]
    if node.type == "method_declaration":
        if "static" in map(text, node.children):
            return None
        through = [text(n)[:-1] for n in node.children if n.type == "explicit_interface_specifier"]
        values.insert(0, f"({through[0]})this" if through else "this")
    # A difference is a comparison only in a test of closeness.
    if len(values) != 2 or (name == "-" and not re.search("double|float|decimal", text(listed))):
        return None
    agree = _AGREEMENT[name].format("left_", "right_")
    return f"{_WITNESS}.Saw({', '.join(values)}, (left_, right_) => {agree})"
