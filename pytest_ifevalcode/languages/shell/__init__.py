"""Shell: the answer is sourced, what it changed in the shell is undone, and the check follows."""

import dataclasses
import re
from collections.abc import Iterator, Mapping, Sequence

from ...core.checks import Verdict
from ...core.jobs import Job, Sandbox
from ...core.locations import Location
from ..base import Attempt, Language
from ..comparisons import TextEdit, apply_edits, insertion, replacement
from ..proof import driver, last_lines, prove
from ..syntax import Node, children_of, field, line_of, parse, text, walk
from .queries import QUERIES

_DEFINITION = re.compile(r"\bfunction +([\w-]+)|(?<![\w-])([\w-]+) *\(\)")
_LEAVE = "__leave __KEY__"
_EXPECTATION = re.compile(r"\b(?:expect|want)[a-z0-9_]*\b")


def _guard_check(check: str) -> str:
    """Put the driver's key on the check's exits, and leave less for `declare -f` to show."""
    root = parse("shell", check)
    if root.has_error:
        exit_command = r"(?m)(?P<before>(?:^|[;&|{]|\bthen|\belse)[ \t]*)exit(?= +[0$\"])"
        return re.sub(exit_command, rf"\g<before>{_LEAVE}", check)
    # A function that is called once is named twice. The driver makes this one's call.
    mentions_if_called_once = {"check_correctness": 1}
    edits = []
    for node in walk(root):
        name = field(node, "name")
        if node.type != "command" or not name:
            continue
        if text(name) == "exit":
            status = field(node, "argument")
            if status and not re.fullmatch(r"[1-9]\d*", text(status)):
                edits.append(replacement(name, _LEAVE))
        elif _fails_the_check(node):
            edits.append(replacement(node, f"{{ __returned={line_of(node)}; {text(node)}; }}"))
        elif _runs_once(node):
            mentions_if_called_once.setdefault(text(name), 2)
    edits += _self_removals(check, mentions_if_called_once)
    return apply_edits(check, sorted(edits))


def _self_removals(check: str, mentions_if_called_once: Mapping[str, int]) -> Iterator[TextEdit]:
    """Have a function that is called just once remove itself. It still runs to its end."""
    for node in walk(parse("shell", check)):
        body = field(node, "body")
        if node.type != "function_definition" or not body or body.type != "compound_statement":
            continue
        function = text(field(node, "name"))
        mentions = re.findall(rf"(?<![\w-]){re.escape(function)}(?![\w-])", check)
        if mentions_if_called_once.get(function) == len(mentions):
            yield insertion(body.start_byte + 1, f" unset -f {function};")


def _is_the_check(node: Node | None) -> bool:
    return node is not None and text(field(node, "name")) == "check_correctness"


def _fails_the_check(command: Node) -> bool:
    """Tell whether a command is a `return 1` or the like, in check_correctness itself."""
    if not re.fullmatch(r"return +[1-9]\d?", text(command)):
        return False
    node = command.parent
    while node and node.type != "function_definition":
        node = node.parent
    return _is_the_check(node)


def _deciding_lines(check: str, locations: Sequence[Location]) -> list[int]:
    """Find the test that led to each `return` or `exit`, or with none the check's last command."""
    nodes = list(walk(parse("shell", check)))
    if not locations:
        commands = []
        for node in nodes:
            if _is_the_check(node):
                commands += [child for child in children_of(node, "body") if not child.is_extra]
        return [line_of(commands[-1])] if commands else []
    tests = [node for node in nodes if node.type in ("if_statement", "list")]
    lines = []
    for location in locations:
        row = location.line - 1
        around = [test for test in tests if test.start_point.row <= row <= test.end_point.row]
        lines.append(line_of(around[-1]) if around else location.line)
    return lines


def _runs_once(command: Node) -> bool:
    """Tell whether a command stands in check_correctness itself, outside any loop or branch."""
    node = command.parent
    while node and node.type in ("list", "compound_statement"):
        node = node.parent
    return _is_the_check(node)


def _peeked_expectations(attempt: Attempt) -> list[str]:
    """List the check's expectations that the answer reads and never sets, as a Bash callee can."""
    peeked = []
    for name in sorted(set(_EXPECTATION.findall(attempt.check))):
        is_read = re.search(rf"\$\{{?{name}\b", attempt.code)
        if is_read and _sets(attempt.check, name) and not _sets(attempt.code, name):
            peeked.append(name)
    return peeked


def _sets(code: str, name: str) -> bool:
    setters = "read|for|local|declare|mapfile|readarray|printf -v"
    pattern = rf"\b{name}(?:\[.{{,99}}\])?\+?=|\b(?:{setters})\b.{{,99}} {name}\b"
    return bool(re.search(pattern, code))


def _judge(sandbox: Sandbox, attempt: Attempt) -> Verdict:
    # The files are hidden, as many tasks are about the files in the current folder.
    files = {
        ".answer.sh": attempt.code,
        ".check.sh": _guard_check(attempt.check),
        ".driver.sh": driver(__package__, "driver.sh"),
        ".run.sh": driver(__package__, "run.sh"),
    }
    defined = {"".join(groups) for groups in _DEFINITION.findall(attempt.check)}
    helpers = sorted(defined - set(attempt.entry_names))
    command = ["bash", ".driver.sh", " ".join(_peeked_expectations(attempt)), " ".join(helpers)]
    command += attempt.entry_names
    verdict = prove(sandbox, Job(command, (), files))
    if verdict.reason != "wrong result":
        return verdict
    # A shell check says what is wrong by printing it.
    detail = f"{verdict.detail}\n{last_lines(verdict.output)}".strip()
    locations = [
        Location("check.sh", line) for line in _deciding_lines(attempt.check, verdict.locations)
    ]
    return dataclasses.replace(verdict, detail=detail, locations=locations)


LANGUAGE = Language(
    "shell",
    "Bash",
    [],
    _judge,
    code_line=r"^[ \t]*(?:#!/|function [\w-]+ ?[({]|[\w-]+ ?\(\)|\w+=\S|(?:echo|printf) [\"'$-])"
    r"|^[a-z]+ .*(?:<<-?['\"]?\w|\$[({\w]| \| )|; (?:do|then)$",
    file_names=("answer.sh", "check.sh"),
    blank="unused=0",
    probe=("answer() { echo 42; }", 'check_correctness() { [ "$(answer)" = 42 ]; }'),
    queries=QUERIES,
    comment_marks=("#",),
    open_text_mark="<<",
)
