"""Takes a script of package.json apart into its commands, and leaves out its linters."""

import fnmatch
import posixpath
import re
from dataclasses import dataclass

from ..base import Project
from .installing import LINTERS, MANIFEST

# A word keeps its quotes, so that the shell treats a glob as it does in the script.
_WORD = re.compile(r"""(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|>&|[^\s"';&|\\])+|&&|\|\||[;&|]""")
_ASSIGNMENT = re.compile(r"\w+=.*")
_LAUNCHER = re.compile(r"^((cross-env|env|npx( --yes| -y)?|bunx|(pnpm|yarn|npm) exec( --)?) )+")
_CALL = re.compile(
    r"(?:npm|pnpm|yarn|bun|node(?= --run))(?: (?:run|run-script|--?[\w-]+))* (\S+)(.*)"
)
_CALLS_MANY = ("npm-run-all", "npm-run-all2", "run-s", "run-p")
# As in `pnpm run "/^test:.*/"`.
_CALLS_BY_PATTERN = re.compile(
    r"""pnpm (run )?(-\S+ )*["']?/\^?(?P<prefix>[\w:-]+)(\.[*+])?/["']?"""
)
_CHECKING_SCRIPT = re.compile(
    r"lint|format|fmt|prettier|style|types|typecheck|type-check|size|audit|readme|spell|licen[cs]e"
)
_CHECKER = re.compile(
    rf"({LINTERS}|(npm|pnpm|yarn) audit|aud|date|echo|exit)( .*)?"
    r"|(vue-)?tsc .*--noEmit.*"
)
_DEEPEST = 8


@dataclass(frozen=True)
class ScriptStep:
    """One command of a script."""

    variables: tuple[str, ...]
    words: tuple[str, ...]
    depth: int
    """How many calls of other scripts led to it."""

    @property
    def text(self) -> str:
        return " ".join([*self.variables, *self.words])

    @property
    def mentions_tests(self) -> bool:
        """Whether the command passes the testing on, as `turbo run test` does."""
        return any(re.fullmatch(r"(--targets?=)?test(:\S+)?", word) for word in self.words)


def steps_of(project: Project, folder: str, name: str) -> list[ScriptStep]:
    """Return the commands that a script comes to, with those of the scripts that it calls."""
    table = project.table_if_valid(posixpath.join(folder, MANIFEST), "scripts")
    scripts = {name: text for name, text in table.items() if isinstance(text, str)}
    return _expand(scripts, name, ScriptStep((), (), 0), callers=())


def _expand(
    scripts: dict[str, str], name: str, call: ScriptStep, callers: tuple[str, ...]
) -> list[ScriptStep]:
    """List the steps of a script, which gets the variables and further arguments in `call`."""
    if name not in scripts or name in callers or len(callers) > _DEEPEST:
        return []
    if _CHECKING_SCRIPT.search(name):
        return []
    callers = (*callers, name)
    steps = _expand(scripts, f"pre{name}", ScriptStep(call.variables, (), call.depth + 1), callers)
    for words in _commands_in(" ".join([scripts[name], *call.words])):
        variables = list(call.variables)
        command = _LAUNCHER.sub("", " ".join(words))
        words = _WORD.findall(command)
        while words and _ASSIGNMENT.fullmatch(words[0]):
            variables.append(words.pop(0))
        command = _LAUNCHER.sub("", " ".join(words))
        if not command or _CHECKER.fullmatch(command):
            continue
        called, arguments = _scripts_called(scripts, command)
        if not called:
            steps.append(ScriptStep(tuple(variables), tuple(_WORD.findall(command)), call.depth))
        for script_name in called:
            inner_call = ScriptStep(tuple(variables), tuple(arguments), call.depth + 1)
            steps += _expand(scripts, script_name, inner_call, callers)
    return steps


def _commands_in(script: str) -> list[list[str]]:
    """Split a script into commands, without what formats their output or follows a failure."""
    commands: list[list[str]] = [[]]
    is_wanted = True
    for word in _WORD.findall(script):
        if word in ("&&", ";", "&"):
            commands.append([])
            is_wanted = True
        elif word in ("|", "||"):
            is_wanted = False
        elif is_wanted:
            commands[-1].append(word)
    return commands


def _scripts_called(scripts: dict[str, str], command: str) -> tuple[list[str], list[str]]:
    """Return the package's own scripts that a command runs, and the arguments that they get."""
    program, *words = _WORD.findall(command)
    by_pattern = _CALLS_BY_PATTERN.fullmatch(command)
    if by_pattern:
        return [name for name in scripts if name.startswith(by_pattern["prefix"])], []
    if program in _CALLS_MANY:
        called = []
        for pattern in words:
            called += fnmatch.filter(scripts, pattern.strip("\"'"))
        return called, []
    call = _CALL.fullmatch(command)
    is_for_members = re.search(r" (-r|--recursive|-ws|--workspaces?|--filter|-F)\b", command)
    is_built_in = re.match(r"bun (test|build)\b", command)
    if not call or call[1] not in scripts or is_for_members or is_built_in:
        return [], []
    return [call[1]], [word for word in _WORD.findall(call[2]) if word != "--"]
