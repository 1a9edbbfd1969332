"""Dataclasses as JSON objects and back, field by field, so that a new field needs no code here."""

import functools
from collections.abc import Collection
from dataclasses import MISSING, fields, replace
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import msgspec

from ..core.row import Row

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Count = Annotated[int, msgspec.Meta(ge=0)]
Ordinal = Annotated[int, msgspec.Meta(ge=1)]
_T = TypeVar("_T", bound="DataclassInstance")


def decode(row: Row, kind: type[_T], **overrides: Any) -> _T:
    """Read a row as a dataclass. Nulls count as absent, and unknown fields are ignored.

    The `overrides` values replace the row's.
    """
    values = {name: value for name, value in row.values.items() if value is not None}
    try:
        decoded = msgspec.convert(values | overrides, kind)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise row.error(error) from None
    # JSON has only lists. With its tuples back, the object equals the one that was written.
    tuples = [field.name for field in fields(kind) if field.default == ()]
    return replace(decoded, **{name: tuple(getattr(decoded, name)) for name in tuples})


def encode(
    instance: Any, without: Collection[str] = (), *, defaults: bool = False
) -> dict[str, Any]:
    """Turn a dataclass into JSON values. Fields at their default are kept only with `defaults`."""
    stored_fields = {}
    for name, default in _defaults(instance.__class__).items():
        if name in without:
            continue
        value = getattr(instance, name)
        is_default = value == default or (value, default) == ([], ())
        if defaults or not is_default:
            stored_fields[name] = value
    encoded: dict[str, Any] = msgspec.to_builtins(stored_fields, enc_hook=dict)
    return encoded


@functools.cache
def _defaults(kind: Any) -> dict[str, Any]:
    defaults = {}
    for field in fields(kind):
        factory = field.default_factory
        defaults[field.name] = field.default if factory is MISSING else factory()
    return defaults
