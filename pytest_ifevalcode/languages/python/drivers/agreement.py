"""Finds a value that also agrees with wrong expectations, and so proves nothing by agreeing."""

import itertools
import sys
import types

from .origins import is_answers

TYPE_CHECKING = False  # importing `typing` would double the start of a contest test
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable, Iterator
    from typing import Any

SCALARS = frozenset((int, float, complex, bool, str, bytes, type(None)))
OPERATORS = frozenset(
    f"__{name}__" for name in ("eq", "ne", "lt", "le", "gt", "ge", "sub", "rsub", "contains")
)
# Libraries' own wildcards, each with the word by which a check shows that it uses them itself.
WILDCARDS = {"_ANY": "ANY", "ApproxBase": "approx", "NonCallableMock": "mock"}
_IMMUTABLE_TYPE = 1 << 8
# No honest value is equal to all of one group, nor on both sides of them all.
_NUMBERS = ((-7919, 104729, 104730), (-7919.25, 104729.5))
_TEXTS = (("\1qz", "~zq~ 7"),)
_OTHERS = (
    (object(), object()),
    (True, False),
    (b"\1qz", b"~zq~ 7"),
    ([-7919], [104729, 7]),
    ((-7919,), (104729, 7)),
    ({-7919}, {104729, 7}),
    ({"\1qz": 1}, {"~zq~": 2, "7": 3}),
)
_WRAPPERS = ("SimpleNamespace", "UserList", "UserDict")
_copies: "dict[type, int]" = {}


def has_own_operators(kind: type, words: "Collection[str]") -> bool:
    """Tell whether a class compares by the answer's code, or is a wildcard that nobody wanted."""
    for base in kind.__mro__:
        if base.__name__ in WILDCARDS and base.__module__.startswith(("unittest", "_pytest")):
            return WILDCARDS[base.__name__] not in words
    built_in = (types.WrapperDescriptorType, types.MethodDescriptorType)
    for base in kind.__mro__:
        if base.__flags__ & _IMMUTABLE_TYPE:
            continue
        for name in OPERATORS:
            method = vars(base).get(name)
            if method is None or type(method) in built_in:
                continue
            if type(method) is not types.FunctionType or is_answers(method.__code__):
                return True
    return False


def held_by(value: "Any") -> "Collection[object]":
    """Return what a container's `==` would compare, without running the answer's code."""
    kind = type(value)
    if issubclass(kind, dict):
        return [*dict.keys(value), *dict.values(value)]
    deque = getattr(sys.modules.get("collections"), "deque", list)
    for container in (list, tuple, set, frozenset, deque):
        if issubclass(kind, container):
            return value if kind is container else list(container.__iter__(value))
    if kind is type({}.items()):
        return list(value)
    if kind.__name__ == "ndarray" and value.dtype == object:
        return list(value.flat)
    if kind.__name__ in _WRAPPERS or hasattr(kind, "__dataclass_fields__"):
        return list(getattr(value, "__dict__", {}).values())
    return ()


def with_parts(values: "Iterable[object]") -> "Iterator[object]":
    """Yield the values and all that they hold, less the scalars."""
    waiting = list(values)
    seen = {}
    while waiting:
        value = waiting.pop()
        if type(value) not in SCALARS and id(value) not in seen:
            seen[id(value)] = value
            yield value
            parts = held_by(value)
            if not SCALARS.issuperset(map(type, parts)):
                waiting += parts


