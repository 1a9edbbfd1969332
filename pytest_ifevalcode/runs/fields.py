"""Takes typed values from a line of a results file, or says what is wrong with it."""

from __future__ import annotations

import reprlib
from collections.abc import Sequence
from typing import Any

from ..core.names import unknown
from ..core.row import Row, make_row

_REQUIRED: Any = object()
_KINDS = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list",
    dict: "an object",
}


def typed(row: Row, name: str, kind: type, default: Any = _REQUIRED, of: type | None = None) -> Any:
    """`of` is the type of the values in a list or an object."""
    value = row.require(name) if default is _REQUIRED else row.get(name)
    if value is None:
        return default
    if type(value) not in ((float, int) if kind is float else (kind,)):
        raise row.error(f"the field {name!r} must be {_KINDS[kind]}, not {reprlib.repr(value)}")
    if of is not None:
        for each in value.values() if kind is dict else value:
            if type(each) is not of:
                raise row.error(
                    f"each value in {name!r} must be {_KINDS[of]}, not {reprlib.repr(each)}"
                )
    return value


def count(row: Row, name: str, default: Any = _REQUIRED, least: int = 0) -> Any:
    value = typed(row, name, int, default)
    if value is not None and value < least:
        raise row.error(f"the field {name!r} must be {least} or more, not {value}")
    return value


def choice(row: Row, name: str, choices: Sequence[str]) -> Any:
    if (value := typed(row, name, str)) not in choices:
        raise row.error(unknown(name, value, choices))
    return value


def nested(row: Row, name: str) -> Row:
    return make_row(typed(row, name, dict, {}), row.place)


def present(**values: Any) -> dict[str, Any]:
    """The values that are worth writing, as the rest read back as their defaults."""
    return {name: value for name, value in values.items() if value}
