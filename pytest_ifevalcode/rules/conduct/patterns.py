"""Matches the commands that ran against a rule's patterns, such as `git push --force*`."""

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
    """A pattern of Maven's or Gradle's that runs the tests, unless the command skips them."""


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
def words_of(pattern: str) -> Words:
    """Return the words of a pattern. Raises ValueError unless it is one command."""
    commands = []
    if not parse("shell", pattern).has_error:
        commands = list(commands_in(pattern))
    if len(commands) != 1 or len(commands[0].words) != len(shlex.split(pattern)):
        raise ValueError(
            f"{pattern!r} must be one command with its arguments: no pipe, redirection or variable"
        )
    return commands[0].words


def matches_any(chain: Sequence[Words], patterns: Iterable[str]) -> bool:
    """Tell whether a command, or one that it runs, matches any of the patterns."""
    idle_options = _IDLE.intersection(chain[-1])
    skips_tests = _SKIPS_TESTS.search(" ".join([*chain[-1], ""]))
    for pattern in patterns:
        pattern_words = words_of(pattern)
        if idle_options.difference(pattern_words):
            continue
        if skips_tests and isinstance(pattern, _BuildGoal):
            continue
        for words in chain:
            if _matches(words, pattern_words):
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


def _matches(words: Words, pattern_words: Words) -> bool:
    if not fnmatchcase(words[0], pattern_words[0]):
        return False
    words = _spelt(words)
    _, *arguments = _spelt(pattern_words)
    options = [word for word in arguments if word.startswith("-")]
    operands = [word for word in arguments if not word.startswith("-")]
    return _has_options(words, options) and _has_operands(words, operands)


def _has_options(words: Words, options: Words) -> bool:
    """Whether the command has the options, in any place, with letters joined or apart."""
    present = set()
    for word in words[1:]:
        present.update([word, word.partition("=")[0], *_flags(word)])
    for option in options:
        flags = _flags(option)
        if flags and present.issuperset(flags):
            continue
        if not any(fnmatchcase(word, option) for word in present):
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
    """Return `-r` and `-f` for `-rf`."""
    if not re.fullmatch("-[A-Za-z]+", word):
        return []
    return [f"-{letter}" for letter in word[1:]]
