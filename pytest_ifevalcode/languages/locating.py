"""Turns what drivers and compilers say of lines into a verdict's places."""

import re
from collections.abc import Callable
from dataclasses import replace

from ..core.checks import Verdict
from ..core.places import Place

_REPORTED = re.compile(r"@([\w.]{1,40}):([1-9]\d{0,8})")
# As in a.cpp:3:, a.cs(3,1), a.sh: line 3: and File "a.py", line 3.
_DIAGNOSED = re.compile(r'(\w+\.\w+)(?:[:(]|: line |", line )([1-9]\d{0,8})')


def reported(field: str) -> tuple[Place, ...]:
    """Read the places that a driver writes after its word, as in `@check.js:8@answer.js:3`."""
    return tuple(Place(file, int(line)) for file, line in _REPORTED.findall(field))


def diagnosed(messages: str) -> tuple[Place, ...]:
    """Read the places in a compiler's or an interpreter's messages."""
    return tuple(Place(file, int(line)) for file, line in _DIAGNOSED.findall(messages))


def moved(verdict: Verdict, move: Callable[[Place], Place]) -> Verdict:
    """Correct a verdict's places, for files that ran in another form than the one listed."""
    return replace(verdict, places=tuple(move(place) for place in verdict.places))
