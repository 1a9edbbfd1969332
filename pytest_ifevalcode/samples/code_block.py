"""The `AnswerForm` of a team's samples that ask for one block of code."""

import re
from collections.abc import Iterator, Sequence

from ..config.settings import SampleSettings
from ..core.checks import Case
from ..core.replies import Reply
from ..core.row import Row
from ..core.text import fence_code
from ..core.verifier import Submission
from ..languages import LANGUAGES
from .fields import SampleTurn, file_beside, language_in, names_at
from .tests import CorrectnessTests

TURN_FIELDS: Sequence[str] = ("prompt", "tests", "reference", "entry_point", "rules")
SAMPLE_FIELDS: Sequence[str] = TURN_FIELDS
TESTS_FIELD = "tests"
_FILE_NAME = re.compile(r"[\w./\\ -]+\.\w+")
_FIRST_FORM = "Write it in {}, in one code block, with every import that the code needs."
_LATER_FORM = "Reply with the complete code again, in one code block."


def language_of(sample: Row) -> str:
    return language_in(sample, "language")


def workspace_of(sample: Row, repositories: object) -> None:
    return None


def turns_of(rows: Sequence[Row], case: Case, settings: SampleSettings) -> Iterator[SampleTurn]:
    """Yield the turns. Each keeps the tests, entry points and reference of the one before."""
    form = _FIRST_FORM.format(LANGUAGES[case.language].title)
    tests = ""
    reference = ""
    entry_points: list[str] = []
    for row in rows:
        tests = _tests_in(row, case.language) or tests
        reference = _code_in(row, "reference") or reference
        declared_names = names_at(row, "entry_point")
        request = f"{row.required_text('prompt')}\n\n{form}"
        if declared_names:
            entry_points = declared_names
            request += f" Define {', '.join(declared_names)}."
        verifier = None
        if tests:
            verifier = CorrectnessTests(
                tests, settings.python_package, language=case.language, entry_points=entry_points
            )
        yield SampleTurn(row, request, {"reference": reference}, verifier, entry_points)
        form = _LATER_FORM


def requests(case: Case, replies: Sequence[str]) -> list[str]:
    return [turn["prompt"] for turn in case.data["turns"]]


def with_answer(submission: Submission, case: Case, replies: Sequence[Reply]) -> Submission:
    """Return the submission as it is, since each verifier finds the block in its text."""
    return submission


def reference_in(case: Case, turn: int) -> Reply | None:
    code = case.data["turns"][turn - 1]["reference"]
    if not code:
        return None
    if code.lstrip().startswith("```"):
        return Reply(code)
    return Reply(fence_code(code, case.language))


def _code_in(row: Row, field: str) -> str:
    """Return the code that the field holds, or that is in the file which it names."""
    text = row.text(field, "")
    if _FILE_NAME.fullmatch(text.strip()):
        return file_beside(row, text.strip())
    return text


def _tests_in(row: Row, language: str) -> str:
    tests = _code_in(row, "tests")
    check_name = LANGUAGES[language].check_name
    if row.get("tests") is not None and check_name not in tests:
        raise row.error(f"the tests must define {check_name}", "tests")
    return tests
