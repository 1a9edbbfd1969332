"""A team's samples that ask for one block of code."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ..config.settings import SampleSettings
from ..core.checks import Case
from ..core.replies import Reply
from ..core.row import Row
from ..core.text import fenced
from ..languages import LANGUAGES
from .fields import Turn, file_beside, language_in, names_at, prompt_in
from .tests import CorrectnessTests

SAMPLE_FIELDS = TURN_FIELDS = ("prompt", "tests", "reference", "entry_point", "rules")
_FILE_NAME = re.compile(r"[\w./\\ -]+\.\w+")
_AGAIN = "Reply with the complete code again, in one code block."


def language_of(row: Row) -> str:
    return language_in(row, "language")


def turns_of(rows: Sequence[Row], case: Case, settings: SampleSettings) -> Iterator[Turn]:
    """A turn keeps the tests, entry points and reference of the one before it."""
    language = case.language
    tests, reference, entry_points = "", "", list[str]()
    for row in rows:
        tests = _tests(row, language) or tests
        reference = _code(row, "reference") or reference
        named = names_at(row, "entry_point")
        entry_points = named or entry_points
        request = _request(row, language, named, first=row is rows[0])
        verifier = None
        if tests:
            verifier = CorrectnessTests(
                tests, settings.python_package, language=language, entry_points=entry_points
            )
        yield Turn(request, {"reference": reference}, verifier, entry_points)


def reference_in(case: Case, turn: int) -> Reply | None:
    code = case.data["turns"][turn - 1]["reference"]
    if not code:
        return None
    return Reply(code if code.lstrip().startswith("```") else fenced(code, case.language))


def _request(row: Row, language: str, entry_points: Sequence[str], *, first: bool) -> str:
    form = (
        f"Write it in {LANGUAGES[language].title}, in one code block, with every import that the "
        "code needs."
    )
    define = f" Define {', '.join(entry_points)}." if entry_points else ""
    return f"{prompt_in(row)}\n\n{form if first else _AGAIN}{define}"


def _code(row: Row, field: str) -> str:
    text = row.text(field, "")
    return file_beside(row, text.strip()) if _FILE_NAME.fullmatch(text.strip()) else text


def _tests(row: Row, language: str) -> str:
    tests, name = _code(row, "tests"), LANGUAGES[language].check_name
    if row.get("tests") is not None and name not in tests:
        raise row.error(f"the tests must define {name}", "tests")
    return tests