def unlike(expected: "Any", step: int, depth: int = 3) -> object:
    """Make a value of the same shape that is nowhere near."""
    kind = type(expected)
    if kind in (int, float):
        return expected + step * (101 + abs(expected)) + step - 1
    if kind is str:
        return ("qz7", "7xj")[step - 1] * (1 + len(expected) // 3) + expected[:1]
    if kind in (list, tuple, dict) and depth and 0 < len(expected) < 100:
        if kind is dict:
            return {key: unlike(item, step, depth - 1) for key, item in expected.items()}
        return kind(unlike(item, step, depth - 1) for item in expected)
    return object()


def _spare(value: object) -> object:
    """Copy a value, as trying it out may change it. Copies are slow, so each type gets few."""
    from copy import deepcopy

    _copies[type(value)] = _copies.get(type(value), 0) + 1
    try:
        return deepcopy(value) if _copies[type(value)] <= 50 else None
    except Exception:
        return value


def _ignores_its_fields(value: object, other: object) -> bool:
    """Tell whether a value equals objects of its class with other fields, none, or nonsense."""
    kind = type(value)
    try:
        written = kind.__eq__.__code__.co_filename == "answer.py"
        differ = written and type(other) is kind and vars(value) != vars(other)
        if not differ or hasattr(kind, "__del__"):
            return False
        empty = object.__new__(kind)
        nonsense = object.__new__(kind)
        vars(nonsense).update({name: object() for name in vars(other)})
        return (value == empty) is True and (value == nonsense) is True
    except Exception:
        return False


def _agrees(value: "Any", how: str, others: "Iterable[object]", words: "Collection[str]") -> bool:
    """Tell whether a value also agrees with wrong expectations, when compared in these ways."""

    def yes(result: object) -> bool:
        # An operator may build an expression, or compare item by item.
        plain = type(result) in SCALARS or type(result).__module__ == "numpy"
        return (plain or ("!" in how and not isinstance(result, list | tuple))) and bool(result)

    def always(test: "Callable[[Any], object]", pairs: "Iterable[Iterable[object]]") -> bool:
        for pair in pairs:
            try:
                if all(yes(test(wrong)) for wrong in pair):
                    return True
            except Exception:
                continue
        return False

    name = type(value).__name__
    # A class that the check asks for by name may be meant to match much, as a pattern does.
    asked_for = name in words and name[:1].isupper()
    if "=" in how:
        expectations = [other for other in others if other is not value]
        if any(_ignores_its_fields(value, expected) for expected in expectations):
            return True
        near = [(unlike(expected, 1), unlike(expected, 2)) for expected in expectations]
        near = [pair for pair in near if repr(pair[0]) != repr(pair[1])]  # not infinity or NaN
        pairs = _OTHERS[:1] if asked_for else (*near, *_NUMBERS, *_TEXTS, *_OTHERS)
        if any(type(other) is bool for other in others):  # which has just one wrong value
            pairs = ((True, False),)
        if always(lambda wrong: value == wrong, pairs):
            return True
        own_unequal = type(type(value).__ne__) is not types.WrapperDescriptorType
        if own_unequal and always(lambda wrong: not value != wrong, pairs):  # noqa: SIM202
            return True
    if "<" in how and (
        always(lambda wrong: yes(value < wrong) and value > wrong, _NUMBERS + _TEXTS)
        or always(lambda wrong: yes(value <= wrong) and value >= wrong, _NUMBERS + _TEXTS)
    ):
        return True
    subtracts = hasattr(type(value), "__sub__") or hasattr(type(value), "__rsub__")
    if "-" in how and subtracts:
        spare: Any = _spare(value)
        for gap in (lambda wrong: abs(spare - wrong), lambda wrong: abs(wrong - spare)):
            for small in (lambda size: size < 1e-6, lambda size: size <= 1e-6):
                if always(lambda wrong, f=gap, g=small: g(f(wrong)), _NUMBERS):  # type: ignore[misc]
                    return True
    if "in" in how and not asked_for and hasattr(type(value), "__contains__"):
        holder: Any = _spare(value)
        numbers = (*_NUMBERS[0], float("nan"))  # an unbounded range holds all the others
        return always(lambda wrong: wrong in holder, (numbers, *_TEXTS))
    return False


def agreeable(values: "Collection[object]", how: str, words: "Collection[str]" = ()) -> str:
    """Say what is wrong with the values, or return "" if nothing is.

    `how` holds the ways in which they are about to be compared, of `=`, `<`, `-` and `in`, and `!`
    if the outcome is taken as true or false. `words` are the names that the check uses.
    """
    if SCALARS.issuperset(map(type, values)) or "__eq__" in words:
        return ""
    kinds: dict[type, bool] = {}

    def suspect(value: object) -> bool:
        kind = type(value)
        if kind not in kinds:
            kinds[kind] = has_own_operators(kind, words)
        return kinds[kind]

    parts = with_parts(values) if "=" in how or "<" in how else values
    for value in itertools.islice(filter(suspect, parts), 100):
        if _agrees(value, how, values, words):
            return f"the answer's {type(value).__name__} agrees with anything"
    return ""
