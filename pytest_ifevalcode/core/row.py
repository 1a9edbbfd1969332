"""One record of an input file, whose readers raise errors that name the file and the line."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

import msgspec

from .errors import InputError

_NOT_EMPTY = Annotated[list[Any], msgspec.Meta(min_length=1)]


@dataclass(frozen=True)
class Row:
    values: Mapping[str, Any]
    where: str
    """Such as "samples.jsonl, line 3"."""
    path: Path | None = field(default=None, kw_only=True)
    lines: Mapping[str, int] = field(default_factory=dict, kw_only=True)
    """The line of each word, in a row that takes several lines."""
    reread: Callable[[], Row] | None = field(default=None, kw_only=True, compare=False)
    """Reads the row once more, where its file is of a kind that may be too big to hold."""

    def error(self, cause: object, *words: object) -> InputError:
        """Make an error that names the line of the first of these words, or else the row."""
        for word in words:
            line = self.lines.get(str(word).strip().lower())
            if line:
                return InputError(f"{self.path}, line {line}: {cause}")
        return InputError(f"{self.where}: {cause}")

    def part(self, value: object) -> Row:
        """An object inside this row, as a row."""
        return replace(self, values=make_row(value, self.where).values)

    def get(self, name: str, default: Any = None) -> Any:
        """Return a field. A null counts as absent, as exported tables fill gaps with nulls."""
        value = self.values.get(name)
        return default if value is None else value

    def require(self, name: str) -> Any:
        value = self.get(name)
        if value is None:
            raise self.error(f"the field {name!r} is missing")
        return value

    def text(self, name: str, default: str | None = None) -> str:
        value = self.require(name) if default is None else self.get(name, default)
        if not isinstance(value, str):
            raise self.error(f"the field {name!r} must be text, not {type(value).__name__}", name)
        return value.replace("\r\n", "\n")

    def required_text(self, name: str) -> str:
        """Return the field's text, stripped. An empty one is an error."""
        text = self.text(name).strip()
        if not text:
            raise self.error(f"the field {name!r} is empty", name)
        return text

    def get_as(self, name: str, kind: Any, description: str, default: Any = None) -> Any:
        """Return the field as this type. An error says that it must be `description`."""
        value = self.require(name) if default is None else self.get(name, default)
        try:
            return msgspec.convert(value, kind)
        except msgspec.ValidationError:
            raise self.error(f"the field {name!r} must be {description}", name) from None

    def entries(self, name: str) -> list[Any]:
        """Return a list that must not be empty."""
        return list(self.get_as(name, _NOT_EMPTY, "a list of one or more"))

    def whole_number(self, name: str, minimum: int, maximum: int) -> int:
        text = self.identifier(name)
        if not (text.isascii() and text.isdecimal() and minimum <= float(text) <= maximum):
            description = f"a whole number from {minimum} to {maximum:,}"
            raise self.error(f"the field {name!r} must be {description}", name)
        return int(float(text))

    def identifier(self, name: str) -> str:
        value = self.require(name)
        if isinstance(value, float) and value.is_integer():  # as pandas writes whole numbers
            value = int(value)
        if isinstance(value, bool) or not isinstance(value, int | str) or not str(value).strip():
            raise self.error(f"the field {name!r} must be a whole number or text, not {value!r}")
        return str(value).strip()


def make_row(value: object, where: str) -> Row:
    if not isinstance(value, dict):
        raise InputError(f"{where}: expected an object with fields, not {type(value).__name__}")
    fields = {str(name).strip().lower(): item for name, item in value.items()}
    if len(fields) < len(value):
        raise InputError(f"{where}: two fields differ only in letter case or spaces")
    return Row(fields, where)
