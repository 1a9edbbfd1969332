"""Attaches instructions to plain BigCodeBench or LiveCodeBench rows."""

from __future__ import annotations

import dataclasses
import itertools
import json
import random
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from ...core.errors import Fault, InputError
from ...core.row import Row
from ...core.text import clip
from ...languages.reasoning import without_reasoning
from ...rules.vericode import BY_ID
from .adapter import filled
from .instructions import Instruction, instruction

MOST = 5
# Pairs that cannot both be followed, or of which one leaves nothing for the other to check.
CONFLICTS = {
    frozenset(pair)
    for pair in (("doc_4", "doc_6"), ("doc_5", "doc_3"), ("doc_5", "doc_2"), ("style_1", "style_3"))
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


def attach(
    rows: Iterable[Row],
    *,
    count: int,
    seed: int,
    ask: Callable[[Sequence[str]], Sequence[str]] | None = None,
) -> Iterator[dict[str, Any]]:
    """Each row with a new `instruction_list`. `ask` maps prompts to a model's replies."""
    if not 0 <= count <= MOST:
        raise InputError(f"a task can be given 0 to {MOST} instructions, not {count}")
    remaining = iter(rows)
    while batch := list(itertools.islice(remaining, _ROWS_AT_ONCE)):
        tasks = [_task(row) for row in batch]
        orders = [_order(id, seed) for id, _ in tasks]
        if ask and count:
            replies = ask([_prompt(q, o, count) for (_, q), o in zip(tasks, orders, strict=True)])
            lists = [_chosen(id, r, count) for (id, _), r in zip(tasks, replies, strict=True)]
        else:
            lists = [_drawn(q, o, count) for (_, q), o in zip(tasks, orders, strict=True)]
        for row, chosen in zip(batch, lists, strict=True):
            values = json.loads(json.dumps(row.values, default=str))  # Parquet has dates
            yield values | {"instruction_list": [dataclasses.asdict(each) for each in chosen]}


def _task(row: Row) -> tuple[str, str]:
    if row.get("question_content") is not None:
        return row.identifier("question_id"), filled(row, "question_content")
    if row.get("instruct_prompt") is not None:
        return row.identifier("task_id"), filled(row, "instruct_prompt")
    raise row.error("it has neither BigCodeBench's instruct_prompt nor LiveCodeBench's fields")


def _order(id: str, seed: int) -> list[str]:
    return random.Random(f"{seed} {id}").sample(list(BY_ID), len(BY_ID))


def _drawn(question: str, order: Sequence[str], count: int) -> list[Instruction]:
    ids: list[str] = []
    for id in order:
        relevant = re.search(_SUBJECTS.get(id, ""), question, re.IGNORECASE)
        if relevant and not any({id, other} in CONFLICTS for other in ids):
            ids.append(id)
    return [instruction(id, {}) for id in ids[:count]]


def _prompt(question: str, order: Sequence[str], count: int) -> str:
    """The order differs between tasks, as models favour what comes first."""
    catalogue = "\n".join(
        f"{id} {json.dumps(each.parameters)}: {each.generation_prompt}"
        for id, each in ((id, instruction(id, {})) for id in order)
    )
    conflicts = "; ".join(sorted(" with ".join(sorted(pair)) for pair in CONFLICTS))
    return (
        f"Here is a programming task.\n\n<task>\n{question}\n</task>\n\n"
        f"Here are instructions, each with its id and its default parameters.\n\n{catalogue}\n\n"
        f"Choose exactly {count} that bear on this task and that one correct Python answer can "
        f"follow all together. Never combine {conflicts}. You may change the parameters. Reply "
        'with only a JSON list of objects of the form {"id": ..., "parameters": {...}}.'
    )


def _chosen(task: str, reply: str, count: int) -> list[Instruction]:
    try:
        chosen = [_entry(each) for each in _json_list(without_reasoning(reply))]
        if len(chosen) != count:
            raise ValueError(f"it has {len(chosen)} instructions, not {count}")
        for one, other in itertools.combinations((each.instruction_idx for each in chosen), 2):
            if one == other or {one, other} in CONFLICTS:
                raise ValueError(f"{one} cannot go with {other}")
    except (ValueError, RecursionError) as error:
        raise Fault(
            f"{task}: the model's choice is unusable: {clip(str(error))}\n{clip(reply, 4)}"
        ) from None
    return chosen


def _json_list(reply: str) -> list[Any]:
    if not (start := re.search(r'\[\s*["{]', reply)):
        raise ValueError("it holds no JSON list")
    return list(json.JSONDecoder().raw_decode(reply, start.start())[0])


def _entry(entry: Any) -> Instruction:
    match entry:
        case str(id) | {"id": str(id)}:
            parameters = (isinstance(entry, dict) and entry.get("parameters")) or {}
            if isinstance(parameters, dict):
                return instruction(id, parameters)
    raise ValueError(f"{entry!r} is not an id with its parameters")
