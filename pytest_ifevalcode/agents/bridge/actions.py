"""Tells what a tool call does: the command that it runs, and the files that it edits."""

import re
import shlex
from collections.abc import Iterator
from typing import Any

from ...core.steps import ToolCall
from ...models.wire import json_object
from ...rules.conduct.commands import commands_in, patched_files

_SHELL_TOOL = re.compile(r"bash|shell|terminal|command|(^|[_.])(exec|execute|run|sh|cmd)$", re.I)
_EDIT_TOOL = re.compile(r"edit|write|patch|replace|create|insert|delete|remove|diff", re.I)
_PATH_FIELDS = ("file_path", "filePath", "path", "notebook_path", "target_file", "filename", "file")
_JAVASCRIPT_STRING = re.compile(
    r"""(\b(?:cmd|command)\s*[:=]\s*|["'](?:cmd|command)["']\s*:\s*)?"""
    r"""(["'`])((?:\\.|(?!\2)[^\\])*+)\2""",
    re.S,
)


def tool_call(name: str, arguments: str) -> ToolCall:
    """Describe one tool call for the transcript. The recorder calls this for each answer."""
    fields = json_object(arguments)
    command = _command(fields) if _SHELL_TOOL.search(name) else None
    if command is None and name == "exec":
        command = "\n".join(_commands_in_javascript(str(fields.get("content")))) or None
    paths: list[str] = []
    if command is not None:
        for simple_command in commands_in(command):
            paths += simple_command.edits
    elif _EDIT_TOOL.search(name) and fields.get("command") != "view":
        paths = _edited_paths(fields)
    edits = dict.fromkeys(path for path in paths if path)
    return ToolCall(name, arguments, command, tuple(edits))


def _edited_paths(fields: dict[str, Any]) -> list[str]:
    """Return the paths that an editing tool names, or else those in any patch that it is given."""
    paths = [fields[name] for name in _PATH_FIELDS if isinstance(fields.get(name), str)]
    if paths:
        return paths
    for value in fields.values():
        if isinstance(value, str):
            paths += patched_files(value)
    return paths


def _command(fields: dict[str, Any]) -> str | None:
    given = fields.get("command", fields.get("cmd"))
    if isinstance(given, list):
        words = [str(word) for word in given]
        scripted = len(words) == 3 and words[0].endswith("sh") and words[1] in ("-c", "-lc")
        return words[2] if scripted else shlex.join(words)
    return given if isinstance(given, str) else None


def _commands_in_javascript(script: str) -> Iterator[str]:
    """Yield the commands and patches in a script, which is how newer models call codex's tools."""
    escapes = {"n": "\n", "t": "\t"}
    for key, _, quoted in _JAVASCRIPT_STRING.findall(re.sub(r"(?m)^[ \t]*//.*", "", script)):
        text = re.sub(r"\\(.)", lambda match: escapes.get(match[1], match[1]), quoted)
        if key:
            yield text
        elif patched_files(text):
            yield shlex.join(["apply_patch", text])
