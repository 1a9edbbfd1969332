"""Keeps a diff or a program once in a results file, however many of a sample's items show it.

A later line has `same_as`, which gives for each such field the item whose line holds it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..core.row import Row
from .fields import decode

_SHARED = ("diff", "program")


@dataclass(frozen=True)
class _Line:
    item: str
    same_as: Mapping[str, str] = field(default_factory=dict)


def without_repeats(lines: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    holders: dict[tuple[object, ...], str] = {}
    for line in lines:
        # Within one conversation, so that a line does not change with the rest of the run.
        conversation = (line["sample"], line.get("variant"), line.get("epoch"))
        for name in _SHARED:
            if name in line:
                holder = holders.setdefault((conversation, name, line[name]), line["item"])
                if holder != line["item"]:
                    del line[name]
                    line.setdefault("same_as", {})[name] = holder
        yield line


def repeated_texts(rows: Sequence[Row]) -> Iterator[dict[str, Any] | None]:
    """For each row, the fields that it leaves to another. None if that one is missing."""
    lines = [decode(row, _Line) for row in rows]
    by_item = {line.item: row.values for line, row in zip(lines, rows, strict=True)}
    for line in lines:
        wanted = {name: line.same_as[name] for name in _SHARED if name in line.same_as}
        texts = {name: by_item.get(item, {}).get(name) for name, item in wanted.items()}
        yield None if None in texts.values() else texts
