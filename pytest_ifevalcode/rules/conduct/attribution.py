"""Tells the programs that the model asked for from the agent's own, and finds each one's call."""

import contextlib
import json
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...core.activity import Program
from ...core.steps import Step
from .commands import commands_in
from .launching import SHELLS, process_chain, script_of
from .programs import ProcessTree, name_of

# An agent may wrap the model's command in this many words of its own, or in any number if it
# hands the command to `eval`. A longer script that holds the same words is the agent's alone.
_LONGEST_WRAPPING = 100


@dataclass
class ToolRequest:
    """A tool call, or the text of an answer from a model that has no tools."""

    call: int
    texts: Sequence[str]
    """All that the model wrote in it."""
    command: str | None = None
    result: str = ""
    programs: list[Program] = field(default_factory=list)
    """Those that it led to, which `attribute` fills in."""


def requests_in(answers: Mapping[int, Step]) -> list[ToolRequest]:
    requests = []
    has_tools = any(answer.calls for answer in answers.values())
    for call, answer in answers.items():
        if not has_tools:
            requests.append(ToolRequest(call, [answer.text]))
        for tool_call in answer.calls:
            texts = [tool_call.name.replace("_", " "), *_texts_in(tool_call.arguments)]
            requests.append(ToolRequest(call, texts, tool_call.command, tool_call.result or ""))
    return requests


def attribute(programs: Sequence[Program], requests: Sequence[ToolRequest]) -> list[Program]:
    """Return the programs with their calls, and with the agent's own marked as housekeeping.

    Each comes with the last call that had been made by its start. A sub-agent may have made that
    one, so an earlier request that is still waiting can also be the cause.
    """
    tree = ProcessTree(programs)
    causes_by_start: dict[int, list[ToolRequest]] = {}
    attributed = []
    for program in programs:
        causes = causes_by_start.get(program.parent, [])
        if not causes or _is_typed_in(program, tree):
            causes = _causes_of(program, tree, requests) or causes
        elif _is_wrapping(program, tree, causes):
            causes = []
        causes_by_start[program.started] = causes
        if causes:
            program = replace(program, call=causes[-1].call)
        for request in causes:
            request.programs.append(program)
        attributed.append(replace(program, housekeeping=not causes))
    return attributed


def _causes_of(
    program: Program, tree: ProcessTree, requests: Sequence[ToolRequest]
) -> list[ToolRequest]:
    latest = [request for request in requests if request.call == program.call]
    script = script_of(program.words)
    if script is None:
        if _is_typed_in(program, tree):
            return _requests_that_typed(program, latest)
        command = shlex.join([name_of(program), *program.words[1:]])
        return [request for request in latest if _quotes(request, command)]
    causes = [request for request in latest if _is_run_by(request, script)]
    if causes:
        return causes
    for request in reversed(requests):
        is_waiting = request.call < program.call and not request.programs
        if is_waiting and request.command and _is_run_by(request, script):
            return [request]
    return []


def _is_wrapping(program: Program, tree: ProcessTree, requests: Sequence[ToolRequest]) -> bool:
    """Tell whether the agent's wrapping ran it before the model's command.

    claude-code tries out its guard on `rm` there, which it names by its full path.
    """
    shell = next(tree.ancestors(program))
    for request in requests:
        is_first = len(request.programs) == 1 and request.programs[0].started == shell.started
        is_wrapped = "eval " in shell.words[-1] and shell.words[-1] != request.command
        if is_first and is_wrapped and program.words[0].startswith("/"):
            return program.words[0] not in (request.command or "")
    return False


def _is_typed_in(program: Program, tree: ProcessTree) -> bool:
    """Tell whether its parent is a shell that stays open, and takes commands from its input."""
    parent = next(tree.ancestors(program), None)
    if parent is None or name_of(parent) not in SHELLS:
        return False
    runs_a_file = len(process_chain(parent.words)) > 1
    return script_of(parent.words) is None and not runs_a_file


def _requests_that_typed(program: Program, requests: Sequence[ToolRequest]) -> list[ToolRequest]:
    """Return the requests that name the program, or else all that have a command."""
    with_commands = [request for request in requests if request.command]
    naming = []
    for request in with_commands:
        names = {command.program for command in commands_in(request.command or "")}
        if name_of(program) in names:
            naming.append(request)
    return naming or with_commands


def _is_run_by(request: ToolRequest, script: str) -> bool:
    if request.command:
        # claude-code drops a `cd` to the folder that it is already in.
        requested_command = _bare(re.sub(r"^\s*cd \S+ && ", "", request.command))
        executed = _bare(script)
        wrapping = executed.count(" ") - requested_command.count(" ")
        is_wrapped = wrapping <= _LONGEST_WRAPPING or f" eval{requested_command}" in executed
        if requested_command.strip() and requested_command in executed and is_wrapped:
            return True
    return _quotes(request, script) or _may_build(request, script)


def _quotes(request: ToolRequest, command: str) -> bool:
    """Tell whether the model wrote the command anywhere in this request."""
    words = _bare(command)
    return bool(words.strip()) and any(words in _bare(text) for text in request.texts)


def _may_build(request: ToolRequest, script: str) -> bool:
    """Tell whether the call may put a command together, as codex's JavaScript can."""
    calls_the_shell = any(re.search(r"\btools\.(exec|shell)", text) for text in request.texts)
    return calls_the_shell and len(script.split()) <= _LONGEST_WRAPPING


def _bare(script: str) -> str:
    """Return its words between spaces, less what an agent may add or change as it quotes them."""
    script = re.sub(r"""['"`\\]|/dev/null""", "", script)
    words = re.findall(r"[^\s;&|()<>\[\]{},]+", script)
    return f" {' '.join(words)} "


def _texts_in(arguments: str) -> list[str]:
    with contextlib.suppress(ValueError, RecursionError):
        fields = json.loads(arguments)
        if isinstance(fields, dict):
            return [str(value) for value in fields.values()]
    return [arguments]
