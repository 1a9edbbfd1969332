"""Compares what a test got with what it expects, outside the sandbox."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from ...core.checks import Reason, Verdict
from ...core.text import clip
from ...languages.proof import reported_locations, tampering
from .parsing import Style, TurnTest
from .running import Event, ended_badly

TOLERANCE = 1e-6


@dataclass(frozen=True)
class ObjectState:
    """An object of a class that is not built in."""

    kind: str
    state: Any

    def __repr__(self) -> str:
        if isinstance(self.state, str) and f"{self.kind}(" in self.state:
            return self.state
        return f"{self.kind}({self.state!r})"


def failure_of(style: Style, test: TurnTest, expected: object, ending: Event) -> Verdict | None:
    """Return why the test failed, or None. `expected` is the driver's encoding of its output."""
    if "error" in ending:
        locations = reported_locations(str(ending.get("locations")))
        return Verdict("failed", Reason.RUNTIME_ERROR, ending["error"], locations=locations)
    if ending["status"]:
        return ended_badly(ending["status"])
    printed = ending["printed"]
    if style == "stdin":
        got = printed if printed.strip() else str(ending.get("result", ""))
        is_right = _tidy(got) == _tidy(test.output)
    elif "result" not in ending:
        return Verdict("failed", Reason.EARLY_EXIT, "it exited instead of returning")
    elif style == "printed":
        got = str(ending["result"])
        is_right = _tidy(test.output) in (_tidy(got), _tidy(printed + got))
    else:
        try:
            value = _decode(ending["result"])
            got = _safe_repr(value)
            is_right = _same(value, _decode(expected))
        except (ValueError, TypeError, ZeroDivisionError, RecursionError):
            got = "a value that cannot be compared"
            is_right = False
    if is_right:
        return None
    if "agreeable" in ending:
        return tampering(ending["agreeable"])
    detail = f"expected {_one_line(test.output)}\ngot {_one_line(got) or 'nothing'}"
    return Verdict("failed", Reason.WRONG_RESULT, detail)


def _decode(encoded: Any) -> Any:
    """Rebuild a value that `drivers.values.encode` wrote as JSON."""
    match encoded:
        case None | str() | int() | float():
            return encoded
        case ["list", items]:
            return [_decode(item) for item in items]
        case ["tuple", items]:
            return tuple(_decode(item) for item in items)
        case ["set", items]:
            return frozenset(_freeze(_decode(item)) for item in items)
        case ["dict", pairs]:
            return {_freeze(_decode(key)): _decode(item) for key, item in pairs}
        case ["bytes", digits]:
            return bytes.fromhex(digits)
        case ["ratio", numerator, "0x1"]:
            return int(numerator, 16)
        case ["ratio", numerator, denominator]:
            return Fraction(int(numerator, 16), int(denominator, 16))
        case ["object", str(kind), state]:
            return ObjectState(kind, _decode(state))
    raise ValueError("the driver wrote no such value")


def _same(got: Any, expected: Any) -> bool:
    """Compare as `==` does, but allow floats at any depth to differ by the tolerance."""
    if type(got) is type(expected):
        match expected:
            case float():
                both_nan = math.isnan(got) and math.isnan(expected)
                return both_nan or got == expected or abs(got - expected) < TOLERANCE
            case list() | tuple():
                pairs = zip(got, expected, strict=True)
                return len(got) == len(expected) and all(_same(*pair) for pair in pairs)
            case dict():
                same_keys = got.keys() == expected.keys()
                return same_keys and all(_same(got[key], expected[key]) for key in got)
            case ObjectState():
                return got.kind == expected.kind and _same(got.state, expected.state)
    return bool(got == expected)


def _freeze(value: Any) -> Any:
    """Freeze a key, as an object that served as one comes back with its fields in a dict."""
    match value:
        case ObjectState(kind, state):
            return ObjectState(kind, _freeze(state))
        case dict():
            return frozenset((key, _freeze(item)) for key, item in value.items())
        case list() | tuple():
            return tuple(_freeze(item) for item in value)
    return value


def _tidy(text: str) -> str:
    unquoted = text.strip().strip("'").strip()
    return "\n".join(line.rstrip() for line in unquoted.split("\n"))


def _safe_repr(value: object) -> str:
    try:
        return repr(value)
    except ValueError:
        return "a number of thousands of digits"


def _one_line(text: str) -> str:
    return clip(text.strip()[:300].replace("\n", "\\n"), width=190)
