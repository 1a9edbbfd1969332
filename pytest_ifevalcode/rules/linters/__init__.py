"""The rules that run a linter: `command` for any, and a short form for each that we know."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from ...core.text import fenced
from ..edit import matcher
from ..rule import EVERY_LANGUAGE, Block, Rule
from .command import CommandLinter
from .known import KnownLinter, Tool
from .tools import TOOLS

_MOST_STATED_CHARACTERS = 4000
_OPTIONAL = {"tools": (), "files": (), "suppressions": (), "text": ""}


def _state_settings(inputs: Sequence[tuple[str, str]]) -> str:
    """Quote short settings for the prompt, as a model cannot follow what it has not seen."""
    if sum(len(text) for _, text in inputs) > _MOST_STATED_CHARACTERS:
        return ""
    return "".join(f"\n{path} is:\n{fenced(text, '').rstrip()}" for path, text in inputs)


def _state_command(**given: Any) -> str:
    matcher(given["files"])
    command = given["run"].replace("{files}", "FILES")
    statement = f"Write code in which this check finds nothing: `{command}`."
    return given["text"] or statement + _state_settings(given["inputs"])


def _command(name: str, given: Mapping[str, Any], block: Block) -> CommandLinter:
    return CommandLinter(
        name=name,
        command=given["run"],
        tools=given["tools"],
        inputs=given["inputs"],
        globs=given["files"],
        suppressions=given["suppressions"],
        block=block,
    )


def _short_form(tool: Tool) -> Rule:
    """Make the rule that runs a known linter, such as `eslint` or `mypy`."""

    def state(**given: Any) -> str:
        matcher(given["files"])
        try:
            shlex.split(given["args"])
        except ValueError as error:
            raise ValueError(f"{tool.name}: 'args' cannot be read: {error}") from None
        options = f" with `{given['args']}`" if given["args"] else ""
        statement = f"Write code that passes {tool.title}{options}, and do not switch it off."
        return given["text"] or statement + _state_settings(given["config"])

    def verifier(name: str, given: Mapping[str, Any], block: Block) -> KnownLinter:
        return KnownLinter(
            name=tool.name,
            tool=tool,
            tools=given["tools"],
            inputs=given["config"],
            globs=given["files"],
            arguments=given["args"],
            paths=given["paths"],
            suppressions=given["suppressions"],
            block=block,
        )

    parameters = {"config": (), "args": "", "paths": (), **_OPTIONAL}
    return Rule(
        tool.name,
        state,
        parameters=parameters,
        languages=tool.languages,
        files=["config"],
        verifier=verifier,
        optional=list(parameters),
        picks_files=True,
    )


RULES = [
    Rule(
        "command",
        _state_command,
        parameters={"run": "", "inputs": (), **_OPTIONAL},
        languages=EVERY_LANGUAGE,
        files=["inputs"],
        verifier=_command,
        optional=["inputs", *_OPTIONAL],
    ),
]
RULES += [_short_form(tool) for tool in TOOLS.values()]
