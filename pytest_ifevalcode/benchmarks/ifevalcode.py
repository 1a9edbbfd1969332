"""IFEvalCode: one question, one reply, a correctness check and an instruction check."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from ..core.benchmark import Benchmark
from ..core.checks import Case, Check, Kind, Verdict
from ..core.jobs import Sandbox, Toolchain
from ..core.names import language_named
from ..core.replies import Prompt, Reply, SavedReply
from ..core.row import Row
from ..core.settings import Settings
from ..data.sources import bundled_rows, hub_rows
from ..languages import LANGUAGES
from ..languages.extraction import find_code
from ..verifiers.instruction import instruction_toolchains, judge_instruction, probe_instruction
from ..verifiers.tests import NO_CODE, correctness_toolchains, judge_correctness, probe
from .odd_rows import row_by_row

HUB_NAME = "Multilingual-Multimodal-NLP/IfEvalCode-testset"
HUB_REVISION = "7d2918680c806a235beed1224b2dc726a6771021"
REPLY_FIELDS = ("reply", "response")
_REMINDERS = {
    "english": "Write it in {}, and include every import that the code needs.",
    "chinese": "请使用 {} 编写，并包含代码所需的全部导入语句。",
}


class IFEvalCode(Benchmark):
    name = "ifevalcode"
    datasets: Collection[str] = ("ifevalcode", "starter")
    fields: Collection[str] = ("programming_language", "check_correctness", "check_instruction")
    _language_field = "programming_language"

    def rows(self, dataset: str, settings: Settings) -> Iterable[Row]:
        if dataset == "starter":
            return bundled_rows("ifevalcode.jsonl")
        return hub_rows(HUB_NAME, revision=HUB_REVISION, instead="starter")

    def cases(self, rows: Iterable[Row], settings: Settings) -> Iterator[Case]:
        return row_by_row(
            rows,
            lambda row: [self._case(row, settings)],
            lambda row: row.identifier("id"),
            self._language,
        )

    def _language(self, row: Row) -> str:
        try:
            return language_named(row.text(self._language_field))
        except ValueError as error:
            raise row.error(error, self._language_field) from None

    def _case(self, row: Row, settings: Settings) -> Case:
        language = self._language(row)
        field = f"{settings.question_language}_question"
        if not (question := row.text(field).strip()):
            raise row.error(f"the field {field!r} is empty")
        reminder = _REMINDERS[settings.question_language].format(LANGUAGES[language].title)
        data = {"prompt": f"{question}\n\n{reminder}", "reference": row.text("reference", "")}
        shared = {
            "language": language,
            "entry_points": _entry_points(row),
            "packages": list(settings.python_package),
        }
        facts = {"instruction_types": _instruction_types(row)}
        kinds: tuple[Kind, ...] = ("correctness", "instruction")
        checks = [
            Check(kind, {**shared, "source": row.text(f"check_{kind}")}, facts=facts)
            for kind in kinds
        ]
        return Case(row.identifier("id"), language, checks, data)

    def prompt(self, case: Case, replies: Sequence[str]) -> Prompt:
        return Prompt([{"role": "user", "content": case.data["prompt"]}], {"temperature": 0})

    def judge(self, check: Check, replies: Sequence[str], sandbox: Sandbox) -> Verdict:
        spec = check.spec
        code = find_code(replies[-1], spec["language"], spec["entry_points"])
        if check.kind == "correctness":
            return judge_correctness(
                sandbox,
                spec["language"],
                code,
                spec["source"],
                spec["entry_points"],
                spec["packages"],
            )
        verdict = judge_instruction(sandbox, replies[-1], spec["source"], spec["packages"])
        return NO_CODE if code is None and verdict.status != "error" else verdict

    def toolchains(self, check: Check) -> Sequence[Toolchain]:
        spec = check.spec
        if check.kind == "correctness":
            return correctness_toolchains(spec["language"], spec["packages"])
        return instruction_toolchains(spec["source"], spec["packages"])

    def probe(self, check: Check, sandbox: Sandbox) -> None:
        if check.kind == "correctness":
            probe(sandbox, check.spec["language"])
        else:
            probe_instruction(sandbox)

    def flaws(self, check: Check) -> Iterator[str]:
        source = re.sub(r"(?m)^\s*#.*", "", check.spec["source"])
        header = re.search(r"def check_instruction\(\s*(\w+)", source)
        if check.kind != "instruction" or not header:
            return
        if not re.search(r"assert|raise|exit|return\b(?! *(?:True|None|$))", source, re.M):
            yield "it never asserts, raises or returns false, so any answer passes"
        elif not re.search(rf"\b{header[1]}\b", source[header.end() :]):
            yield "it never looks at the reply, so every answer gets the same verdict"

    def reference(self, case: Case, turn: int) -> str | None:
        return case.data["reference"] or None

    def saved_replies(self, row: Row, settings: Settings) -> Iterator[SavedReply]:
        """The authors' form, or the plain one that people write."""
        names = (f"{settings.question_language}_response", *REPLY_FIELDS)
        if name := next((each for each in names if row.get(each) is not None), None):
            turn, epoch = (_ordinal(row, each) for each in ("turn", "epoch"))
            yield SavedReply(row.identifier("id"), Reply(row.text(name)), turn=turn, epoch=epoch)


def _ordinal(row: Row, field: str) -> int:
    text = row.identifier(field) if row.get(field) is not None else "1"
    if not (text.isascii() and text.isdecimal() and 0 < len(text.lstrip("0")) < 9):
        raise row.error(f"the field {field!r} must be a whole number, 1 or more", field)
    return int(text)


def _listed(row: Row, field: str) -> list[Any]:
    """A list, which an export may have turned into JSON text or a single value."""
    value = row.get(field, [])
    if isinstance(value, str):
        try:
            value = json.loads(value) if value.lstrip().startswith("[") else [value]
        except ValueError:
            raise row.error(f"the field {field!r} is not a JSON list") from None
    if not isinstance(value, list):
        raise row.error(f"the field {field!r} must be a list")
    return value


def _entry_points(row: Row) -> list[str]:
    row.require("entry_point")
    names = _listed(row, "entry_point")
    if not all(isinstance(name, str) for name in names):
        raise row.error("the field 'entry_point' must be a list of names")
    return [name.strip() for name in names if name.strip()]


def _instruction_types(row: Row) -> list[str]:
    """The categories, which are free text: `code style` and `Code_Style` are one."""
    pairs = _listed(row, "instruction_types")
    categories = (pair[0] if isinstance(pair, list) else pair for pair in pairs if pair)
    return sorted({re.sub(r"[\s_-]+", " ", str(each)).strip().lower() for each in categories})
