"""Reads a shell script for the commands that it runs, and for the files that they write."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

from ...languages.syntax import parse, text

if TYPE_CHECKING:
    from tree_sitter import Node

ANY_FILE = "*"
"""What an editor writes, if only the running shell knows the name."""

_SHELLS = ("sh", "bash", "dash", "zsh")
_VERSIONED = re.compile(r"(python|pip)[\d.]+")
# Commands that run the one that follows, and their options that take a value.
_RUNNERS = {
    **dict.fromkeys(("time", "command", "builtin", "nohup", "setsid", "stdbuf", "bunx"), ""),
    **dict.fromkeys(("poetry run", "pdm run", "pipenv run", "hatch run", "pipx run"), ""),
    **dict.fromkeys(("npm exec", "pnpm exec", "yarn exec", "bundle exec", "coverage run"), ""),
    "exec": "-a",
    "env": "-u -C",
    "sudo": "-u -g -C",
    "nice": "-n",
    "timeout": "-k -s",
    "xargs": "-I -n -d -P -L -E -s -a",
    "npx": "-p --package",
    "uvx": "--from --with -p --python",
    "uv run": "--with --extra --group --project --directory -p --python",
}
_WRITING = (">", ">>", "&>", "&>>", ">|")
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", re.M)
_DIFFED = re.compile(r"^\+\+\+ (?:b/)?(\S+)", re.M)
_SCRIPTED = re.compile(
    r"""(?:open|Path)\(['"]([^'"\n]{1,300})['"]"""
    r"""(?:, ?(?:mode=)?['"][wa]b?['"]|\)\.write_(?:text|bytes)\()"""
    r"""|writeFileSync\(['"]([^'"\n]{1,300})['"]"""
)
_DEEPEST = 8


@dataclass(frozen=True)
class Command:
    forms: Sequence[Sequence[str]]
    """Its words, then those of what it runs: `sudo rm x`, then `rm x`."""
    outputs: Sequence[str] = ()
    """The files that its output is sent to."""
    input: str = ""
    """Its here-document."""
    piped: bool = False
    """It reads the output of the command before it."""

    def __str__(self) -> str:
        return shlex.join(self.forms[0])

    @property
    def edits(self) -> list[str]:
        """The files that it names as it writes or deletes them. A program may write others."""
        found = [*self.outputs, *_edited(self.forms[-1], self.input)]
        if any(words[0] in ("python", "node") for words in self.forms):
            found += map("".join, _SCRIPTED.findall("\n".join([*self.forms[0], self.input])))
        return [path for path in found if path and not path.startswith("/dev/")]


def commands_in(script: str, depth: int = 0) -> Iterator[Command]:
    """In the order in which they are written, with those of any script that it hands to a shell."""
    pending: list[tuple[Node, Sequence[Node], bool]] = [(parse("shell", script), (), False)]
    while pending:
        node, redirects, piped = pending.pop()
        if node.type == "command":
            command = _command(node, [*redirects, *node.children_by_field_name("redirect")], piped)
            yield command
            if depth < _DEEPEST and (inner := _script_of(command)):
                yield from commands_in(inner, depth + 1)
            redirects = ()
        elif node.type == "redirected_statement":
            redirects = [*node.children_by_field_name("redirect"), *redirects]
        # The grammar hangs a redirection on the whole list, though it is the last command's.
        last = node.child_by_field_name("body") or next(reversed(node.named_children), None)
        after_pipe = {b.id for a, b in pairwise(node.children) if a.type in ("|", "|&")}
        for child in reversed(node.named_children):
            fed = child.id in after_pipe or (piped and child.start_byte == node.start_byte)
            pending.append((child, redirects if child == last else (), fed))


def patched_files(patch: str) -> list[str]:
    """From a unified diff, or a patch in codex's form."""
    return [path.strip() for path in _PATCHED.findall(patch) or _DIFFED.findall(patch)]


def _command(node: Node, redirects: Sequence[Node], piped: bool) -> Command:
    named = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
    outputs: list[str] = []
    document = ""
    for redirect in [*redirects, *(n for each in redirects for n in each.named_children)]:
        targets = redirect.children_by_field_name("destination")
        named += targets[1:]  # words after a redirection are the command's
        if any(each.type in _WRITING for each in redirect.children):
            outputs += map(_word, targets[:1])
        if redirect.type == "heredoc_body":
            document = text(redirect)
        elif redirect.type == "herestring_redirect":
            document = " ".join(map(_word, redirect.named_children))
    forms = [[*map(_word, named)] or [""]]
    while len(forms) < _DEEPEST and (inner := _run_by(forms[-1])):
        forms.append(inner)
    return Command([[_program(first), *rest] for first, *rest in forms], outputs, document, piped)


def _word(node: Node) -> str:
    try:
        return " ".join(shlex.split(text(node)))
    except ValueError:
        return text(node)


def _program(word: str) -> str:
    name = word.rpartition("/")[2]
    return versioned[1] if (versioned := _VERSIONED.fullmatch(name)) else name


def _run_by(words: Sequence[str]) -> list[str]:
    """The command that this one runs, if it does."""
    program, rest = _program(words[0]), list(words[1:])
    if program == "find":
        return next((rest[n + 1 :] for n, each in enumerate(rest) if each.startswith("-exec")), [])
    if program in ("python", *_SHELLS):
        while rest and rest[0].startswith("-"):
            if re.fullmatch(r"-[a-zA-Z]*c[a-z]*|-|-n", rest[0]):  # no file of commands is run
                return []
            del rest[: 2 if rest[0] in ("-W", "-X", "-o") else 1]
        return rest
    if rest and f"{program} {rest[0]}" in _RUNNERS:
        program = f"{program} {rest.pop(0)}"
    if program not in _RUNNERS or (program == "command" and rest[:1] in (["-v"], ["-V"])):
        return []
    while rest and (rest[0].startswith("-") or "=" in rest[0]):
        del rest[: 2 if rest[0] in _RUNNERS[program].split() else 1]
    return rest[1:] if program == "timeout" else rest


def _script_of(command: Command) -> str:
    program, *rest = command.forms[-1]
    if program == "eval":
        return " ".join(rest)
    if program not in _SHELLS:
        return ""
    after = (script for flags, script in pairwise(rest) if re.fullmatch(r"-\w*c\w*", flags))
    return next(after, command.input)


def _edited(words: Sequence[str], document: str) -> list[str]:
    program, *rest = words
    if program == "git" and rest:
        program = f"git {rest.pop(0)}"
    options = [word for word in rest if word.startswith("-")]
    operands = [word for word in rest if word and not word.startswith("-")]
    if program in ("tee", "rm", "mv", "git rm", "git mv"):
        return operands
    if program == "cp":
        return operands[-1:]
    if program in ("git checkout", "git restore") and "--staged" not in options:
        return operands
    if program in ("sed", "perl") and any(re.match(r"-[a-zE0]*i|--in-", each) for each in options):
        files = operands[max(1, options.count("-e")) :]
        return [ANY_FILE if re.search(r"\$|\{\}", each) else each for each in files] or [ANY_FILE]
    if program in ("apply_patch", "patch", "git apply"):
        tried = {"--check", "--stat", "--dry-run"} & set(options)
        return [] if tried else patched_files("\n".join([*rest, document])) or [ANY_FILE]
    return []
