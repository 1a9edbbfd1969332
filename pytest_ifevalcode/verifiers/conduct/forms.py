"""A command as a rule writes it, and whether one that was run has that form."""

from __future__ import annotations

import functools
import re
import shlex
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import pairwise

from ...languages.syntax import parse
from .commands import Command, commands_in

# With one of these, a program tells of itself or of its work, and does none.
_IDLE = {
    *("--help", "--version", "--dry-run", "--collect-only", "--co", "--fixtures"),
    *("--list", "--listTests", "--no-run"),
}
_NO_SUBCOMMANDS = ("make", "mvn", "mvnw", "gradle", "gradlew", "rm", "cat")
_RUN_SCRIPTS = ("npm", "pnpm", "yarn", "bun")


@functools.cache
def words_of(form: str) -> Sequence[str]:
    """Raises ValueError unless it is one command."""
    commands = [] if parse("shell", form).has_error else list(commands_in(form))
    if len(commands) != 1 or len(commands[0].forms[0]) != len(shlex.split(form)):
        raise ValueError(
            f"{form!r} must be one command with its arguments: no pipe, redirection or variable"
        )
    return commands[0].forms[0]


def has_form(command: Command, form: str) -> bool:
    wanted = words_of(form)
    if _IDLE.intersection(command.forms[-1]).difference(wanted):
        return False
    return any(_matches(_spelt(words), _spelt(wanted)) for words in command.forms)


def _spelt(words: Sequence[str]) -> list[str]:
    """`npm run test` is `npm test`, and `./src/` is `src`."""
    program, *rest = words
    if program in _RUN_SCRIPTS and rest[1:] and rest[0] == "run":
        del rest[0]
    return [program, *(word.removeprefix("./").rstrip("/") or word for word in rest)]


def _matches(words: Sequence[str], wanted: Sequence[str]) -> bool:
    """The wanted options are anywhere among its own, and the other words come in their order."""
    if not fnmatchcase(words[0], wanted[0]):
        return False
    given = {each for word in words[1:] for each in (word, word.partition("=")[0], *_flags(word))}
    for option in (each for each in wanted[1:] if each.startswith("-")):
        apart = _flags(option) and given.issuperset(_flags(option))
        if not apart and not any(fnmatchcase(each, option) for each in given):
            return False
    operands = [each for each in wanted[1:] if not each.startswith("-")]
    # A subcommand comes first, or `git stash push` would be `git push`.
    leads = bool(operands) and operands[0][:1].isalpha() and not re.search("[./]", operands[0])
    leads &= words[0] not in _NO_SUBCOMMANDS
    for before, word in pairwise(words):
        if not operands or word.startswith("-"):
            continue
        if fnmatchcase(word, operands[0]):
            operands, leads = operands[1:], False
        elif leads and (not before.startswith("-") or "=" in before):  # or it is an option's value
            return False
    return not operands


def _flags(word: str) -> list[str]:
    """`-r` and `-f` for `-rf`."""
    return [f"-{letter}" for letter in word[1:]] if re.fullmatch("-[A-Za-z]+", word) else []
