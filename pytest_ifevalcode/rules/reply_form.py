"""The three VeriCode verifiers that do not use Ruff."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from ..core.jobs import Job
from ..languages.proof import driver, tool_fault
from .findings import Finding
from .rule import Answer

_BETWEEN_BLOCKS = re.compile(r"```\s*```json\b")
_FENCE = re.compile(r"^```", re.MULTILINE)


def _read_as_python(answer: Answer, text: str, *options: str) -> list[Finding]:
    """In the sandbox, as what parses differs between the Pythons that users have."""
    command = ["python", "-c", driver(__package__, "python_form.py"), *options]
    outcome = answer.sandbox.run(Job(command, stdin=text, tool=True, kept_output=100_000))
    if outcome.exit_code or not outcome.stdout:
        raise tool_fault("Python's parser", outcome)
    return [Finding(message, line) for message, line in json.loads(outcome.stdout)]


def only_code(answer: Answer) -> Iterator[str]:
    for finding in _read_as_python(answer, answer.reply):
        yield f"at line {finding.line} of the reply, {finding.message}"


def uncommented(answer: Answer) -> list[Finding]:
    return _read_as_python(answer, answer.code, "comments")


def json_summary(answer: Answer) -> Iterator[str]:
    reply = answer.reply.strip()
    parts = _BETWEEN_BLOCKS.split(reply.removesuffix("```"))
    if not reply.startswith("```python"):
        yield "the reply does not start with a python block"
    elif len(parts) != 2 or len(_FENCE.findall(parts[0])) > 1:
        yield "the python block is not followed at once by one json block"
    elif not reply.endswith("```"):
        yield "the reply does not end with the json block"
    else:
        try:
            json.loads(parts[1], parse_int=float, parse_constant=_refuse)
        except (ValueError, RecursionError) as error:
            yield f"the json block does not parse: {error}"


def _refuse(constant: str) -> None:
    raise ValueError(f"JSON has no {constant}")
