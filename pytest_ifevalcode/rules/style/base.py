"""Makes a rule from a function of the syntax tree, and fails code that it could not read."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from ...languages import LANGUAGES
from ...languages.reading.paths import split
from ...languages.reading.queries import Queries
from ...languages.reading.tree import read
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
    spares_given: bool = False,
    **fields: Any,
) -> Callable[[Verify], Rule]:
    """Decorates verify(tree, **parameters). With `spares_given`, it also gets the task's names.

    The rule is for the languages that declare every query that it `reads`. In any other it would
    find nothing, and so pass all code.
    """
    languages = tuple(name for name, each in LANGUAGES.items() if all(reads(each.queries)))

    def rule(verify: Verify) -> Rule:
        def verify_answer(answer: Answer, **parameters: Any) -> list[Finding]:
            tree = read(answer.language, answer.code)
            if not tree.is_whole:
                return [Finding("this code is too tangled to read", unread=True)]
            if spares_given:
                parameters["given"] = {part for name in answer.entry_points for part in split(name)}
            found = dict.fromkeys(verify(tree, **parameters))
            if tree.unread_line:
                said = f"this is not {answer.language} code that the rule can read"
                found[Finding(said, tree.unread_line)] = None
            return sorted(found, key=lambda finding: finding.line or 0)

        return Rule(name, statement, verify_answer, languages=languages, **fields)

    return rule
