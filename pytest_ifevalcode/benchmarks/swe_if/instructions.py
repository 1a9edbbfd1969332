"""Reads the instructions of a task."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...core.names import unknown
from ...core.row import Row
from ...rules.vericode import BY_ID

_IDS = {name: id for id, rule in BY_ID.items() for name in (id, rule.name)}
_LONGEST_LINE = 320  # Ruff's limit


@dataclass(frozen=True)
class Instruction:
    """Its fields are those of an entry in `instruction_list`."""

    instruction_idx: str
    generation_prompt: str
    edit_prompt: str
    parameters: Mapping[str, Any]


def instruction(name: str, given: Mapping[str, Any]) -> Instruction:
    """With prompts in our own words. Raises ValueError with the cause."""
    if (id := _IDS.get(name.strip().lower())) is None:
        raise ValueError(unknown("instruction", name, _IDS))
    # In a table, every entry has the parameters of all instructions, padded with null or NaN.
    parameters = BY_ID[id].bind({k: v for k, v in given.items() if v is not None and v == v})
    if not 1 <= parameters.get("line_length", 1) <= _LONGEST_LINE:
        raise ValueError(f"{id}: line_length must be from 1 to {_LONGEST_LINE}")
    statement = BY_ID[id].state(parameters)
    edit = f"Revise your answer so that it also meets this requirement: {statement}"
    return Instruction(id, statement, edit, parameters)


def instructions_of(row: Row) -> list[Instruction]:
    """The row's own prompts are used where it has them, as published scores rest on those."""
    found: dict[str, Instruction] = {}
    for entry in map(row.part, structured(row, "instruction_list", list)):
        try:
            ours = instruction(entry.text("instruction_idx"), structured(entry, "parameters", dict))
        except ValueError as error:
            raise row.error(error) from None
        if ours.instruction_idx in found:
            raise row.error(f"the instruction {ours.instruction_idx} is given twice")
        found[ours.instruction_idx] = Instruction(
            ours.instruction_idx,
            entry.text("generation_prompt", "").strip() or ours.generation_prompt,
            entry.text("edit_prompt", "").strip() or ours.edit_prompt,
            ours.parameters,
        )
    return list(found.values())


def structured(row: Row, field: str, kind: type[Any]) -> Any:
    """A list or an object, which an export may have turned into JSON text. Absent means empty."""
    value = row.get(field, "")
    if isinstance(value, str):
        try:
            value = json.loads(value) if value.strip() else None
        except (ValueError, RecursionError):
            raise row.error(f"the field {field!r} is not JSON", field) from None
    if not isinstance(value, kind | None):
        raise row.error(f"the field {field!r} must be {'a list' if kind is list else 'an object'}")
    return value or kind()
