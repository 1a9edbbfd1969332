"""Reads the instructions of a task."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...core.names import unknown_name
from ...core.row import Row
from ...rules.vericode import BY_ID
from ...samples.fields import read_structure

# A row may name an instruction by its id or by its rule's name.
_IDS = {rule_id: rule_id for rule_id in BY_ID}
_IDS.update({rule.name: rule_id for rule_id, rule in BY_ID.items()})
_LONGEST_LINE = 320  # Ruff's limit


@dataclass(frozen=True)
class Instruction:
    """One entry of a row's `instruction_list`, with the data set's names for its fields."""

    instruction_idx: str
    generation_prompt: str
    edit_prompt: str
    parameters: Mapping[str, Any]


def instructions_of(row: Row) -> list[Instruction]:
    """Read a row's instructions, in its own words if it has any: published scores used those."""
    instructions: dict[str, Instruction] = {}
    for fields in read_structure(row, "instruction_list", list):
        entry = row.part(fields)
        try:
            name = entry.text("instruction_idx")
            default = make_instruction(name, read_structure(entry, "parameters", dict))
        except ValueError as error:
            raise row.error(error) from None
        if default.instruction_idx in instructions:
            raise row.error(f"the instruction {default.instruction_idx} is given twice")
        instructions[default.instruction_idx] = Instruction(
            default.instruction_idx,
            entry.text("generation_prompt", "").strip() or default.generation_prompt,
            entry.text("edit_prompt", "").strip() or default.edit_prompt,
            default.parameters,
        )
    return list(instructions.values())


def make_instruction(name: str, arguments: Mapping[str, Any]) -> Instruction:
    """Return the instruction with prompts in our own words. Raises ValueError with the cause."""
    rule_id = _IDS.get(name.strip().lower())
    if rule_id is None:
        raise ValueError(unknown_name("instruction", name, _IDS))
    rule = BY_ID[rule_id]
    # In a table, every entry has the parameters of all instructions, padded with null or NaN.
    unpadded = {
        key: value for key, value in arguments.items() if value is not None and value == value
    }
    parameters = rule.bind(unpadded)
    if not 1 <= parameters.get("line_length", 1) <= _LONGEST_LINE:
        raise ValueError(f"{rule_id}: line_length must be from 1 to {_LONGEST_LINE}")
    statement = rule.state(parameters)
    edit = f"Revise your answer so that it also meets this requirement: {statement}"
    return Instruction(rule_id, statement, edit, parameters)
