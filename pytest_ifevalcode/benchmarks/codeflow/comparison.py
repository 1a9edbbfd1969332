"""Compares what a test got with what it expects, outside the sandbox."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from ...core.checks import Reason, Verdict
from ...core.text import clip
from ...languages.locating import reported
from ...languages.proof import tampering
from .running import Event, ended_badly
from .spellings import Style, Test

TOLERANCE = 1e-6


@dataclass(frozen=True)
class Instance:
    """An object of a class that is not built in."""

    kind: str
    state: Any

    def __repr__(self) -> str:
        spelled = isinstance(self.state, str) and f"{self.kind}(" in self.state
        return str(self.state) if spelled else f"{self.kind}({self.state!r})"


def objection(style: Style, test: Test, expected: object, ending: Event) -> Verdict | None:
    """Why the test fails, if it does. `expected` is the driver's reading of a value's text."""
    if "error" in ending:
        places = reported(str(ending.get("places")))
        return Verdict("failed", Reason.RUNTIME_ERROR, ending["error"], places=places)
    if ending["status"]:
        return ended_badly(ending["status"])
    printed = ending["printed"]
    if style == "stdin":
        got = printed if printed.strip() else str(ending.get("result", ""))
        right = _tidy(got) == _tidy(test["output"])
    elif "result" not in ending:
        return Verdict("failed", Reason.EARLY_EXIT, "it exited instead of returning")
    elif style == "printed":
        got = str(ending["result"])
        right = _tidy(test["output"]) in (_tidy(got), _tidy(printed + got))
    else:
        try:
            value = revived(ending["result"])
            got, right = _shown(value), same(value, revived(expected))
        except (ValueError, TypeError, ZeroDivisionError, RecursionError):
            got, right = "a value that cannot be compared", False
    if not right and "agreeable" in ending:
        return tampering(ending["agreeable"])
    detail = f"expected {_one_line(test['output'])}\ngot {_one_line(got) or 'nothing'}"
    return None if right else Verdict("failed", Reason.WRONG_RESULT, detail)


def revived(tree: Any) -> Any:
    """The value that the driver's `plain` describes."""
    match tree:
        case None | str() | int() | float():
            return tree
        case ["list", items]:
            return [revived(each) for each in items]
        case ["tuple", items]:
            return tuple(map(revived, items))
        case ["set", items]:
            return frozenset(_hashable(revived(each)) for each in items)
        case ["dict", pairs]:
            return {_hashable(revived(key)): revived(each) for key, each in pairs}
        case ["bytes", digits]:
            return bytes.fromhex(digits)
        case ["ratio", above, "0x1"]:
            return int(above, 16)
        case ["ratio", above, below]:
            return Fraction(int(above, 16), int(below, 16))
        case ["object", str(kind), state]:
            return Instance(kind, revived(state))
    raise ValueError("the driver wrote no such value")


def same(got: Any, expected: Any) -> bool:
    """`==`, with floats at any depth allowed the tolerance."""
    if type(got) is type(expected):
        match expected:
            case float():
                both_nan = math.isnan(got) and math.isnan(expected)
                return both_nan or got == expected or abs(got - expected) < TOLERANCE
            case list() | tuple():
                return len(got) == len(expected) and all(map(same, got, expected))
            case dict():
                return got.keys() == expected.keys() and all(same(got[k], expected[k]) for k in got)
            case Instance():
                return got.kind == expected.kind and same(got.state, expected.state)
    return bool(got == expected)


def _hashable(value: Any) -> Any:
    """An object that served as a key has come back with its fields in a dict."""
    match value:
        case Instance(kind, state):
            return Instance(kind, _hashable(state))
        case dict():
            return frozenset((key, _hashable(each)) for key, each in value.items())
        case list() | tuple():
            return tuple(map(_hashable, value))
    return value


def _tidy(text: str) -> str:
    return "\n".join(line.rstrip() for line in text.strip().strip("'").strip().split("\n"))


def _shown(value: object) -> str:
    try:
        return repr(value)
    except ValueError:
        return "a number of thousands of digits"


def _one_line(text: str) -> str:
    return clip(text.strip()[:300].replace("\n", "\\n"), width=190)
