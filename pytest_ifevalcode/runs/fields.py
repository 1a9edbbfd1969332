"""Dataclasses as JSON objects and back, field by field, so that a new field needs no code here."""

from __future__ import annotations

import functools
from collections.abc import Collection, Mapping
from dataclasses import MISSING, fields, replace
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import msgspec

from ..core.row import Row

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Count = Annotated[int, msgspec.Meta(ge=0)]
Ordinal = Annotated[int, msgspec.Meta(ge=1)]
_T = TypeVar("_T", bound="DataclassInstance")


def decode(row: Row, kind: type[_T], **given: Any) -> _T:
    """`given` replace the row's values. Nulls count as absent, and unknown fields are ignored."""
    values = {name: value for name, value in row.values.items() if value is not None} | given
    try:
        found = msgspec.convert(values, kind)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise row.error(error) from None
    # So that it equals what was written, as JSON has only lists.
    tuples = [each.name for each in fields(kind) if each.default == ()]
    return replace(found, **{name: tuple(getattr(found, name)) for name in tuples})


def encode(value: Any, without: Collection[str] = (), *, defaults: bool = False) -> dict[str, Any]:
    """Unless `defaults`, a field that would read back the same is left out."""
    kept = {
        name: getattr(value, name)
        for name, default in _defaults(value.__class__).items()
        if name not in without and (defaults or not _same(getattr(value, name), default))
    }
    encoded: dict[str, Any] = msgspec.to_builtins(kept, enc_hook=dict)
    return encoded


def present(**values: Any) -> Mapping[str, Any]:
    return {name: value for name, value in values.items() if value}


def _same(value: Any, default: Any) -> bool:
    return bool(value == default or (value, default) == ([], ()))


@functools.cache
def _defaults(kind: Any) -> dict[str, Any]:
    return {
        each.name: each.default if each.default_factory is MISSING else each.default_factory()
        for each in fields(kind)
    }
