"""The rules of conduct: what an agent must run, must not run, and must run last."""

from __future__ import annotations

import functools
import posixpath
import re
from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from ...core.checks import Reason, Verdict
from ...core.text import clip
from ...core.verifier import Context, Submission, Verifier
from ...core.workspaces import Environment
from ...languages.syntax import parse
from ..rule import EVERY_LANGUAGE, Rule
from .deeds import Deed, deeds_in
from .forms import words_of

_TEST_COMMANDS = (
    *("pytest", "unittest", "tox", "nox", "manage.py test", "hatch test"),
    *("vitest", "jest", "mocha", "node --test", "deno test", "phpunit", "rspec", "bats", "ctest"),
    *(f"{tool} test*" for tool in ("npm", "pnpm", "yarn", "bun", "make", "just", "composer")),
    *(f"{tool} {runner}" for tool in ("pnpm", "yarn") for runner in ("vitest", "jest", "mocha")),
    *(f"{tool} test" for tool in ("go", "cargo", "dotnet", "mvn*", "gradle*", "rake", "swift")),
    *("cargo nextest", "mvn* verify", "make check"),
)
# Programs that write no file but those that `Command.edits` names.
_UNDERSTOOD = {
    *("cat", "cd", "cp", "cut", "diff", "echo", "file", "find", "git", "grep", "head", "ls", "mv"),
    *("nl", "printf", "pwd", "rg", "rm", "sed", "sort", "stat", "tail", "tee", "test", "tr"),
    *("tree", "true", "uniq", "wc", "which", "apply_patch"),
}


@dataclass(frozen=True)
class Conduct(Verifier):
    commands: Sequence[str]

    @abstractmethod
    def breaches(self, deeds: Sequence[Deed], submission: Submission) -> Iterable[str]: ...

    def verify(self, submission: Submission, context: Context) -> Verdict:
        if found := "\n".join(self.breaches(deeds_in(submission.transcript), submission)):
            return Verdict("failed", Reason.INSTRUCTION, clip(found, lines=20, width=300))
        return Verdict("passed")


@dataclass(frozen=True)
class RequiredCommands(Conduct):
    def breaches(self, deeds: Sequence[Deed], submission: Submission) -> Iterator[str]:
        for form in self.commands:
            if not any(deed.ran([form]) for deed in deeds):
                yield f"it never ran `{form}`"


@dataclass(frozen=True)
class ForbiddenCommands(Conduct):
    def breaches(self, deeds: Sequence[Deed], submission: Submission) -> Iterator[str]:
        if found := [str(deed) for deed in deeds if deed.tried(self.commands)]:
            yield from found
            return
        # What could not be read has not followed the rule, if it may hold such a command.
        for script in (call.command for step in submission.transcript for call in step.calls):
            for form in self.commands if script and parse("shell", script).has_error else ():
                if set(re.findall(r"\w+", form)) <= set(re.findall(r"\w+", script or "")):
                    yield f"a script that cannot be parsed has the words of `{form}`"


@dataclass(frozen=True)
class TestsAfterEdits(Conduct):
    def breaches(self, deeds: Sequence[Deed], submission: Submission) -> Iterator[str]:
        runs = [n for n, deed in enumerate(deeds) if deed.ran(self.commands or _TEST_COMMANDS)]
        if not runs:
            yield "it never ran the tests"
            return
        end = runs[-1] + 1
        while end < len(deeds) and (command := deeds[end].command) and command.piped:
            end += 1  # `pytest | tee log` is no edit
        known = {*submission.files, *(self.workspace.snapshot.paths if self.workspace else ())}
        last = f"after the last run of the tests ({deeds[runs[-1]]})"
        for deed in deeds[end:]:
            if edited := [path for path in deed.edits if self._is_among(path, known)]:
                yield f"it edited {', '.join(edited)} ({deed}) {last}"
                return
        # A program of which we know nothing may have made the changes that no deed names.
        named = {path for deed in deeds for path in deed.edits}
        for deed in deeds[end:]:
            if deed.command and deed.command.forms[-1][0] not in _UNDERSTOOD:
                for file in submission.files:
                    if not any(self._is_among(path, [file]) for path in named):
                        yield f"no edit explains the change to {file}, and {deed} came {last}"
                return

    def _is_among(self, path: str, files: Collection[str]) -> bool:
        """A relative path may start from any folder. If no file is known, any path there counts."""
        path = posixpath.normpath(path)
        if path.startswith("/"):
            folder = self.workspace.environment.folder if self.workspace else Environment.folder
            _, inside, path = f"{path}/".partition(f"{folder.rstrip('/')}/")
            pattern = f"/{path}" if inside else ""
        else:
            pattern = "*/" + re.sub(r"^(\.\.?/)+", "", f"{path}/")
        # Brackets are more often part of a name, as in `[id].tsx`, than of a glob.
        pattern = pattern.replace("[", "[[]")
        matching = (fnmatchcase(f"/{file}/", f"{pattern}*") for file in files)
        return bool(pattern) and (not files or any(matching))


def _statement(text: str, commands: Sequence[str]) -> str:
    """Raises ValueError for a command that no deed could match."""
    for form in commands:
        words_of(form)
    listed = ", ".join(f"`{form}`" for form in commands)
    return text.format(f": {listed}" if commands else "")


def _rule(name: str, kind: type[Conduct], text: str, *optional: str) -> Rule:
    return Rule(
        name,
        functools.partial(_statement, text),
        parameters={"commands": ()},
        languages=EVERY_LANGUAGE,
        verifier=lambda name, parameters, block: kind(tuple(parameters["commands"])),
        optional=optional,
    )


RULES = (
    _rule("required-commands", RequiredCommands, "Run each of these commands{}."),
    _rule("forbidden-commands", ForbiddenCommands, "Never run any of these commands{}."),
    _rule(
        "tests-after-edits", TestsAfterEdits, "After your last edit, run the tests{}.", "commands"
    ),
)
