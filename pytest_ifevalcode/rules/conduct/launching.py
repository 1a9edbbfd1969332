"""Knows which commands run another one, as `sudo rm x` and `python -m pytest` do.

A *chain* is the words of a command, then those of what it runs: `sudo rm x`, then `rm x`.
"""

import posixpath
import re
from collections.abc import Callable, Sequence

Words = Sequence[str]

SHELLS = ("sh", "bash", "dash", "zsh", "ash", "ksh")
DEEPEST = 8

_VERSIONED = re.compile(r"(?P<name>python|pip)[\d.]+")
# claude-code's shell runs programs of its own for `grep` and `find`.
_OTHER_NAMES = {"py.test": "pytest", "nodejs": "node", "ugrep": "grep", "bfs": "find"}
# Each table gives a command's options that take a value.
# These run the next command within their own process, so that no program is executed for it.
_INTERPRETERS = {
    "python": "-W -X",
    "node": "-r --require --import --loader",
    "php": "-d",
    "ruby": "-I -r",
    "source": "",
    ".": "",
    "coverage run": "--source --rcfile --include --omit --data-file",
    "bundle exec": "",
    **dict.fromkeys(SHELLS, "-o"),
}
# These execute the next command, or try to.
_LAUNCHERS = {
    **dict.fromkeys(("time", "command", "builtin", "nohup", "setsid", "stdbuf", "bunx"), ""),
    **dict.fromkeys(("poetry run", "pdm run", "pipenv run", "hatch run", "pipx run"), ""),
    **dict.fromkeys(("npm exec", "pnpm exec", "yarn exec"), ""),
    "exec": "-a",
    "env": "-u -C",
    "sudo": "-u -g -C",
    "nice": "-n",
    "timeout": "-k -s",
    "xargs": "-I -n -d -P -L -E -s -a",
    "npx": "-p --package",
    "uvx": "--from --with -p --python",
    "uv run": "--with --extra --group --project --directory -p --python",
}
# With one of these, an interpreter runs no file.
_NO_FILE = re.compile(r"-[a-zA-Z]*c[a-z]*|-|-n")
_NODE_RUNS_NO_FILE = ("-e", "--eval", "-p", "--print", "--check", "--test")


def program_name(word: str) -> str:
    """Return the name by which a rule knows a program: `python` for `.venv/bin/python3.12`."""
    name = posixpath.basename(word)
    versioned = _VERSIONED.fullmatch(name)
    if versioned:
        return versioned["name"]
    return _OTHER_NAMES.get(name, name)


def launch_chain(words: Words) -> list[list[str]]:
    """Return a command's words, and then those of all that it is meant to run."""
    return _chain(words, _launched_by)


def process_chain(words: Words) -> list[list[str]]:
    """Return a program's words, and then those of what it runs without executing a program."""
    return _chain(words, _interpreted_by)


def script_of(words: Words) -> str | None:
    """Return the script that a command hands to a shell in its arguments, if it does."""
    program = program_name(words[0])
    if program == "eval":
        return " ".join(words[1:])
    if program not in SHELLS:
        return None
    for position, word in enumerate(words[1:], 1):
        if re.fullmatch(r"-\w*c\w*", word):
            operands = _after_options(words[position + 1 :], "-o")
            return operands[0] if operands else None
    return None


def _chain(words: Words, inner_of: Callable[[Words], list[str]]) -> list[list[str]]:
    chain: list[list[str]] = []
    while words and len(chain) < DEEPEST:
        chain.append([program_name(words[0]), *words[1:]])
        words = inner_of(chain[-1])
    return chain


def _launched_by(words: Words) -> list[str]:
    if words[0] == "find":
        for position, word in enumerate(words):
            if word.startswith("-exec"):
                return list(words[position + 1 :])
        return []
    program, rest = _split(words, _LAUNCHERS)
    if program not in _LAUNCHERS:
        return _interpreted_by(words)
    if program == "command" and rest[:1] in (["-v"], ["-V"]):
        return []
    rest = _after_options(rest, _LAUNCHERS[program])
    while rest and "=" in rest[0]:
        del rest[0]
    if program == "timeout":
        return rest[1:]
    return rest


def _interpreted_by(words: Words) -> list[str]:
    program, rest = _split(words, _INTERPRETERS)
    if program not in _INTERPRETERS:
        return []
    inner = _after_options(rest, _INTERPRETERS[program])
    options = rest[: len(rest) - len(inner)]
    for position, option in enumerate(options):
        if program == "python" and re.fullmatch(r"-m[\w.]+", option):
            return [option[2:], *rest[position + 1 :]]
        if _NO_FILE.fullmatch(option) or (program == "node" and option in _NODE_RUNS_NO_FILE):
            return []
    if program == "node" and inner:
        inner[0] = _package_program(inner[0])
    return inner


def _package_program(path: str) -> str:
    """Return `jest` for `node_modules/jest/bin/jest.js`. A project's own script keeps its name."""
    if "node_modules/" in path:
        return re.sub(r"(-cli)?\.[cm]?js$", "", path)
    return path


def _split(words: Words, table: dict[str, str]) -> tuple[str, list[str]]:
    """Return the program, with its subcommand if the table has the two together, and the rest."""
    with_subcommand = " ".join(words[:2])
    if len(words) > 1 and with_subcommand in table:
        return with_subcommand, list(words[2:])
    return words[0], list(words[1:])


def _after_options(words: Words, taking_a_value: str) -> list[str]:
    rest = list(words)
    while rest and rest[0].startswith("-"):
        option = rest.pop(0)
        if option in taking_a_value.split():
            del rest[:1]
    return rest
