"""A row that holds only `defaults` gives its fields to the rows after it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ..core.row import Row


def with_defaults(rows: Iterable[Row]) -> Iterator[Row]:
    shared: Row | None = None
    for row in _unwrapped(rows):
        if _given(row) == {"defaults"}:
            shared = row.part(row.get("defaults"))
        elif shared:
            # A null is a table's padding, so it takes an empty text to do without a default.
            own = {name: row.get(name, shared.get(name)) for name in row.values}
            values = {**shared.values, **own}
            values |= {name: None for name in shared.values if values[name] == ""}
            yield replace(row, values=values, lines={**shared.lines, **row.lines}, again=None)
        else:
            yield row


def _given(row: Row) -> set[str]:
    return {name for name, value in row.values.items() if value is not None}


def _unwrapped(rows: Iterable[Row]) -> Iterator[Row]:
    """In JSON, the defaults may stand beside the list of samples."""
    for row in rows:
        if _given(row) - {"defaults"} != {"samples"} or not isinstance(row.get("samples"), list):
            yield row
            continue
        yield row.part({"defaults": row.get("defaults", {})})
        for number, value in enumerate(row.get("samples"), 1):
            yield replace(row, place=f"{row.place}, sample {number}", again=None).part(value)
