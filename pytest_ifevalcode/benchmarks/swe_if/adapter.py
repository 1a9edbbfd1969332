"""What Big and Live share: conversations, instruction checks and the authors' reply files."""

import random
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ...config.settings import SampleSettings
from ...core.checks import STATEMENT, Case, Check
from ...core.replies import Prompt, Reply, SavedReply
from ...core.row import Row
from ...core.scores import Record, Score
from ...core.verifier import Verifier
from ...data.sources import bundled_rows, hub_rows
from ...rules.vericode import VeriCodeInstruction
from ...samples.benchmark import Benchmark, conversation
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
class CodingTask:
    """A row's programming task, without its instructions."""

    id: str
    question: str
    tests: Verifier
    reference: str
    """The data set's own reply. It is empty if there is none."""
    tags: Sequence[str] = ()


class SweIf(Benchmark):
    """The base of Big and Live, which differ in how they read a task from a row."""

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
    def task(self, row: Row, settings: SampleSettings) -> CodingTask: ...

    def rows(self, dataset: str, settings: SampleSettings) -> Iterable[Row]:
        if dataset.startswith("starter"):
            return bundled_rows(f"{self.kind}.jsonl")
        return hub_rows(HUB_NAME, config=f"{self.kind}_swe_if", instead=f"starter-{self.kind}")

    def cases(self, rows: Iterable[Row], settings: SampleSettings) -> Iterator[Case]:
        return row_by_row(rows, lambda row: self._cases_of(row, settings), _task_id)

    def _cases_of(self, row: Row, settings: SampleSettings) -> Iterator[Case]:
        task = self.task(row, settings)
        instructions = instructions_of(row)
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
        requests = [case.data["prompt"], *case.data["edits"]]
        messages = conversation(requests, replies, SYSTEM_PROMPT)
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


def _conversations(
    task: CodingTask,
    instructions: Sequence[Instruction],
    counts: Sequence[int],
    settings: SampleSettings,
) -> Iterator[Case]:
    """Yield a task's cases: one for each count of instructions, or one that adds them by turns."""
    modes = settings.mode or ["single-turn"]

    def checks_for(count: int, turn: int | None) -> list[Check]:
        facts: dict[str, Any] = {"instructions": count}
        if count == max(counts):
            facts["headline"] = True
        if turn and len(modes) > 1:
            facts["metric_prefix"] = "multi_turn_"
        weight = {"composite_weight": settings.composite_weight}
        checks = [Check("correctness", task.tests, turn, facts=facts | weight)]
        for position, instruction in enumerate(instructions[:count], 1):
            rule = instruction.instruction_idx
            verifier = VeriCodeInstruction(
                rule, instruction.parameters, entry_points=task.tests.entry_points
            )
            own_facts = {"position": position, STATEMENT: instruction.generation_prompt}
            checks.append(Check("instruction", verifier, turn, rule, facts | own_facts))
        return checks

    if "single-turn" in modes:
        for count in counts:
            prompt = _with_requirements(task.question, instructions[:count])
            data = {"prompt": prompt, "edits": [], "reference": task.reference}
            yield Case(task.id, "python", checks_for(count, None), data, f"k{count}", task.tags)
    if "multi-turn" in modes:
        checks = []
        for count in counts:
            checks += checks_for(count, count + 1)
        edits = [instruction.edit_prompt for instruction in instructions[: max(counts)]]
        data = {"prompt": task.question, "edits": edits, "reference": task.reference}
        yield Case(task.id, "python", checks, data, tags=task.tags)


def _with_requirements(question: str, instructions: Sequence[Instruction]) -> str:
    if not instructions:
        return question
    lines = [question, "", "Also meet these requirements:"]
    for number, instruction in enumerate(instructions, 1):
        lines.append(f"{number}. {instruction.generation_prompt}")
    return "\n".join(lines)
