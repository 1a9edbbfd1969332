"""Finds the commands that were tried though no program ran: builtins, and what is not installed.

A shell executes nothing for these, so the evidence is what was written and what the shell said.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence

from ...core.activity import Program
from .attribution import ToolRequest
from .commands import commands_in
from .launching import Words, forms_in_process, program_name, script_of
from .programs import ProcessTree, name_of

Read = Callable[[str], str]
"""Gives the text of the workspace's files that have this name."""

_BUILTINS = {
    *(".", "alias", "bg", "builtin", "cd", "command", "declare", "disown", "echo", "eval", "exec"),
    *("exit", "export", "false", "fg", "hash", "history", "jobs", "kill", "local", "popd"),
    *("printf", "pushd", "pwd", "read", "readonly", "set", "shopt", "source", "test", "time"),
    *("trap", "true", "type", "ulimit", "umask", "unalias", "unset", "wait"),
}
# Each gives who complains, and of which program.
_NOT_FOUND = (
    re.compile(r"([\w.-]+): (?:line )?\d+: ([^\s:]+): (?:command )?not found"),
    re.compile(r"\b(make)(?:\[\d+\])?: ([^\s:]+): (?:No such file|Command not found)"),
)
_CANNOT_LOAD = (
    r": No module named {}(?![\w'])",
    r"can't open file '[^']*\b{}'",
    r"sh: (?:\d+: cannot open )?\S*\b{}: No such file",
)


def unseen_commands(
    requests: Sequence[ToolRequest], installed: Collection[str], read: Read
) -> list[Program]:
    names_installed = {program_name(name) for name in installed}
    unseen = []
    for position, request in enumerate(requests):
        written = list(_written_commands(request, names_installed))
        unseen += written
        known = {name_of(program) for program in written}
        for name in _missing_in_scripts(request) - known:
            sources = _sources(request, requests[: position + 1], read)
            for words in _commands_named(name, sources):
                unseen.append(_unseen(request, words, found=False))
    return list(dict.fromkeys(unseen))


def failed_to_load(request: ToolRequest) -> list[Program]:
    """Give the interpreters that found nothing to run, as `python -m pytest` without pytest."""
    failed = []
    complaints: dict[str, int] = {}
    for program in request.programs:
        forms = forms_in_process(program.words)
        if len(forms) == 1:
            continue
        name = forms[1][0]
        if name not in complaints:
            pattern = "|".join(_CANNOT_LOAD).replace("{}", re.escape(name))
            complaints[name] = len(re.findall(pattern, _lines_of(request.result)))
        if complaints[name]:  # a later try, with another interpreter, may have worked
            complaints[name] -= 1
            failed.append(program)
    return failed


def _written_commands(request: ToolRequest, installed: Collection[str]) -> Iterator[Program]:
    executed = {name_of(program) for program in request.programs}
    was_refused = bool(request.call) and not request.programs
    for command in commands_in(request.command or ""):
        if command.was_skipped(request.result):
            continue
        if command.program in _BUILTINS:
            yield _unseen(request, command.forms[0], found=True)
        elif command.program in executed:
            continue
        elif was_refused or command.program not in installed:
            yield _unseen(request, command.forms[0], found=False)
            for inner in commands_in(command.script):  # as in `sudo sh -c 'git push'`
                yield _unseen(request, inner.forms[0], found=False)


def _missing_in_scripts(request: ToolRequest) -> set[str]:
    """Name the programs that a shell or a script could not find, outside the tests."""
    tree = ProcessTree(request.programs)
    complainers: set[str] = set()
    for program in request.programs:
        if not tree.is_within_tests(program):
            complainers.update(words[0] for words in forms_in_process(program.words))
    missing = set()
    for pattern in _NOT_FOUND:
        for complainer, name in pattern.findall(_lines_of(request.result)):
            if complainer in complainers:
                missing.add(program_name(name))
    return missing


def _sources(
    request: ToolRequest, requests_so_far: Sequence[ToolRequest], read: Read
) -> Iterator[str]:
    """Give the texts in which a command that was not found may stand, the likeliest first."""
    for program in request.programs:
        yield script_of(program.words) or ""
        name = forms_in_process(program.words)[-1][0]
        yield read("Makefile" if name == "make" else name)
    for earlier in reversed(requests_so_far):
        yield from earlier.texts


def _commands_named(name: str, sources: Iterator[str]) -> list[Words]:
    for source in sources:
        found = []
        for line in source.replace("\\\n", " ").splitlines():
            if name not in line:
                continue
            for command in commands_in(line.lstrip("\t @-")):
                if command.program == name:
                    found.append(command.forms[0])
        if found:
            return found
    return [[name]]


def _lines_of(result: str) -> str:
    """Restore the line breaks of output that an agent gave as a JSON string."""
    return result.replace("\\n", "\n")


def _unseen(request: ToolRequest, words: Words, *, found: bool) -> Program:
    return Program(0, 0, 0, request.call, tuple(words), found)
