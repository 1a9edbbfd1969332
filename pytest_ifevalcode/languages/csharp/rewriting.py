"""Rewrites C# code: to show the values in a failure, and to be watched in a second run."""

import re
from dataclasses import replace

from ..base import Attempt
from ..comparisons import (
    TextEdit,
    apply_edits,
    hoist_operands,
    insertion,
    on_one_line,
    replacement,
    sides,
)
from ..second_run import full_names, shadowed_classes
from ..syntax import Node, children_of, field, line_of, parse, text, walk

# Classes that a check calls on without a full name, and so could be given the answer's instead.
_LIBRARY = full_names(
    {
        "global::System": "Array Console Convert Double Environment Math MathF Object String Tuple",
        "global::System.Collections": "StructuralComparisons",
        "global::System.Linq": "Enumerable",
    }
)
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

_DRIVER = "ifevalcode::IfEvalCode.Driver"
_FUNCTIONS = ("_declaration", "lambda_expression", "method_expression", "function_statement")
_ASSERT = re.compile(r"(?:System\.Diagnostics\.)?(?:Debug|Trace)\.Assert")


def show_compared_values(check: str) -> str:
    """Rewrite the check so that a failure shows what it compared, or where it returned false."""
    edits: list[TextEdit] = []
    for node in walk(parse("csharp", check)):
        if node.has_error or not node.named_children:
            continue
        inner = node.named_children[0]
        if node.type == "expression_statement" and on_one_line(node):
            if _ASSERT.fullmatch(text(field(inner, "function"))):
                edits += hoist_operands(node, _operands(inner), f"{_DRIVER}.Comparing")
        elif node.type == "return_statement" and text(inner) == "false":
            line = _deciding_line(node)
            if line:
                edits.append(replacement(inner, f"{_DRIVER}.No({line})"))
    return apply_edits(check, edits)


def _arguments(call: Node) -> list[Node]:
    arguments = children_of(call, "arguments")
    return [argument.named_children[-1] for argument in arguments if argument.type == "argument"]


def _operands(assertion: Node) -> list[Node]:
    """Return the values that an assertion compares, by an operator or by a method."""
    arguments = _arguments(assertion)
    if not arguments:
        return []
    condition = arguments[0]
    function = field(condition, "function")
    if not function or text(field(function, "name")) not in ("Equals", "SequenceEqual"):
        return sides(condition)
    receiver = field(function, "expression")
    compared = _arguments(condition)
    if receiver and len(compared) == 1:
        return [receiver, compared[0]]
    return []


def _deciding_line(statement: Node) -> int | None:
    """Return the line of the nearest `if` around a statement, or else the statement's own.

    A statement outside the check's own method decides nothing, and gives None.
    """
    nearest_if = None
    node = statement.parent
    while node and not node.type.endswith(_FUNCTIONS):
        if node.type == "if_statement" and nearest_if is None:
            nearest_if = node
        node = node.parent
    if not node or text(field(node, "name")) != "check_correctness":
        return None
    return line_of(nearest_if or statement)


def with_real_library(attempt: Attempt) -> tuple[list[str], Attempt]:
    """Return the library's names that the answer took, and an attempt that uses the real ones."""
    check = attempt.check
    classes = list(shadowed_classes(attempt, _LIBRARY.keys() & _DECLARED.findall(attempt.code)))
    for name in classes:
        check = re.sub(rf"(?<![\w.])(?:System\.(?:\w+\.)?)?{name}(?=\s*\.)", _LIBRARY[name], check)

    code = _IN_SYSTEM.sub("namespace OwnSystem", attempt.code)
    extensions = set(_EXTENSION.findall(attempt.code)) - set(attempt.entry_names)
    methods = [name for name in sorted(extensions) if re.search(rf"\.\s*{name}\b", attempt.check)]
    for name in methods:
        # Rename its declarations and plain calls. Calls with a dot then find the library's.
        code = re.sub(rf"(?<![\w.]){name}(?=\s*(?:<[^(]*>)?\s*\()", f"Own{name}", code)
    return classes + methods, replace(attempt, code=code, check=check)


def watch_comparisons(code: str) -> str:
    """Rewrite the answer so that each member that compares first shows the witness its values."""
    edits = []
    for node in walk(parse("csharp", code)):
        call = _witness_call(node)
        body = field(node, "body")
        if not call or not body:
            continue
        if body.type == "block":
            edits.append(insertion(body.start_byte + 1, f"{call};"))
        else:  # the call returns false, so it fits into an expression as a condition
            edits.append(insertion(body.start_byte + len("=>"), f" {call} ? throw null :"))
    return apply_edits(code, edits)


def _witness_call(node: Node) -> str | None:
    """Write the call to the witness, if the node declares a member that compares two values."""
    if node.type not in ("method_declaration", "operator_declaration"):
        return None
    name = text(field(node, "name", "operator"))
    parameters = field(node, "parameters")
    if name not in _AGREEMENT or not parameters:
        return None
    # A difference is a comparison only in a test of closeness.
    if name == "-" and not re.search("double|float|decimal", text(parameters)):
        return None
    values = [text(field(parameter, "name")) for parameter in parameters.named_children]
    if node.type == "method_declaration":
        if any(text(child) == "static" for child in node.children):
            return None
        values.insert(0, _receiver(node))
    if len(values) != 2:
        return None
    agree = _AGREEMENT[name].format("left_", "right_")
    return f"{_WITNESS}.Saw({', '.join(values)}, (left_, right_) => {agree})"


def _receiver(method: Node) -> str:
    """Write `this`, with a cast if the method can be called only through an interface."""
    for child in method.children:
        if child.type == "explicit_interface_specifier":
            return f"({text(child)[:-1]})this"
    return "this"
