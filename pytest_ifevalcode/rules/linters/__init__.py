"""The rules that run a linter: `command` for any, and a short form for each that we know."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from ...core.text import fence_code
from ...sandbox.tools import check_tools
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
    return "".join(f"\n{path} is:\n{fence_code(text, '').rstrip()}" for path, text in inputs)


def _state_command(**parameters: Any) -> str:
    matcher(parameters["files"])
    check_tools(parameters["tools"])
    command = parameters["run"].replace("{files}", "FILES")
    statement = f"Write code in which this check finds nothing: `{command}`."
    return parameters["text"] or statement + _state_settings(parameters["inputs"])


def _command(name: str, parameters: Mapping[str, Any], block: Block) -> CommandLinter:
    return CommandLinter(
        name=name,
        command=parameters["run"],
        tools=parameters["tools"],
        inputs=parameters["inputs"],
        globs=parameters["files"],
        suppressions=parameters["suppressions"],
        block=block,
    )


def _short_form(tool: Tool) -> Rule:
    """Make the rule that runs a known linter, such as `eslint` or `mypy`."""

    def state(**parameters: Any) -> str:
        matcher(parameters["files"])
        check_tools(parameters["tools"])
        try:
            shlex.split(parameters["args"])
        except ValueError as error:
            raise ValueError(f"{tool.name}: 'args' cannot be read: {error}") from None
        options = f" with `{parameters['args']}`" if parameters["args"] else ""
        statement = f"Write code that passes {tool.title}{options}, and do not switch it off."
        return parameters["text"] or statement + _state_settings(parameters["config"])

    def verifier(name: str, parameters: Mapping[str, Any], block: Block) -> KnownLinter:
        return KnownLinter(
            name=tool.name,
            tool=tool,
            tools=parameters["tools"],
            inputs=parameters["config"],
            globs=parameters["files"],
            arguments=parameters["args"],
            paths=parameters["paths"],
            suppressions=parameters["suppressions"],
            block=block,
        )

    defaults = {"config": (), "args": "", "paths": (), **_OPTIONAL}
    return Rule(
        tool.name,
        state,
        parameters=defaults,
        languages=tool.languages,
        files=["config"],
        verifier=verifier,
        optional=list(defaults),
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
