"""PHP: the answer is a file of its own, and the check's assert and exit are the driver's."""

import re

from ...core.checks import Verdict
from ...core.jobs import Job, Sandbox, Toolchain
from ...core.locations import Location
from ..base import Attempt, Language
from ..comparisons import (
    TextEdit,
    apply_edits,
    insertion,
    operands_of,
    replacement,
    result_in,
    wrap_in_call,
)
from ..proof import driver, move_locations, prove
from ..syntax import Node, children_of, field, parse, text, walk
from .queries import QUERIES

PHP = Toolchain(
    "php",
    conda=("php ==8.5.9", "libcurl"),
    setup="rm -rf bin/{phpdbg,php-cgi} include share/{doc,man}",
)
_SETTINGS = (
    "-dzend.assertions=1",
    "-dmemory_limit=-1",
    "-ddisplay_errors=stderr",
    "-dlog_errors=0",
)
# Built in only since PHP 8.1, so an answer may well define them itself.
_NEW_FUNCTION = re.compile(
    r"\bfunction (array_(?:all|any|find|find_key|first|last|is_list)|json_validate|fpow"
    r"|mb_(?:[lr]?trim|[lu]cfirst|str_pad)|str_(?:in|de)crement|bc(?:ceil|floor|round|divmod))\b"
)
_LITERALS = {"integer", "float", "string", "encapsed_string", "array_creation_expression"}
_BOOLEAN_OPERATORS = {"<", ">", "<=", ">=", "==", "===", "!=", "!==", "!", "&&", "||"}
_COMMENTS_THEN_TAG = re.compile(r"\A((?:\s*+(?:(?://|#).*\n|/\*(?s:.*?)\*/))++\s*+)<\?php")


def _with_tag(source: str) -> str:
    """Make the source start with PHP's opening tag, which replies and checks often leave out."""
    if re.match(r"(?:#!.*\n)?\s*<\?", source):
        # Even a blank line before the tag would be output, after which `namespace` is an error.
        return re.sub(r"\A(?:#!.*\n)?\s*", "", source)
    if source.lstrip().startswith("<") and "<?php" in source:  # a page with PHP in it
        return source
    return "<?php " + _COMMENTS_THEN_TAG.sub(r"\1", source)


def _with_careful_equality(check: str) -> str:
    """Hand the driver each `==` and `!=` in which a `true` cannot be what the check expects."""
    if not re.search(r"(?<![=!])[=!]=(?!=)", check):
        return check
    root = parse("php", check)
    if root.has_error:
        return check
    nodes = list(walk(root))
    expects_true = any(text(node).lower() == "true" for node in nodes if node.type == "boolean")
    brackets = []
    commas = []
    for node in nodes:
        operator = field(node, "operator") if node.type == "binary_expression" else None
        if not operator or operator.type not in ("==", "!="):
            continue
        sides = operands_of(node)
        has_literal = any(_is_plain_literal(side) for side in sides)
        if not has_literal and (expects_true or _has_boolean(sides)):
            continue
        negation = "!" if operator.type == "!=" else ""
        brackets.append(insertion(node.start_byte, f"({negation}\\IfEvalCodeDriver::equal("))
        brackets.append(insertion(node.end_byte, "))"))
        commas.append(replacement(operator, ","))
    # In `a==b==c`, the inner call must close before the outer one's comma.
    return apply_edits(check, brackets + commas)


def _show_compared_values(check: str, attempt: Attempt) -> str:
    """Hand the driver the result that each assertion compares, for a failure to show."""
    edits: list[TextEdit] = []
    for node in walk(parse("php", check)):
        if node.type != "function_call_expression" or text(field(node, "function")) != "assert":
            continue
        arguments = children_of(node, "arguments")
        if not arguments or not arguments[0].named_children:
            continue
        condition = arguments[0].named_children[-1]
        result = result_in(condition, attempt.entry_names, "variable_name")
        if result:
            edits += wrap_in_call(result, "\\IfEvalCodeDriver::seen")
    return apply_edits(check, edits)


def _is_plain_literal(node: Node) -> bool:
    if node.type not in _LITERALS:
        return False
    return not any(part.type in ("boolean", "variable_name") for part in walk(node))


def _has_boolean(sides: list[Node]) -> bool:
    """Look for a test such as that in `$found == ($n > 0)`, which expects true without the word."""
    for side in sides:
        for node in walk(side):
            if text(field(node, "operator")) in _BOOLEAN_OPERATORS:
                return True
    return False


def _judge(sandbox: Sandbox, attempt: Attempt) -> Verdict:
    code = _with_tag(attempt.code)
    check = _with_tag(attempt.check)
    redefined = set(_NEW_FUNCTION.findall(code))
    for name in redefined - set(attempt.entry_names):
        if re.search(rf"(?<![>:$])\b{name}\(", check):  # the check keeps PHP's own
            code = re.sub(rf"\b{name}\b", f"{name}_of_the_answer", code)
            redefined.remove(name)
    files = {
        "answer.php": code,
        "check.php": _with_careful_equality(_show_compared_values(check, attempt)),
        "driver.php": driver(__package__, "driver.php"),
    }
    disabled = "-ddisable_functions=" + ",".join(sorted(redefined))
    command = ["php", "-n", *_SETTINGS, disabled, "driver.php", *attempt.entry_names]
    verdict = prove(sandbox, Job(command, attempt.toolchains, files))
    lines_before_tag = {
        "answer.php": attempt.code.count("\n") - code.count("\n"),
        "check.php": attempt.check.count("\n") - files["check.php"].count("\n"),
    }

    def as_written(location: Location) -> Location:
        return Location(location.file, location.line + lines_before_tag.get(location.file, 0))

    return move_locations(verdict, as_written)


LANGUAGE = Language(
    "php",
    "PHP",
    [PHP],
    _judge,
    code_line=r"^[ \t]*(?:<\?php|function \w+ ?\(|\$\w+ ?=)|[;{}]$",
    file_names=("answer.php", "check.php"),
    blank="$unused = 0;",
    probe=(
        "function answer() { return 42; }",
        "function check_correctness() { assert(answer() === 42); }",
    ),
    queries=QUERIES,
    comment_marks=("//", "#"),
)
