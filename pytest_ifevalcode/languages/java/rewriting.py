"""Rewrites Java code: to show the values in a failure, and to be watched in a second run."""

from ..base import as_compiled
from ..comparisons import TextEdit, apply_edits, hoist_operands, insertion, on_one_line, sides
from ..syntax import Node, children_of, field, parse, text, walk

_AGREEMENT = {"equals": "", "equalsIgnoreCase": "", "contentEquals": "", "compareTo": " == 0"}


def show_compared_values(check: str, code: str) -> str:
    """Rewrite the check so that a failed `assert` can show what it compared."""
    if "ifevalcode" in as_compiled(code):  # the answer could then stand in for the witness
        return check
    edits: list[TextEdit] = []
    for node in walk(parse("java", check)):
        if node.type == "assert_statement" and not node.has_error and on_one_line(node):
            operands = _operands(node.named_children[0])
            edits += hoist_operands(node, operands, "ifevalcode.Witness.comparing")
    return apply_edits(check, edits)


def _operands(condition: Node) -> list[Node]:
    """Return the values that a condition compares, by an operator or by a method."""
    name = text(field(condition, "name"))
    if condition.type != "method_invocation" or name not in ("equals", "deepEquals"):
        return sides(condition)
    receiver = field(condition, "object")
    arguments = children_of(condition, "arguments")
    if receiver and len(arguments) == 1:
        return [receiver, arguments[0]]
    return arguments  # the receiver is then a class, such as Arrays


def watch_comparisons(code: str) -> str:
    """Rewrite the answer so that each method that compares first shows the witness its values."""
    edits = []
    for node in walk(parse("java", code)):
        name = text(field(node, "name"))
        body = field(node, "body")
        if node.type != "method_declaration" or name not in _AGREEMENT or not body:
            continue
        header = field(node, "parameters") or body
        parameters = [part for part in walk(header) if part.type == "formal_parameter"]
        if len(parameters) != 1 or "static" in text(node.children[0]).split():
            continue
        parameter_name = text(field(parameters[0], "name"))
        other_type = text(field(parameters[0], "type"))
        agrees = f"$wrong -> this.{name}(({other_type}) $wrong){_AGREEMENT[name]}"
        call = f"ifevalcode.Witness.saw(this, {parameter_name}, {agrees});"
        edits.append(insertion(body.start_byte + 1, call))
    return apply_edits(code, edits)
