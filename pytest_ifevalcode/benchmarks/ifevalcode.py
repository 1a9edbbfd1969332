"""IFEvalCode: one question, one reply, a correctness check and an instruction check."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..config.settings import SampleSettings
from ..core.checks import Case, Check
from ..core.replies import Prompt, SavedReply
from ..core.row import Row
from ..data.sources import bundled_rows, hub_rows
from ..languages import LANGUAGES
from ..samples.benchmark import Benchmark
from ..samples.fields import language_in, replies_in
from ..samples.instruction import InstructionScript
from ..samples.odd_rows import row_by_row
from ..samples.tests import CorrectnessTests

HUB_NAME = "Multilingual-Multimodal-NLP/IfEvalCode-testset"
HUB_REVISION = "7d2918680c806a235beed1224b2dc726a6771021"
_REMINDERS = {
    "english": "Write it in {}, and include every import that the code needs.",
    "chinese": "请使用 {} 编写，并包含代码所需的全部导入语句。",
}


class IFEvalCode(Benchmark):
    name = "ifevalcode"
    datasets = ("ifevalcode", "starter")
    fields = ("programming_language", "check_correctness", "check_instruction")
    used_options = ("question_language", "python_package")

    def rows(self, dataset: str, settings: SampleSettings) -> Iterable[Row]:
        if dataset == "starter":
            return bundled_rows("ifevalcode.jsonl")
        return hub_rows(HUB_NAME, revision=HUB_REVISION, instead="starter")

    def cases(self, rows: Iterable[Row], settings: SampleSettings) -> Iterator[Case]:
        return row_by_row(
            rows,
            lambda row: [_case(row, settings)],
            lambda row: row.identifier("id"),
            _language,
        )

    def prompt(self, case: Case, replies: Sequence[str]) -> Prompt:
        return Prompt([{"role": "user", "content": case.data["prompt"]}], {"temperature": 0})

    def reference(self, case: Case, turn: int) -> str | None:
        return case.data["reference"] or None

    def saved_replies(self, row: Row, settings: SampleSettings) -> Iterator[SavedReply]:
        return replies_in(row, settings)


def _case(row: Row, settings: SampleSettings) -> Case:
    language = _language(row)
    question = row.required_text(f"{settings.question_language}_question")
    reminder = _REMINDERS[settings.question_language].format(LANGUAGES[language].title)
    data = {"prompt": f"{question}\n\n{reminder}", "reference": row.text("reference", "")}
    names = _entry_points(row)
    packages = settings.python_package
    facts = {"instruction_types": _instruction_types(row)}
    tests = CorrectnessTests(
        row.text("check_correctness"), packages, language=language, entry_points=names
    )
    script = InstructionScript(
        row.text("check_instruction"), packages, language=language, entry_points=names
    )
    checks = [
        Check("correctness", tests, facts=facts),
        Check("instruction", script, facts=facts),
    ]
    return Case(row.identifier("id"), language, checks, data)


def _language(row: Row) -> str:
    return language_in(row, "programming_language")


def _list_field(row: Row, field: str, kind: Any, described: str) -> Any:
    """Return a list, which an export may have turned into JSON text or a single value."""
    value = row.get(field, [])
    if isinstance(value, str):
        try:
            value = json.loads(value) if value.lstrip().startswith("[") else [value]
        except ValueError:
            raise row.error(f"the field {field!r} is not a JSON list") from None
    return row.part({field: value}).get_as(field, kind, described)


def _entry_points(row: Row) -> list[str]:
    row.require("entry_point")
    names = _list_field(row, "entry_point", list[str], "a list of names")
    return [name.strip() for name in names if name.strip()]


def _instruction_types(row: Row) -> list[str]:
    """Return the categories. They are free text, so `code style` and `Code_Style` are one."""
    categories = set()
    for entry in _list_field(row, "instruction_types", list, "a list"):
        if entry:
            category = entry[0] if isinstance(entry, list) else entry
            categories.add(re.sub(r"[\s_-]+", " ", str(category)).strip().lower())
    return sorted(categories)
