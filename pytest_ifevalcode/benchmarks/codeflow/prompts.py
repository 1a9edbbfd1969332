"""The prompts of both modes. Every turn is asked in one fresh message, with no history."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...core.text import fence_code
from .judging import codes_of
from .parsing import written_call
from .problems import Problem, Subproblem

_LONGEST_EXAMPLE = 4000
_STDIN = (
    "`{}` takes no arguments. It reads the whole input from standard input, and prints the "
    "answer. Do not call it yourself."
)


def briefs(problem: Problem, *, examples: bool) -> list[dict[str, str]]:
    """Return what the model is told about each function. The last one never has an example."""
    entries = []
    for part in problem.subproblems:
        with_example = examples and part is not problem.subproblems[-1]
        entries.append({"name": part.name, "text": _brief(part, with_example=with_example)})
    return entries


def multi_turn(data: Mapping[str, Any], replies: Sequence[str]) -> str:
    sections = ["You are solving a problem in Python, one function at a time.", _problem(data)]
    names = [brief["name"] for brief in data["briefs"]]
    earlier = "\n".join(fence_code(code, "python") for code in codes_of(replies, names) if code)
    if earlier:
        sections.append(
            f"## Your code so far\n\nIt is already loaded; do not repeat it.\n\n{earlier}"
        )
    brief = data["briefs"][len(replies)]
    sections.append(f"## Now write `{brief['name']}`\n\n{brief['text']}")
    sections.append(
        "Reply with one Python code block that holds this function and the imports that it needs, "
        "and no example calls."
    )
    return _join(sections)


def single_turn(data: Mapping[str, Any]) -> str:
    sections = ["Solve this problem in Python, by writing all the functions below.", _problem(data)]
    for brief in data["briefs"]:
        sections.append(f"## Write `{brief['name']}`\n\n{brief['text']}")
    sections.append(
        "Reply with one Python code block that holds all these functions and the imports that they "
        "need, and no example calls."
    )
    return _join(sections)


def _problem(data: Mapping[str, Any]) -> str:
    return f"## The problem\n\n{data['description']}" if data["description"] else ""


def _brief(part: Subproblem, *, with_example: bool) -> str:
    sections = [part.statement]
    if part.dependencies:
        dependencies = ", ".join(f"`{name}`" for name in part.dependencies)
        sections.append(f"Build it on your own {dependencies}, by calling them.")
    if part.style == "stdin":
        sections.append(_STDIN.format(part.name))
    if with_example:
        sections.append(_example(part))
    return _join(sections)


def _example(part: Subproblem) -> str:
    for test in part.readable_tests:
        if len(test.input + test.output) <= _LONGEST_EXAMPLE:
            call = written_call(part.name, test.input)
            if part.style == "printed":
                call = f"print({call})"
            return "For example:\n\n" + fence_code(f">>> {call}\n{test.output}", "pycon")
    return ""


def _join(sections: Sequence[str]) -> str:
    return "\n\n".join(section.rstrip() for section in sections if section)
