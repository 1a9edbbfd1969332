"""The prompts of both modes. Each is one fresh message."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ...core.text import fenced
from .judging import codes_of
from .problems import Problem, Turn
from .spellings import written_call

_LONGEST_EXAMPLE = 4000
_STDIN = (
    "`{}` takes no arguments. It reads the whole input from standard input, and prints the "
    "answer. Do not call it yourself."
)


def briefs(problem: Problem, *, examples: bool) -> list[dict[str, str]]:
    """What the model is told about each function."""
    return [
        {"name": turn.name, "text": _brief(turn, examples and turn is not problem.turns[-1])}
        for turn in problem.turns
    ]


def multi_turn(data: Mapping[str, Any], replies: Sequence[str]) -> str:
    turns = data["briefs"]
    turn = turns[len(replies)]
    codes = filter(None, codes_of(replies, [each["name"] for each in turns]))
    earlier = "\n".join(fenced(code, "python") for code in codes)
    return _sections(
        "You are solving a problem in Python, one function at a time.",
        data["description"] and f"## The problem\n\n{data['description']}",
        earlier and f"## Your code so far\n\nIt is already loaded; do not repeat it.\n\n{earlier}",
        f"## Now write `{turn['name']}`\n\n{turn['text']}",
        "Reply with one Python code block that holds this function and the imports that it needs, "
        "and no example calls.",
    )


def single_turn(data: Mapping[str, Any]) -> str:
    return _sections(
        "Solve this problem in Python, by writing all the functions below.",
        data["description"] and f"## The problem\n\n{data['description']}",
        *(f"## Write `{turn['name']}`\n\n{turn['text']}" for turn in data["briefs"]),
        "Reply with one Python code block that holds all these functions and the imports that they "
        "need, and no example calls.",
    )


def _brief(turn: Turn, with_example: bool) -> str:
    dependencies = ", ".join(f"`{name}`" for name in turn.dependencies)
    return _sections(
        turn.statement,
        dependencies and f"Build it on your own {dependencies}, by calling them.",
        _STDIN.format(turn.name) if turn.style == "stdin" else "",
        _example(turn) if with_example else "",
    )


def _example(turn: Turn) -> str:
    for test in turn.readable:
        if len(test["input"] + test["output"]) <= _LONGEST_EXAMPLE:
            call = written_call(turn.name, test["input"])
            call = f"print({call})" if turn.style == "printed" else call
            return "For example:\n\n" + fenced(f">>> {call}\n{test['output']}", "pycon")
    return ""


def _sections(*parts: str) -> str:
    return "\n\n".join(part.rstrip() for part in parts if part)
