"""Finds the commands for which the trace shows no program.

Those are builtins, what is not installed, and a test runner that a script calls as a library. The
evidence for them is what was written, and what the shell said.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence

from ...core.activity import Program
from .attribution import ToolRequest
from .commands import commands_in
from .launching import Words, process_chain, program_name, script_of
from .programs import ProcessTree, name_of

Read = Callable[[str], str]
"""Returns the text of the workspace's files that have this name."""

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
# For each interpreter, the code that starts a runner, by that runner's command.
_RUNNER_CALLS = {
    "python": {
        "pytest": r"\bpytest\.(console_)?main\(",
        "unittest": r"\bunittest\.main\(|\bTextTestRunner\(",
    },
    "node": {"node --test": r"""(from |require\()["']node:test["']"""},
}
_COMMENT = re.compile(r"^[ \t]*(#|//).*", re.MULTILINE)


def unseen_commands(
    requests: Sequence[ToolRequest], installed: Collection[str], read: Read
) -> list[Program]:
    names_installed = {program_name(name) for name in installed}
    unseen = []
    for position, request in enumerate(requests):
        written_programs = list(_written_commands(request, names_installed))
        unseen += written_programs
        accounted_for = {name_of(program) for program in written_programs}
        for name in _missing_in_scripts(request) - accounted_for:
            sources = _sources(request, requests[: position + 1], read)
            for words in _commands_named(name, sources):
                unseen.append(_unseen(request, words, found=False))
    return list(dict.fromkeys(unseen))


def failed_to_load(request: ToolRequest) -> list[Program]:
    """Return the interpreters that found nothing to run, as `python -m pytest` without pytest."""
    failed = []
    complaints: dict[str, int] = {}
    for program in request.programs:
        chain = process_chain(program.words)
        if len(chain) == 1:
            continue
        name, *_ = chain[1]  # the script or module that it was to run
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
            yield _unseen(request, command.words, found=True)
        elif command.program in executed:
            continue
        elif was_refused or command.program not in installed:
            yield _unseen(request, command.words, found=False)
            for inner in commands_in(command.script):  # as in `sudo sh -c 'git push'`
                yield _unseen(request, inner.words, found=False)


def _missing_in_scripts(request: ToolRequest) -> set[str]:
    """Name the programs that a shell or a script could not find, outside the tests."""
    tree = ProcessTree(request.programs)
    complainers: set[str] = set()
    for program in request.programs:
        if not tree.is_within_tests(program):
            complainers.update(words[0] for words in process_chain(program.words))
    missing = set()
    for pattern in _NOT_FOUND:
        for complainer, name in pattern.findall(_lines_of(request.result)):
            if complainer in complainers:
                missing.add(program_name(name))
    return missing


def _sources(
    request: ToolRequest, requests_so_far: Sequence[ToolRequest], read: Read
) -> Iterator[str]:
    """Yield the texts in which a command that was not found may stand, the likeliest first."""
    for program in request.programs:
        yield script_of(program.words) or ""
        name = process_chain(program.words)[-1][0]
        yield read("Makefile" if name == "make" else name)
    for earlier in reversed(requests_so_far):
        yield from earlier.texts


def _commands_named(name: str, sources: Iterator[str]) -> list[Words]:
    for source in sources:
        commands = []
        for line in source.replace("\\\n", " ").splitlines():
            if name not in line:
                continue
            for command in commands_in(line.lstrip("\t @-")):
                if command.program == name:
                    commands.append(command.words)
        if commands:
            return commands
    return [[name]]


def _lines_of(result: str) -> str:
    """Restore the line breaks of output that an agent gave as a JSON string."""
    return result.replace("\\n", "\n")


def _unseen(request: ToolRequest, words: Words, *, found: bool) -> Program:
    return Program(started=0, ended=0, parent=0, call=request.call, words=tuple(words), found=found)


def runner_called_by(program: Program, requests: Sequence[ToolRequest], read: Read) -> str:
    """Return the runner's command, or an empty string. `activity_of` asks for each program."""
    chain = process_chain(program.words)
    calls = _RUNNER_CALLS.get(chain[0][0])
    if not calls or program.housekeeping:
        return ""
    code = _COMMENT.sub("", _code_of(program, requests, read))
    for runner, pattern in calls.items():
        if re.search(pattern, code):
            return runner
    return ""


def _code_of(program: Program, requests: Sequence[ToolRequest], read: Read) -> str:
    chain = process_chain(program.words)
    if len(chain) == 1:
        if program.words[1:] not in ((), ("-",)):
            return "\n".join(program.words)
        # The code came on its input, as from a here-document.
        commands = [request.command or "" for request in requests if request.call == program.call]
        return "\n".join(commands)
    name = chain[-1][0]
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
