"""Reads a record of either subset into a problem and its turns."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...core.errors import InputError
from ...core.row import Row, make_row
from .spellings import Style, Test, is_call_pair, read_test


@dataclass(frozen=True)
class Turn:
    name: str
    statement: str
    depth: int
    dependencies: list[str]
    """Those that an earlier turn wrote."""
    style: Style
    tests: list[Test]
    solution: str

    @property
    def readable(self) -> list[Test]:
        return [test for test in self.tests if "unreadable" not in test]


@dataclass(frozen=True)
class Problem:
    subset: str
    description: str
    depth: int
    turns: Sequence[Turn]
    solution: str


def read_problem(row: Row) -> Problem:
    parts = list(subproblems(row))
    # Comp's last turn reads stdin, so a call there tells Repo even without its `domain`.
    inputs = (test.get("input") for test in _tests(parts[-1]) if isinstance(test, dict))
    repo = row.get("domain") is not None or any(is_call_pair(str(each)) for each in inputs)
    turns: list[Turn] = []
    for part in parts:
        style: Style = "value" if repo else "stdin" if part is parts[-1] else "printed"
        turns.append(_read_turn(part, style, [turn.name for turn in turns]))
    levels = max(turn.depth for turn in turns) + 1
    depth = levels if row.get("overall-depth") is None else _whole(row, "overall-depth", least=1)
    description = row.text("problem-description", "").strip()
    return Problem("repo" if repo else "comp", description, depth, turns, row.text("solution", ""))


def problem_id(row: Row) -> str:
    other = row.get("problem-id") is None and row.get("task_id") is not None
    return row.identifier("task_id" if other else "problem-id")


def subproblems(row: Row) -> Iterator[Row]:
    parts = row.require("subproblems")
    if not isinstance(parts, list) or not parts:
        raise row.error("the field 'subproblems' must be a list of one or more")
    for number, part in enumerate(parts, 1):
        yield make_row(part, f"{row.place}, subproblem {number}")


def _read_turn(part: Row, style: Style, earlier: Sequence[str]) -> Turn:
    if not (name := part.text("name").strip()):
        raise part.error("the field 'name' is empty")
    wanted = part.get("dependencies", [])
    if not isinstance(wanted, list) or not all(isinstance(each, str) for each in wanted):
        raise part.error("the field 'dependencies' must be a list of names")
    names = dict.fromkeys(each.strip() for each in wanted)
    tests = [read_test(number, entry, style) for number, entry in enumerate(_tests(part), 1)]
    if not name.isidentifier():
        for test in tests:
            test["unreadable"] = f"it calls {name!r}, which is not the name of a function"
    if style == "stdin" and not any(test["output"].strip() for test in tests):
        for test in tests:
            test.setdefault("unreadable", "no test expects output, so doing nothing would pass")
    return Turn(
        name,
        part.text("statement").strip(),
        _whole(part, "depth", least=0),
        [each for each in names if each in earlier and each != name],
        style,
        tests,
        part.text("solution", ""),
    )


def _tests(part: Row) -> list[object]:
    tests = part.get("test_code") or []
    if not isinstance(tests, list):
        raise part.error("the field 'test_code' must be a list of {input, output}")
    return tests


def _whole(row: Row, field: str, *, least: int) -> int:
    text = row.identifier(field)
    if not text.isdecimal() or not least <= float(text) < 10_000:
        raise row.error(f"the field {field!r} must be a whole number from {least} to 9,999")
    return int(text)


class SampleNames:
    """Tells apart the problems that share an id, in a data set and then in a file of replies."""

    def __init__(self) -> None:
        self._given: set[str] = set()
        self._twins: dict[str, list[tuple[str, list[str]]]] = {}

    def give(self, row: Row) -> str:
        name = shared = problem_id(row)
        twins = self._twins.setdefault(shared, [])
        number = max(len(twins), 1)
        while name in self._given:
            number += 1
            name = f"{shared}-{number}"
        self._given.add(name)
        with contextlib.suppress(InputError):  # an odd row needs its name too
            twins.append((name, _statements(row)))
        return name

    def find(self, row: Row) -> str:
        """By its statements, as the authors' tools keep only one of two twins; else in turn."""
        if not (twins := self._twins.get(problem_id(row))):
            return problem_id(row)
        statements = _statements(row)
        found = next((twin for twin in twins if twin[1] == statements), twins[0])
        twins.remove(found)
        twins.append(found)
        return found[0]


def _statements(row: Row) -> list[str]:
    return [part.text("statement", "").strip() for part in subproblems(row)]
