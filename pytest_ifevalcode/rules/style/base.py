"""Turns a function of a syntax tree into a rule, which fails code that it cannot read."""

from collections.abc import Callable, Iterable
from typing import Any

from ...languages import LANGUAGES, read
from ...languages.reading.paths import split
from ...languages.reading.tree import Queries
from ..findings import Finding
from ..rule import Answer, Rule

Verify = Callable[..., Iterable[Finding]]
WHAT_A_CONSTANT_IS = (
    "A constant is declared const, final or readonly, or in Python, PHP and shell is an UPPER_CASE "
    "name that is assigned once."
)


def tree_rule(
    name: str,
    statement: str | Callable[..., str],
    *,
    reads: Callable[[Queries], Iterable[object]],
    spares_task_names: bool = False,
    **fields: Any,
) -> Callable[[Verify], Rule]:
    """Make a rule of the function `verify(tree, **parameters)` that it decorates.

    The rule is for the languages that declare every query that it `reads`. In any other it would
    find nothing, and so pass all code. With `spares_task_names`, the function is also passed
    `task_names`, the names that the task chose.
    """
    languages = []
    for language_name, language in LANGUAGES.items():
        if all(reads(language.queries)):
            languages.append(language_name)

    def make_rule(verify: Verify) -> Rule:
        def verify_answer(answer: Answer, **parameters: Any) -> list[Finding]:
            tree = read(answer.language, answer.code)
            if not tree.is_whole:
                return [Finding("this code is too tangled to read", unread=True)]
            if spares_task_names:
                parameters["task_names"] = _names_in(answer.entry_points)
            findings = list(verify(tree, **parameters))
            if tree.unread_line:
                message = f"this is not {answer.language} code that the rule can read"
                findings.append(Finding(message, tree.unread_line))
            distinct = dict.fromkeys(findings)
            return sorted(distinct, key=lambda finding: finding.line or 0)

        return Rule(name, statement, verify_answer, languages=tuple(languages), **fields)

    return make_rule


def _names_in(entry_points: Iterable[str]) -> set[str]:
    names: set[str] = set()
    for entry_point in entry_points:
        names.update(split(entry_point))
    return names
