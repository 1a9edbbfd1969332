"""Reads a row of either subset, Repo or Comp, into a problem and its subproblems."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...core.errors import InputError
from ...core.row import Row, make_row
from .parsing import Style, TurnTest, is_call_pair, read_test

_DEEPEST = 9_999


@dataclass(frozen=True)
class Subproblem:
    """The function that one turn asks for."""

    name: str
    statement: str
    depth: int
    dependencies: list[str]
    """The functions of earlier turns that this one should call."""
    style: Style
    tests: list[TurnTest]
    solution: str

    @property
    def readable_tests(self) -> list[TurnTest]:
        return [test for test in self.tests if not test.unreadable]


@dataclass(frozen=True)
class Problem:
    subset: str
    description: str
    depth: int
    subproblems: Sequence[Subproblem]
    solution: str


def read_problem(row: Row) -> Problem:
    parts = list(subproblem_rows(row))
    # Comp's last turn reads stdin, so a call there marks Repo even without its `domain`.
    inputs = [str(test.get("input")) for test in _tests(parts[-1]) if isinstance(test, dict)]
    is_repo = row.get("domain") is not None or any(is_call_pair(text) for text in inputs)
    subproblems: list[Subproblem] = []
    for part in parts:
        style: Style = "value"
        if not is_repo:
            style = "stdin" if part is parts[-1] else "printed"
        earlier = [subproblem.name for subproblem in subproblems]
        subproblems.append(_read_subproblem(part, style, earlier))
    if row.get("overall-depth") is None:
        depth = max(subproblem.depth for subproblem in subproblems) + 1
    else:
        depth = row.whole_number("overall-depth", 1, _DEEPEST)
    subset = "repo" if is_repo else "comp"
    description = row.text("problem-description", "").strip()
    return Problem(subset, description, depth, subproblems, row.text("solution", ""))


def problem_id(row: Row) -> str:
    if row.get("problem-id") is None and row.get("task_id") is not None:
        return row.identifier("task_id")
    return row.identifier("problem-id")


def subproblem_rows(row: Row) -> Iterator[Row]:
    for number, part in enumerate(row.entries("subproblems"), 1):
        yield make_row(part, f"{row.where}, subproblem {number}")


def _read_subproblem(part: Row, style: Style, earlier: Sequence[str]) -> Subproblem:
    name = part.required_text("name")
    raw_names = part.get_as("dependencies", list[str], "a list of names", [])
    dependencies = dict.fromkeys(entry.strip() for entry in raw_names)
    tests = [read_test(number, entry, style) for number, entry in enumerate(_tests(part), 1)]
    if not name.isidentifier():
        cause = f"it calls {name!r}, which is not the name of a function"
        tests = [test._replace(unreadable=cause) for test in tests]
    if style == "stdin" and not any(test.output.strip() for test in tests):
        cause = "no test expects output, so doing nothing would pass"
        tests = [test._replace(unreadable=test.unreadable or cause) for test in tests]
    return Subproblem(
        name,
        part.text("statement").strip(),
        part.whole_number("depth", 0, _DEEPEST),
        [dependency for dependency in dependencies if dependency in earlier and dependency != name],
        style,
        tests,
        part.text("solution", ""),
    )


def _tests(part: Row) -> list[object]:
    return part.entries("test_code") if part.get("test_code") else []


class _Namesake(NamedTuple):
    name: str
    statements: list[str]


class SampleNames:
    """Tells apart the problems that share an id, in a data set and then in a file of replies."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._namesakes: dict[str, list[_Namesake]] = {}

    def assign(self, row: Row) -> str:
        """Return a name for the problem that no earlier one has."""
        shared_id = problem_id(row)
        name = shared_id
        namesakes = self._namesakes.setdefault(shared_id, [])
        number = max(len(namesakes), 1)
        while name in self._taken:
            number += 1
            name = f"{shared_id}-{number}"
        self._taken.add(name)
        with contextlib.suppress(InputError):  # an odd row needs its name too
            namesakes.append(_Namesake(name, _statements(row)))
        return name

    def find(self, row: Row) -> str:
        """Return the name of the problem that a row of replies answers.

        The authors' tools keep only one of two problems with the same id, so the statements decide.
        Where they do not, the problems are taken in rotation.
        """
        namesakes = self._namesakes.get(problem_id(row))
        if not namesakes:
            return problem_id(row)
        statements = _statements(row)
        matches = [namesake for namesake in namesakes if namesake.statements == statements]
        match = (matches or namesakes)[0]
        namesakes.remove(match)
        namesakes.append(match)
        return match.name


def _statements(row: Row) -> list[str]:
    return [part.text("statement", "").strip() for part in subproblem_rows(row)]
