"""Reads the kinds of field that several benchmarks' rows have."""

import json
from typing import Any

from ..core.row import Row


def filled(row: Row, field: str) -> str:
    """Returns the field's text, stripped. An empty one is an error."""
    text = row.text(field).strip()
    if not text:
        raise row.error(f"the field {field!r} is empty", field)
    return text


def structured(row: Row, field: str, kind: type[Any]) -> Any:
    """Returns a list or a dict, which an export may have turned into JSON text or left out."""
    value = row.get(field, "")
    if isinstance(value, str):
        try:
            value = json.loads(value) if value.strip() else None
        except (ValueError, RecursionError):
            raise row.error(f"the field {field!r} is not JSON", field) from None
    if not isinstance(value, kind | None):
        wanted = "a list" if kind is list else "an object"
        raise row.error(f"the field {field!r} must be {wanted}")
    return value or kind()
