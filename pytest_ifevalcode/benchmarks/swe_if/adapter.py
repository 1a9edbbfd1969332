"""What Big and Live share: conversations, instruction checks and the authors' reply files."""

from __future__ import annotations

import random
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ...config.settings import SampleSettings
from ...core.checks import Case, Check
from ...core.replies import Prompt, Reply, SavedReply
from ...core.row import Row
from ...core.scores import Record, Score
from ...core.verifier import Verifier
from ...data.sources import bundled_rows, hub_rows
from ...rules.vericode import VeriCodeInstruction
from ...samples.benchmark import Benchmark
from ...samples.odd_rows import row_by_row
from .instructions import Instruction, instructions_of
from .scores import scores

HUB_NAME = "MingZhong/SWE-IF"
SYSTEM_PROMPT = (
    "You write Python. Either reply with bare code and nothing else, or put the whole solution in "
    "the first fenced code block of your reply. Every requirement in the conversation stays in "
    "force, and the code must keep working. Give the complete code, with its imports, in every "
    "reply, even when nothing has to change."
)


@dataclass(frozen=True)
class Task:
    id: str
    question: str
    tests: Verifier
    reference: str
    """A reply, or nothing."""
    tags: Sequence[str] = ()


class SweIf(Benchmark):
    kind: str
    temperature: float
    used_options = (
        "mode",
        "instructions",
        "shuffle_instructions",
        "composite_weight",
        "python_package",
    )

    @abstractmethod
    def task(self, row: Row, settings: SampleSettings) -> Task: ...

    def rows(self, dataset: str, settings: SampleSettings) -> Iterable[Row]:
        if dataset.startswith("starter"):
            return bundled_rows(f"{self.kind}.jsonl")
        return hub_rows(HUB_NAME, config=f"{self.kind}_swe_if", instead=f"starter-{self.kind}")

    def cases(self, rows: Iterable[Row], settings: SampleSettings) -> Iterator[Case]:
        return row_by_row(rows, lambda row: self._cases_of(row, settings), _task_id)

    def _cases_of(self, row: Row, settings: SampleSettings) -> Iterator[Case]:
        task, instructions = self.task(row, settings), instructions_of(row)
        counts = settings.instructions or [len(instructions)]
        if max(counts) > len(instructions):
            raise row.error(
                f"--ifevalcode-instructions asks for {max(counts)}, but this task has "
                f"{len(instructions)}; 'ifevalcode attach' adds instructions to a file"
            )
        if settings.shuffle_instructions is not None:
            random.Random(f"{settings.shuffle_instructions} {task.id}").shuffle(instructions)
        return _conversations(task, instructions, counts, settings)

    def prompt(self, case: Case, replies: Sequence[str]) -> Prompt:
        messages = [
            {"role": "system", "content": SYSTEM_PROMPT},
            {"role": "user", "content": case.data["prompt"]},
        ]
        for reply, edit in zip(replies, case.data["edits"], strict=False):
            messages += [{"role": "assistant", "content": reply}, {"role": "user", "content": edit}]
        return Prompt(messages, {"temperature": self.temperature})

    def reference(self, case: Case, turn: int) -> str | None:
        return case.data["reference"] or None

    def saved_replies(self, row: Row, settings: SampleSettings) -> Iterator[SavedReply]:
        if row.get("full_response") is not None or row.get("solution") is not None:
            text = row.text("full_response", "") or row.text("solution", "")
            yield SavedReply(_task_id(row), Reply(text))

    def scores(self, records: Sequence[Record]) -> Iterable[Score]:
        return scores(records)


def _task_id(row: Row) -> str:
    return row.identifier("question_id" if row.get("question_id") else "task_id")


def filled(row: Row, field: str) -> str:
    if not (text := row.text(field).strip()):
        raise row.error(f"the field {field!r} is empty", field)
    return text


def _conversations(
    task: Task, instructions: Sequence[Instruction], counts: Sequence[int], settings: SampleSettings
) -> Iterator[Case]:
    modes = settings.mode or ["single-turn"]

    def checks(count: int, turn: int | None) -> Iterator[Check]:
        facts: dict[str, Any] = {"instructions": count}
        if count == max(counts):
            facts["headline"] = True
        if turn and len(modes) > 1:
            facts["metric_prefix"] = "multi_turn_"
        weight = {"composite_weight": settings.composite_weight}
        yield Check("correctness", task.tests, turn, facts=facts | weight)
        for position, each in enumerate(instructions[:count], 1):
            id = each.instruction_idx
            verifier = VeriCodeInstruction(
                id, each.parameters, entry_points=task.tests.entry_points
            )
            yield Check("instruction", verifier, turn, id, facts | {"position": position})

    def case(prompt: str, edits: list[str], asked: Iterable[Check], variant: str = "") -> Case:
        data = {"prompt": prompt, "edits": edits, "reference": task.reference}
        return Case(task.id, "python", list(asked), data, variant, task.tags)

    if "single-turn" in modes:
        for count in counts:
            prompt = _with_requirements(task.question, instructions[:count])
            yield case(prompt, [], checks(count, None), f"k{count}")
    if "multi-turn" in modes:
        edits = [each.edit_prompt for each in instructions[: max(counts)]]
        yield case(task.question, edits, (c for count in counts for c in checks(count, count + 1)))


def _with_requirements(question: str, instructions: Sequence[Instruction]) -> str:
    listed = "".join(f"\n{n}. {each.generation_prompt}" for n, each in enumerate(instructions, 1))
    return f"{question}\n\nAlso meet these requirements:{listed}" if listed else question
