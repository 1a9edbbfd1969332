"""Tells what a tool call does: the command that it runs, and the files that it edits."""

from __future__ import annotations

import contextlib
import re
import shlex
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from ...core.steps import ToolCall
from ..wire import json_object

_SHELL_TOOL = re.compile(r"bash|shell|terminal|command|(^|[_.])(exec|execute|run|sh|cmd)$", re.I)
_EDIT_TOOL = re.compile(r"edit|write|patch|replace|create|insert|delete|remove|diff", re.I)
_PATH_FIELDS = ("file_path", "filePath", "path", "notebook_path", "target_file", "filename", "file")
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", re.M)
_DIFFED = re.compile(r"^\+\+\+ (?:b/)?(\S+)", re.M)
_SCRIPTED = re.compile(
    r"""(?:open\(|Path\(|writeFileSync\()['"]([^'"\n]{1,300})['"]"""
    r"""(?:, ?(?:mode=)?['"][wa]b?['"]|\)\.write_(?:text|bytes)\()"""
)
_HERE_DOCUMENT = re.compile(r"""(?<!<)<<-? ?['"\\]?(\w+)""")
_QUOTED_OPERATOR = re.compile(r"""(['"])[<>|&;]{1,2}\1""")
_JAVASCRIPT_STRING = re.compile(
    r"""(\b(?:cmd|command)["']?\s*[:=]\s*)?(["'`])((?:\\.|(?!\2)[^\\])*+)\2""", re.S
)
_OPERATORS = "();<>|&\n"


def tool_call(name: str, arguments: str) -> ToolCall:
    fields = json_object(arguments)
    command = _command(fields) if _SHELL_TOOL.search(name) else None
    edits: list[str] = []
    if command is not None:
        edits = [*_written_by(command)]
    elif name == "exec":  # codex has its newer models call their tools from JavaScript
        strings = [*_strings_in(str(fields.get("content")))]
        command = "\n".join(text for is_command, text in strings if is_command) or None
        for is_command, text in strings:
            edits += _written_by(text) if is_command else _PATCHED.findall(text)
    elif _EDIT_TOOL.search(name) and fields.get("command") != "view":
        edits = [path for field in _PATH_FIELDS if isinstance(path := fields.get(field), str)]
        for text in [each for each in fields.values() if isinstance(each, str) and not edits]:
            edits += _PATCHED.findall(text) or _DIFFED.findall(text)
    paths = (path.strip() for path in edits if not path.startswith("/dev/"))
    return ToolCall(name, arguments, command, tuple(dict.fromkeys(filter(None, paths))))


def _command(fields: dict[str, Any]) -> str | None:
    given = fields.get("command", fields.get("cmd"))
    if isinstance(given, list):
        words = [*map(str, given)]
        scripted = len(words) == 3 and words[0].endswith("sh") and words[1] in ("-c", "-lc")
        return words[2] if scripted else shlex.join(words)
    return given if isinstance(given, str) else None


def _strings_in(script: str) -> Iterator[tuple[bool, str]]:
    """Each string, and whether it is given as a command."""
    escapes = {"n": "\n", "t": "\t"}
    for key, _, text in _JAVASCRIPT_STRING.findall(re.sub(r"(?m)^[ \t]*//.*", "", script)):
        yield bool(key), re.sub(r"\\(.)", lambda match: escapes.get(match[1], match[1]), text)


def _written_by(script: str) -> Iterator[str]:
    """The files that it names as it writes them. A program may write others."""
    yield from _SCRIPTED.findall(script)
    for words in _simple_commands(script):
        yield from (path for sign, path in pairwise(words) if sign in (">", ">>", "&>", ">|"))
        end = next((n for n, word in enumerate(words) if not word.strip("<>&|")), len(words))
        program, *rest = words[:end] or [""]
        options = [word for word in rest if word.startswith("-")]
        operands = [word for word in rest if not word.startswith("-") and not word.isdigit()]
        if program in ("tee", "rm", "mv", "touch"):
            yield from operands
        elif program == "cp":
            yield from operands[-1:]
        elif program in ("sed", "perl") and any(re.match(r"-[a-zE]*i|--in-", o) for o in options):
            yield from operands[max(1, options.count("-e")) :]
        elif program in ("apply_patch", "patch") or words[:2] == ["git", "apply"]:
            yield from _PATCHED.findall(script) or _DIFFED.findall(script)


def _simple_commands(script: str) -> Iterator[list[str]]:
    script = _QUOTED_OPERATOR.sub("_", _without_here_documents(script))  # shlex drops the quotes
    lexer = shlex.shlex(script, posix=True, punctuation_chars=_OPERATORS)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    words: list[str] = []
    with contextlib.suppress(ValueError):  # an open quote, at which the shell stops too
        for word in lexer:
            if word and not word.strip("();|&\n"):
                yield words
                words = []
            elif words or word not in ("then", "do", "else", "{"):
                words.append(word)
    yield words


def _without_here_documents(script: str) -> str:
    kept: list[str] = []
    ends: list[str] = []
    for line in script.replace("\\\n", " ").split("\n"):
        if not ends and not line.lstrip().startswith("#"):
            kept.append(line)
            ends = _HERE_DOCUMENT.findall(line)
        elif ends and line.strip() == ends[0]:
            del ends[0]
    return "\n".join(kept)
