"""Shell: the answer is sourced, what it changed in the shell is undone, and the check follows."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...core.checks import Verdict
from ...core.jobs import Job, Sandbox
from ...core.places import Place
from ..base import Attempt, Grammar, Language
from ..proof import driver, prove
from ..syntax import field, parse, text, walk
from .queries import QUERIES

if TYPE_CHECKING:
    from tree_sitter import Node

_DEFINITION = re.compile(r"\bfunction +([\w-]+)|(?<![\w-])([\w-]+) *\(\)")
_LEAVE = "__leave __KEY__"
_EXPECTATION = re.compile(r"\b(?:expect|want)[a-z0-9_]*\b")


def _guarded(check: str) -> str:
    """The check, with the driver's key on its exits, and with less for `declare -f` to show.

    A function that is called just once removes itself as it starts, and still runs to its end.
    """
    tree = parse("shell", check)
    if tree.has_error:
        return re.sub(
            r"(?m)(^|[;&|{]|\bthen|\belse)([ \t]*)exit(?= +[0$\"])", rf"\1\2{_LEAVE}", check
        )
    nodes = list(walk(tree))
    once = {"check_correctness": 1}  # how often each is named, if it is called once
    edits = []
    for node in nodes:
        name = field(node, "name") if node.type == "command" else None
        if name and text(name) == "exit":
            if (status := field(node, "argument")) and not re.fullmatch(r"[1-9]\d*", text(status)):
                edits.append((name.start_byte, name.end_byte, _LEAVE))
        elif name and _fails_the_check(node):
            noted = f"{{ __returned={node.start_point.row + 1}; {text(node)}; }}"
            edits.append((node.start_byte, node.end_byte, noted))
        elif name and _runs_once(node):
            once.setdefault(text(name), 2)
    for node in nodes:
        if node.type == "function_definition" and (body := field(node, "body")):
            called = text(field(node, "name"))
            mentions = len(re.findall(rf"(?<![\w-]){re.escape(called)}(?![\w-])", check))
            if body.type == "compound_statement" and once.get(called) == mentions:
                edits.append((body.start_byte + 1, body.start_byte + 1, f" unset -f {called};"))
    source = bytearray(check.encode(errors="replace"))
    for start, end, new in sorted(edits, reverse=True):
        source[start:end] = new.encode()
    return source.decode()


def _fails_the_check(command: Node) -> bool:
    """Whether it is a `return 1` or the like, in check_correctness itself."""
    if not re.fullmatch(r"return +[1-9]\d?", text(command)):
        return False
    node = command.parent
    while node and node.type != "function_definition":
        node = node.parent
    return bool(node and text(field(node, "name")) == "check_correctness")


def _deciding_lines(check: str, places: Sequence[Place]) -> list[int]:
    """For each `return` or `exit`, the test that led to it. With none, the check's last command."""
    nodes = list(walk(parse("shell", check)))
    if not places:
        named = (each for each in nodes if text(field(each, "name")) == "check_correctness")
        bodies = [body for each in named if (body := field(each, "body"))]
        commands = [each for body in bodies for each in body.named_children if not each.is_extra]
        return [each.start_point.row + 1 for each in commands[-1:]]
    tests = [each for each in nodes if each.type in ("if_statement", "list")]
    spans = [range(each.start_point.row + 1, each.end_point.row + 2) for each in tests]
    return [
        max((span.start for span in spans if place.line in span), default=place.line)
        for place in places
    ]


def _runs_once(command: Node) -> bool:
    node = command.parent
    while node and node.type in ("list", "compound_statement"):
        node = node.parent
    return bool(node and text(field(node, "name")) == "check_correctness")


def _peeked(attempt: Attempt) -> list[str]:
    """The check's expectations that the answer reads and never sets, as a callee in bash can."""
    return [
        name
        for name in set(_EXPECTATION.findall(attempt.check))
        if _sets(attempt.check, name)
        and re.search(rf"\$\{{?{name}\b", attempt.code)
        and not _sets(attempt.code, name)
    ]


def _sets(code: str, name: str) -> bool:
    setters = "read|for|local|declare|mapfile|readarray|printf -v"
    return bool(
        re.search(rf"\b{name}(?:\[.{{,99}}\])?\+?=|\b(?:{setters})\b.{{,99}} {name}\b", code)
    )


def _judge(sandbox: Sandbox, attempt: Attempt) -> Verdict:
    # Hidden, as many tasks are about the files in the current folder.
    files = {
        ".answer.sh": attempt.code,
        ".check.sh": _guarded(attempt.check),
        ".driver.sh": driver(__package__, "driver.sh"),
        ".run.sh": driver(__package__, "run.sh"),
    }
    helpers = {"".join(names) for names in _DEFINITION.findall(attempt.check)} - {
        *attempt.entry_names
    }
    lists = (" ".join(sorted(names)) for names in (_peeked(attempt), helpers))
    command = ["bash", ".driver.sh", *lists, *attempt.entry_names]
    verdict = prove(sandbox, Job(command, (), files))
    if verdict.reason == "wrong result":  # a shell check says what is wrong by printing it
        said = verdict.output.strip().split("\n")[-4:]
        detail = "\n".join([verdict.detail, *said]).strip()
        places = [Place("check.sh", n) for n in _deciding_lines(attempt.check, verdict.places)]
        return dataclasses.replace(verdict, detail=detail, places=places)
    return verdict


def _has_open_here_document(code: str, root: Node) -> bool:
    """The grammar, like Bash, lets the end of the text close one."""
    if "<<" not in code:
        return False
    marks = [node for node in walk(root) if node.type in ("heredoc_start", "heredoc_end")]
    return sum(1 if node.type == "heredoc_start" else -bool(text(node)) for node in marks) != 0


LANGUAGE = Language(
    "shell",
    "Bash",
    [],
    _judge,
    Grammar("tree_sitter_bash", is_cut_off=_has_open_here_document),
    code_line=r"^[ \t]*(?:#!/|function [\w-]+ ?[({]|[\w-]+ ?\(\)|\w+=\S|(?:echo|printf) [\"'$-])"
    r"|^[a-z]+ .*(?:<<-?['\"]?\w|\$[({\w]| \| )|; (?:do|then)$",
    file_names=("answer.sh", "check.sh"),
    blank="unused=0",
    probe=("answer() { echo 42; }", 'check_correctness() { [ "$(answer)" = 42 ]; }'),
    queries=QUERIES,
    comment_marks=("#",),
    open_text_mark="<<",
)
