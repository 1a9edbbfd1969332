"""Reads Python values as the tests write them, and encodes them as JSON for the host."""

import collections
import collections.abc
import dataclasses
import datetime
import enum
import importlib
import sys
import typing

# Tests were recorded with repr(), which names these without their modules.
BARE_NAMES = {
    "collections": "ChainMap Counter OrderedDict defaultdict deque",
    "decimal": "Decimal",
    "fractions": "Fraction",
    "gmpy2": "mpfr mpq mpz",
    "ipaddress": "IPv4Address IPv4Network IPv6Address IPv6Network",
    "math": "inf nan",
    "numpy": "array float16 float32 float64 int8 int16 int32 int64 uint8 uint16 uint32 uint64",
    "pathlib": "Path PosixPath PurePosixPath PureWindowsPath",
    "urllib.parse": "ParseResult SplitResult",
    "uuid": "UUID",
}
MODULE_NAMES = {"collections", "datetime", "itertools", "math", "numpy", "pathlib", "re"}


def supplied(names: set[str]) -> dict[str, object]:
    """Import what the tests use by these names, as they have no imports of their own."""
    scope: dict[str, object] = {}
    for name in names & MODULE_NAMES:
        scope[name] = importlib.import_module(name)
    if "np" in names:
        scope["np"] = importlib.import_module("numpy")
    for module, members in BARE_NAMES.items():
        for name in names.intersection(members.split()):
            scope[name] = getattr(importlib.import_module(module), name)
    return scope


def encode(value: typing.Any) -> object:
    """Return JSON that is alike for values that `==` finds equal. No `__eq__` has a say."""
    if value is None or isinstance(value, str | float):
        return value
    if isinstance(value, int) and value.bit_length() < 64:
        return value
    if isinstance(value, bytes | bytearray):
        return ["bytes", value.hex()]
    for kind in (list, tuple):
        if isinstance(value, kind):
            return [kind.__name__, [encode(item) for item in value]]
    if isinstance(value, collections.abc.Mapping):
        return ["dict", [[encode(key), encode(item)] for key, item in value.items()]]
    if isinstance(value, collections.abc.Set):
        return ["set", [encode(item) for item in value]]
    if isinstance(value, complex):
        return ["object", "complex", encode([value.real, value.imag])] if value.imag else value.real
    # Importing either would take longer than most turns do.
    pathlib = sys.modules.get("pathlib")
    numpy = sys.modules.get("numpy")
    if pathlib and isinstance(value, pathlib.PurePosixPath):
        return ["object", "PosixPath", str(value)]
    if numpy and isinstance(value, numpy.generic | numpy.ndarray):
        return ["object", "array", encode(value.tolist())] if value.ndim else encode(value.item())
    if hasattr(type(value), "as_integer_ratio") and value == value and abs(value) != float("inf"):
        return ["ratio"] + [hex(int(part)) for part in value.as_integer_ratio()]
    return ["object", type(value).__name__, encode(_state(value))]


def _state(value: typing.Any) -> object:
    if isinstance(value, datetime.datetime) and value.utcoffset() is not None:
        return value.astimezone(datetime.UTC).isoformat()
    if isinstance(value, collections.deque):
        return list(value)
    if dataclasses.is_dataclass(value):
        compared = [field.name for field in dataclasses.fields(value) if field.compare]
        return {name: getattr(value, name) for name in compared}
    # The answer's class and the reference's are two classes, and need not print alike.
    if type(value).__module__ != "answer" or isinstance(value, enum.Enum):
        return repr(value)
    state: typing.Any = object.__getstate__(value) or {}
    if isinstance(state, tuple):  # The class has slots.
        attributes, slots = state
        return {**(attributes or {}), **slots}
    return state
