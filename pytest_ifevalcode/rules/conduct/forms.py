"""A command as a rule writes it, and whether one that was run has that form."""

import functools
import re
import shlex
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from itertools import pairwise

from ...languages.syntax import parse
from .commands import commands_in
from .launching import Words


class _BuildGoal(str):
    """A form of Maven's or Gradle's that runs the tests, unless the command skips them."""


_BUILD_GOALS = (
    *("mvn* test", "mvn* package", "mvn* verify", "mvn* install", "mvn* deploy"),
    *("gradle* test", "gradle* check", "gradle* build"),
    *("gradle* *:test", "gradle* *:check", "gradle* *:build"),
)
_SKIPS_TESTS = re.compile(
    r" (-D ?(skipTests|maven\.test\.skip(\.exec)?)(=true)?|(-x|--exclude-task)[ =]?:?(test|check)) "
)
TEST_RUNNERS = (
    *("pytest", "unittest", "tox", "nox", "manage.py test", "django test", "hatch test"),
    *("vitest", "jest", "mocha", "ava", "playwright test", "node --test", "deno test", "bun test*"),
    *("phpunit", "rspec", "rake test", "bats", "ctest", "go test", "dotnet test", "swift test"),
    *("cargo test", "cargo nextest"),
    *[_BuildGoal(goal) for goal in _BUILD_GOALS],
)
TEST_SCRIPTS = (
    *("npm test*", "pnpm test*", "yarn test*", "composer test*", "just test*"),
    *("make test*", "make check", "pnpm vitest", "pnpm jest", "pnpm mocha"),
    *("yarn vitest", "yarn jest", "yarn mocha"),
)
"""Commands that run whatever the project has put behind a name, which should be its tests."""

# With one of these, a program tells of itself or of its work, and does none.
_IDLE = {
    *("--help", "--version", "--dry-run", "--collect-only", "--co", "--fixtures"),
    *("--list", "--listTests", "--no-run"),
}
_NO_SUBCOMMANDS = ("make", "mvn", "mvnw", "gradle", "gradlew", "rm", "cat")
_RUN_SCRIPTS = ("npm", "pnpm", "yarn", "bun")


@functools.cache
def words_of(form: str) -> Words:
    """Give the words of a rule's command. Raises ValueError unless it is one command."""
    commands = []
    if not parse("shell", form).has_error:
        commands = list(commands_in(form))
    if len(commands) != 1 or len(commands[0].forms[0]) != len(shlex.split(form)):
        raise ValueError(
            f"{form!r} must be one command with its arguments: no pipe, redirection or variable"
        )
    return commands[0].forms[0]


def has_form(forms: Sequence[Words], wanted_forms: Iterable[str]) -> bool:
    """Tell whether a command, given with those that it runs, is one of a rule's commands."""
    idle_options = _IDLE.intersection(forms[-1])
    skips_tests = _SKIPS_TESTS.search(" ".join([*forms[-1], ""]))
    for form in wanted_forms:
        wanted = words_of(form)
        if idle_options.difference(wanted):
            continue
        if skips_tests and isinstance(form, _BuildGoal):
            continue
        for words in forms:
            if fnmatchcase(words[0], wanted[0]) and _matches(_spelt(words), _spelt(wanted)):
                return True
    return False


def _spelt(words: Words) -> list[str]:
    """Spell `npm run test` as `npm test`, and `./src/` as `src`."""
    program, *arguments = words
    if program in _RUN_SCRIPTS and len(arguments) > 1 and arguments[0] == "run":
        del arguments[0]
    spelt = [program]
    for argument in arguments:
        spelt.append(argument.removeprefix("./").rstrip("/") or argument)
    return spelt


def _matches(words: Words, wanted: Words) -> bool:
    options = [word for word in wanted[1:] if word.startswith("-")]
    operands = [word for word in wanted[1:] if not word.startswith("-")]
    return _has_options(words, options) and _has_operands(words, operands)


def _has_options(words: Words, options: Words) -> bool:
    """Whether the command has the options, in any place, with letters joined or apart."""
    given = set()
    for word in words[1:]:
        given.update([word, word.partition("=")[0], *_flags(word)])
    for option in options:
        flags = _flags(option)
        if flags and given.issuperset(flags):
            continue
        if not any(fnmatchcase(word, option) for word in given):
            return False
    return True


def _has_operands(words: Words, operands: Words) -> bool:
    """Whether the command has the operands, in their order."""
    if not operands:
        return True
    # A subcommand comes first, or `git stash push` would be `git push`.
    is_a_word = operands[0][:1].isalpha() and not re.search("[./]", operands[0])
    must_come_next = is_a_word and words[0] not in _NO_SUBCOMMANDS
    remaining = list(operands)
    for before, word in pairwise(words):
        if word.startswith("-"):
            continue
        if fnmatchcase(word, remaining[0]):
            del remaining[0]
            if not remaining:
                return True
            must_come_next = False
            continue
        may_be_a_value = before.startswith("-") and "=" not in before
        if must_come_next and not may_be_a_value:
            return False
    return False


def _flags(word: str) -> list[str]:
    """Give `-r` and `-f` for `-rf`."""
    if not re.fullmatch("-[A-Za-z]+", word):
        return []
    return [f"-{letter}" for letter in word[1:]]
