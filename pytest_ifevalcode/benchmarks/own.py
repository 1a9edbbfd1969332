"""A team's own samples: a prompt with tests, rules or both, and any follow-up turns."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..core.benchmark import Benchmark, stated
from ..core.checks import Case, Check, Origin
from ..core.names import unknown
from ..core.replies import Prompt, SavedReply
from ..core.row import Row
from ..core.settings import Settings
from ..core.text import fenced
from ..languages import LANGUAGES
from ..verifiers.catalog import RuleCatalog
from ..verifiers.tests import CorrectnessTests
from .fields import REPLY_FIELDS, file_beside, language_in, names_in, replies_in
from .odd_rows import row_by_row
from .rule_lists import BoundRule, sample_rules, statements_of

MAX_TURNS = 50
_TURN_FIELDS = ("prompt", "tests", "reference", "entry_point", "rules")
_SAMPLE_FIELDS = ("id", "language", *_TURN_FIELDS, "tags", "turns")
_REPLY_FIELDS = (*REPLY_FIELDS, "english_response")
_FILE_NAME = re.compile(r"[\w./\\ -]+\.\w+")
_AGAIN = "Reply with the complete code again, in one code block."


class Own(Benchmark):
    name = "own"
    fields = ("id", "language", "prompt", "tests")

    def __init__(self, catalog: RuleCatalog) -> None:
        self._catalog = catalog

    def cases(self, rows: Iterable[Row], settings: Settings) -> Iterator[Case]:
        return row_by_row(
            rows,
            lambda row: [self._case(row, settings)],
            lambda row: row.identifier("id"),
            lambda row: language_in(row, "language"),
        )

    def _case(self, row: Row, settings: Settings) -> Case:
        _require_known_fields(row, _SAMPLE_FIELDS)
        language = language_in(row, "language")
        turns, checks = self._conversation(row, language, settings)
        if not checks and not settings.rules:
            raise row.error("a sample needs 'tests' or 'rules'")
        tags = _names(row, "tags")
        return Case(row.identifier("id"), language, checks, {"turns": turns}, tags=tags)

    def _conversation(
        self, sample: Row, language: str, settings: Settings
    ) -> tuple[list[dict[str, str]], list[Check]]:
        """A turn keeps the tests, rules, entry points and reference of the one before it."""
        rows = [sample, *_follow_ups(sample)]
        turns, checks = [], []
        tests, reference, entry_points = "", "", list[str]()
        uses: dict[frozenset[str], BoundRule] = {}
        for number, row in enumerate(rows, 1):
            turn = number if len(rows) > 1 else None
            tests = _tests(row, language) or tests
            reference = _code(row, "reference") or reference
            named = _names(row, "entry_point")
            entry_points = named or entry_points
            added = sample_rules(row, self._catalog, language)
            uses |= {use.names: use for use in added}
            text = _request(row, language, named, first=number == 1)
            statements = stated(statements_of(added))
            turns.append({"prompt": text + statements, "reference": reference})
            if tests:
                verifier = CorrectnessTests(
                    tests, settings.python_package, language=language, entry_points=entry_points
                )
                checks.append(Check("correctness", verifier, turn))
            for use in uses.values():
                checks.append(use.check(Origin.SAMPLE, language, entry_points, turn, self.block))
        return turns, checks

    def prompt(self, case: Case, replies: Sequence[str]) -> Prompt:
        turns = case.data["turns"]
        messages = [{"role": "user", "content": turns[0]["prompt"]}]
        for reply, turn in zip(replies, turns[1:], strict=False):
            messages.append({"role": "assistant", "content": reply})
            messages.append({"role": "user", "content": turn["prompt"]})
        return Prompt(messages, {"temperature": 0})

    def reference(self, case: Case, turn: int) -> str | None:
        code = case.data["turns"][turn - 1]["reference"]
        if code.lstrip().startswith("```"):
            return str(code)
        return fenced(code, case.language) if code else None

    def saved_replies(self, row: Row, settings: Settings) -> Iterator[SavedReply]:
        if not row.values.keys() & {"prompt", *_REPLY_FIELDS}:  # a sample need not have one
            row.require("reply")
        return replies_in(row, settings)


def _require_known_fields(row: Row, known: Sequence[str]) -> None:
    for name in row.values:
        if name not in known and name not in _REPLY_FIELDS:
            raise row.error(unknown("field", name, known), name)


def _follow_ups(sample: Row) -> list[Row]:
    listed: Any = sample.get("turns", [])
    if not isinstance(listed, list) or len(listed) >= MAX_TURNS:
        raise sample.error(f"'turns' must be a list of under {MAX_TURNS} follow-ups", "turns")
    rows = [sample.part({"prompt": each} if isinstance(each, str) else each) for each in listed]
    for row in rows:
        _require_known_fields(row, _TURN_FIELDS)
    return rows


def _request(row: Row, language: str, entry_points: Sequence[str], *, first: bool) -> str:
    if not (prompt := row.text("prompt").strip()):
        raise row.error("the field 'prompt' is empty", "prompt")
    form = (
        f"Write it in {LANGUAGES[language].title}, in one code block, with every import that the "
        "code needs."
    )
    define = f" Define {', '.join(entry_points)}." if entry_points else ""
    return f"{prompt}\n\n{form if first else _AGAIN}{define}"


def _code(row: Row, field: str) -> str:
    text = row.text(field, "")
    return file_beside(row, text.strip()) if _FILE_NAME.fullmatch(text.strip()) else text


def _tests(row: Row, language: str) -> str:
    tests, name = _code(row, "tests"), LANGUAGES[language].check_name
    if row.get("tests") is not None and name not in tests:
        raise row.error(f"the tests must define {name}", "tests")
    return tests


def _names(row: Row, field: str) -> list[str]:
    try:
        return names_in(row.get(field, []), field)
    except ValueError as error:
        raise row.error(error, field) from None
