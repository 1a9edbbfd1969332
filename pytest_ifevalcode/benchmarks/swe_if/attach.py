"""Gives instructions to plain BigCodeBench or LiveCodeBench rows, for `ifevalcode attach`."""

import dataclasses
import itertools
import json
import random
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ...core.errors import Fault, InputError
from ...core.row import Row
from ...core.text import clip
from ...languages.reasoning import without_reasoning
from ...rules.vericode import BY_ID
from .instructions import Instruction, make_instruction

MOST = 5
# Pairs that cannot both be followed, or of which one leaves nothing for the other to check.
CONFLICTS = {
    frozenset({"doc_4", "doc_6"}),
    frozenset({"doc_5", "doc_3"}),
    frozenset({"doc_5", "doc_2"}),
    frozenset({"style_1", "style_3"}),
}
# These would hold of any answer to a task that does not mention their subject.
_SUBJECTS = {
    "style_7": r"\bopen\(|\bfiles?\b",
    "library_1": r"\bos\b|\bglob\b|\bopen\(|\bfiles?\b|\bdirector(y|ies)\b",
    "library_2": r"\bpandas\b",
    "error_3": r"\bos\b|\bsocket\b|\bfiles?\b",
    **dict.fromkeys(("error_1", "error_2", "error_4"), r"\braise|\bexception"),
}
_ROWS_AT_ONCE = 32  # a row of LiveCodeBench can take a hundred megabytes


class _Task(NamedTuple):
    id: str
    question: str
    order: list[str]
    """The ids of all instructions, shuffled anew for each task, as models favour the first."""


def attach(
    rows: Iterable[Row],
    *,
    count: int,
    seed: int,
    ask: Callable[[Sequence[str]], Sequence[str]] | None = None,
) -> Iterator[dict[str, Any]]:
    """Yield each row with a new `instruction_list`.

    With `ask`, which maps prompts to replies, a model chooses them. Otherwise they are drawn.
    """
    if not 0 <= count <= MOST:
        raise InputError(f"a task can be given 0 to {MOST} instructions, not {count}")
    remaining = iter(rows)
    while True:
        batch = list(itertools.islice(remaining, _ROWS_AT_ONCE))
        if not batch:
            return
        tasks = [_read_task(row, seed) for row in batch]
        if ask and count:
            replies = ask([_prompt(task, count) for task in tasks])
            pairs = zip(tasks, replies, strict=True)
            choices = [_read_choice(task, reply, count) for task, reply in pairs]
        else:
            choices = [_draw(task, count) for task in tasks]
        for row, choice in zip(batch, choices, strict=True):
            values = json.loads(json.dumps(row.values, default=str))  # Parquet has dates
            values["instruction_list"] = [dataclasses.asdict(entry) for entry in choice]
            yield values


def _read_task(row: Row, seed: int) -> _Task:
    if row.get("question_content") is not None:
        task_id = row.identifier("question_id")
        question = row.required_text("question_content")
    elif row.get("instruct_prompt") is not None:
        task_id = row.identifier("task_id")
        question = row.required_text("instruct_prompt")
    else:
        raise row.error("it has neither BigCodeBench's instruct_prompt nor LiveCodeBench's fields")
    order = random.Random(f"{seed} {task_id}").sample(list(BY_ID), len(BY_ID))
    return _Task(task_id, question, order)


def _draw(task: _Task, count: int) -> list[Instruction]:
    drawn: list[str] = []
    for rule_id in task.order:
        is_relevant = re.search(_SUBJECTS.get(rule_id, ""), task.question, re.IGNORECASE)
        if is_relevant and not any({rule_id, drawn_id} in CONFLICTS for drawn_id in drawn):
            drawn.append(rule_id)
    return [make_instruction(rule_id, {}) for rule_id in drawn[:count]]


def _prompt(task: _Task, count: int) -> str:
    lines = []
    for rule_id in task.order:
        default = make_instruction(rule_id, {})
        lines.append(f"{rule_id} {json.dumps(default.parameters)}: {default.generation_prompt}")
    catalogue = "\n".join(lines)
    conflicts = "; ".join(sorted(" with ".join(sorted(pair)) for pair in CONFLICTS))
    return (
        f"Here is a programming task.\n\n<task>\n{task.question}\n</task>\n\n"
        f"Here are instructions, each with its id and its default parameters.\n\n{catalogue}\n\n"
        f"Choose exactly {count} that bear on this task and that one correct Python answer can "
        f"follow all together. Never combine {conflicts}. You may change the parameters. Reply "
        'with only a JSON list of objects of the form {"id": ..., "parameters": {...}}.'
    )


def _read_choice(task: _Task, reply: str, count: int) -> list[Instruction]:
    try:
        instructions = [_read_entry(entry) for entry in _json_list(without_reasoning(reply))]
        if len(instructions) != count:
            raise ValueError(f"it has {len(instructions)} instructions, not {count}")
        rule_ids = [instruction.instruction_idx for instruction in instructions]
        for first, second in itertools.combinations(rule_ids, 2):
            if first == second or {first, second} in CONFLICTS:
                raise ValueError(f"{first} cannot go with {second}")
    except (ValueError, RecursionError) as error:
        raise Fault(
            f"{task.id}: the model's choice is unusable: {clip(str(error))}\n{clip(reply, lines=4)}"
        ) from None
    return instructions


def _json_list(reply: str) -> list[Any]:
    start = re.search(r'\[\s*["{]', reply)
    if not start:
        raise ValueError("it holds no JSON list")
    entries, _ = json.JSONDecoder().raw_decode(reply, start.start())
    return list(entries)


def _read_entry(entry: Any) -> Instruction:
    if isinstance(entry, str):
        return make_instruction(entry, {})
    if isinstance(entry, dict) and isinstance(entry.get("id"), str):
        parameters = entry.get("parameters") or {}
        if isinstance(parameters, dict):
            return make_instruction(entry["id"], parameters)
    raise ValueError(f"{entry!r} is not an id with its parameters")
