"""Finds the test runner that a script calls as a library, for which no program is executed."""

import re
from collections.abc import Sequence

from ...core.activity import Program
from .attribution import ToolRequest
from .launching import forms_in_process
from .unseen import Read

# For each interpreter, the code that starts a runner, by that runner's command.
_CALLS = {
    "python": {
        "pytest": r"\bpytest\.(console_)?main\(",
        "unittest": r"\bunittest\.main\(|\bTextTestRunner\(",
    },
    "node": {"node --test": r"""(from |require\()["']node:test["']"""},
}
_COMMENT = re.compile(r"^[ \t]*(#|//).*", re.MULTILINE)


def runner_called_by(program: Program, requests: Sequence[ToolRequest], read: Read) -> str:
    """Give the runner's command, or an empty string. `activity_of` asks for each program."""
    forms = forms_in_process(program.words)
    calls = _CALLS.get(forms[0][0])
    if not calls or program.housekeeping:
        return ""
    code = _COMMENT.sub("", _code_of(program, requests, read))
    for runner, pattern in calls.items():
        if re.search(pattern, code):
            return runner
    return ""


def _code_of(program: Program, requests: Sequence[ToolRequest], read: Read) -> str:
    forms = forms_in_process(program.words)
    if len(forms) == 1:
        if program.words[1:] not in ((), ("-",)):
            return "\n".join(program.words)
        # The code came on its input, as from a here-document.
        commands = [request.command or "" for request in requests if request.call == program.call]
        return "\n".join(commands)
    name = forms[-1][0]
    if "-m" in program.words:
        name = name.rpartition(".")[2] + ".py"
    return read(name) or _as_written(name, program.call, requests)


def _as_written(name: str, call: int, requests: Sequence[ToolRequest]) -> str:
    """Return what the model's calls say of a script that is deleted or outside the workspace."""
    texts = []
    for request in requests:
        text = "\n".join(request.texts)
        if request.call <= call and name in text:
            texts.append(text)
    return "\n".join(texts)
