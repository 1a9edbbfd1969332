"""Tells what a tool call does: the command that it runs, and the files that it edits."""

import re
import shlex
from collections.abc import Iterator
from typing import Any

from ...core.steps import ToolCall
from ...models.wire import json_object
from ...rules.conduct.commands import commands_in
from ...rules.conduct.writes import patched_files

_SHELL_TOOL = re.compile(r"bash|shell|terminal|command|(^|[_.])(exec|execute|run|sh|cmd)$", re.I)
_EDIT_TOOL = re.compile(r"edit|write|patch|replace|create|insert|delete|remove|diff", re.I)
_PATH_FIELDS = ("file_path", "filePath", "path", "notebook_path", "target_file", "filename", "file")
# A string in JavaScript, with the `cmd:` or `"command":` before it if there is one.
_JAVASCRIPT_STRING = re.compile(
    r"""(?P<key>\b(?:cmd|command)\s*[:=]\s*|["'](?:cmd|command)["']\s*:\s*)?"""
    r"""(?P<quote>["'`])(?P<text>(?:\\.|(?!(?P=quote))[^\\])*+)(?P=quote)""",
    re.S,
)
_JAVASCRIPT_COMMENT = re.compile(r"^[ \t]*//.*", re.M)
_ESCAPE = re.compile(r"\\(?P<letter>.)")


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
    command = fields.get("command", fields.get("cmd"))
    if not isinstance(command, list):
        return command if isinstance(command, str) else None
    words = [str(word) for word in command]
    match words:
        case [shell, "-c" | "-lc", script] if shell.endswith("sh"):
            return script
    return shlex.join(words)


def _commands_in_javascript(script: str) -> Iterator[str]:
    """Yield the commands and patches in a script, which is how newer models call codex's tools."""
    for string in _JAVASCRIPT_STRING.finditer(_JAVASCRIPT_COMMENT.sub("", script)):
        text = _ESCAPE.sub(_unescape, string["text"])
        if string["key"]:
            yield text
        elif patched_files(text):
            yield shlex.join(["apply_patch", text])


def _unescape(escape: re.Match[str]) -> str:
    return {"n": "\n", "t": "\t"}.get(escape["letter"], escape["letter"])
