"""Turns what drivers and compilers say of lines into a verdict's places."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from ..core.checks import Reason, Verdict
from ..core.places import Place

_MOST_PLACES = 5
_REPORTED = re.compile(r"@([\w.]{1,40}):([1-9]\d{0,8})")
# As in a.cpp:3:, a.cs(3,1), a.sh: line 3: and File "a.py", line 3.
_DIAGNOSED = re.compile(r'(\w+\.\w+)(?:[:(]|: line |", line )([1-9]\d{0,8})')


def reported(field: str) -> tuple[Place, ...]:
    """From a driver, which writes `@check.js:8@answer.js:3` after its word."""
    return tuple(Place(file, int(line)) for file, line in _REPORTED.findall(field))


def diagnosed(said: str) -> tuple[Place, ...]:
    """From a compiler or an interpreter, which has only its messages."""
    return tuple(Place(file, int(line)) for file, line in _DIAGNOSED.findall(said))


def moved(verdict: Verdict, move: Callable[[Place], Place]) -> Verdict:
    """For files that ran in another form than the one that is listed."""
    return replace(verdict, places=tuple(map(move, verdict.places)))


def located(verdict: Verdict, files: Mapping[str, str]) -> Verdict:
    """With the files as its program, and with its lines in them quoted in its detail."""
    places = tuple(dict.fromkeys(_within(verdict.places, files)))[:_MOST_PLACES]
    verdict = replace(verdict, places=places).with_program(files)
    places = tuple(place for place in verdict.places if place.text)
    quotes = [str(place) for place in places]
    # An assertion tells more than the message that it failed, and a crash's line tells less.
    first = 1 if verdict.reason == Reason.WRONG_RESULT else 0
    detail = "\n".join(filter(None, [*quotes[:first], verdict.detail.strip(), *quotes[first:]]))
    return replace(verdict, places=places, detail=detail)


def _within(places: Collection[Place], files: Collection[str]) -> list[Place]:
    return [place for place in places if place.file in files]
