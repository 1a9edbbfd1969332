"""PHP: the answer is a file of its own, and the check's assert and exit are the driver's."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from ...core.checks import Verdict
from ...core.jobs import Job, Sandbox, Toolchain
from ...core.places import Place
from ..base import Attempt, Grammar, Language
from ..comparisons import Edit, edited, result_in, wrapped
from ..locating import moved
from ..proof import driver, prove
from ..syntax import field, parse, text, walk
from .queries import QUERIES

if TYPE_CHECKING:
    from tree_sitter import Node

PHP = Toolchain(
    "php",
    conda=("php ==8.5.9", "libcurl"),
    setup="rm -rf bin/{phpdbg,php-cgi} include share/{doc,man}",
)
_SETTINGS = ("zend.assertions=1", "memory_limit=-1", "display_errors=stderr", "log_errors=0")
# Built in only since PHP 8.1, so an answer may well define them itself.
_NEW_FUNCTION = re.compile(
    r"\bfunction (array_(?:all|any|find|find_key|first|last|is_list)|json_validate|fpow"
    r"|mb_(?:[lr]?trim|[lu]cfirst|str_pad)|str_(?:in|de)crement|bc(?:ceil|floor|round|divmod))\b"
)
_LITERALS = {"integer", "float", "string", "encapsed_string", "array_creation_expression"}
_BOOLEAN_OPERATORS = {"<", ">", "<=", ">=", "==", "===", "!=", "!==", "!", "&&", "||"}
_COMMENTS_THEN_TAG = re.compile(r"\A((?:\s*+(?:(?://|#).*\n|/\*(?s:.*?)\*/))++\s*+)<\?php")


def _with_tag(source: str) -> str:
    if re.match(r"(?:#!.*\n)?\s*<\?", source):
        # Even a blank line before the tag would be output, after which `namespace` is an error.
        return re.sub(r"\A(?:#!.*\n)?\s*", "", source)
    if source.lstrip().startswith("<") and "<?php" in source:  # a page with PHP in it
        return source
    return "<?php " + _COMMENTS_THEN_TAG.sub(r"\1", source)


def _with_careful_equality(check: str) -> str:
    """Hands the driver each `==` and `!=` in which a `true` cannot be what the check expects."""
    if not re.search(r"(?<![=!])[=!]=(?!=)", check) or (tree := parse("php", check)).has_error:
        return check
    nodes = list(walk(tree))
    expects_true = any(text(node).lower() == "true" for node in nodes if node.type == "boolean")
    edits = []
    for node in nodes:
        operator = field(node, "operator") if node.type == "binary_expression" else None
        if not operator or operator.type not in ("==", "!="):
            continue
        sides = [side for name in ("left", "right") if (side := field(node, name))]
        if any(map(_is_plain_literal, sides)) or not (expects_true or _has_boolean(sides)):
            call = "!" * (operator.type == "!=") + "\\IfEvalCodeDriver::equal("
            edits += [(node.start_byte, -node.end_byte, 0, f"({call}"), (node.end_byte, 0, 0, "))")]
            edits.append((operator.start_byte, 1, 2, ","))
    source = bytearray(check.encode(errors="replace"))
    for start, _, length, new in sorted(edits, reverse=True):
        source[start : start + length] = new.encode()
    return source.decode()


def _showing(check: str, attempt: Attempt) -> str:
    """Hands the driver the result that each assertion compares, for a failure to show."""
    edits: list[Edit] = []
    for node in walk(parse("php", check)):
        if node.type != "function_call_expression" or text(field(node, "function")) != "assert":
            continue
        given = field(node, "arguments")
        first = given.named_children[0].named_children if given and given.named_children else []
        if first and (result := result_in(first[-1], attempt.entry_names, "variable_name")):
            edits += wrapped(result, "\\IfEvalCodeDriver::seen")
    return edited(check, edits)


def _is_plain_literal(node: Node) -> bool:
    written = node.type in _LITERALS
    return written and not any(each.type in ("boolean", "variable_name") for each in walk(node))


def _has_boolean(sides: list[Node]) -> bool:
    """As in `$found == ($n > 0)`, which expects true without the word."""
    operators = (field(each, "operator") for side in sides for each in walk(side))
    return any(text(each) in _BOOLEAN_OPERATORS for each in operators)


def _judge(sandbox: Sandbox, attempt: Attempt) -> Verdict:
    code, check = _with_tag(attempt.code), _with_tag(attempt.check)
    redefined = set(_NEW_FUNCTION.findall(code))
    for name in redefined - set(attempt.entry_names):
        if re.search(rf"(?<![>:$])\b{name}\(", check):  # the check keeps PHP's own
            code = re.sub(rf"\b{name}\b", f"{name}_of_the_answer", code)
            redefined.remove(name)
    files = {
        "answer.php": code,
        "check.php": _with_careful_equality(_showing(check, attempt)),
        "driver.php": driver(__package__, "driver.php"),
    }
    settings = (*_SETTINGS, f"disable_functions={','.join(sorted(redefined))}")
    command = ["php", "-n", *(f"-d{each}" for each in settings), "driver.php", *attempt.entry_names]
    verdict = prove(sandbox, Job(command, attempt.toolchains, files))
    lost = {  # the lines that stood before the tag
        name: given.count("\n") - files[name].count("\n")
        for name, given in (("answer.php", attempt.code), ("check.php", attempt.check))
    }
    return moved(verdict, lambda place: Place(place.file, place.line + lost.get(place.file, 0)))


LANGUAGE = Language(
    "php",
    "PHP",
    [PHP],
    _judge,
    # No one grammar reads PHP both with tags and without.
    Grammar("tree_sitter_php", "language_php_only", ("language_php", r"(?s)\A\s*<\?php.*\?>")),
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
