"""Rewrites a check so that a failed `assert` can show the result that it compared."""

from __future__ import annotations

from ..base import Attempt
from ..comparisons import Edit, edited, result_in, wrapped
from ..syntax import field, parse, text, walk


def showing(attempt: Attempt) -> str:
    edits: list[Edit] = []
    for node in walk(parse("cpp", attempt.check)):
        if node.type != "call_expression" or text(field(node, "function")) != "assert":
            continue
        given = field(node, "arguments")
        if not given or given.named_child_count != 1:
            continue
        if result := result_in(given.named_children[0], attempt.entry_names, "identifier"):
            edits += wrapped(result, f" ::ifevalcode::seen({node.start_point.row + 1}).of")
    return edited(attempt.check, edits)
