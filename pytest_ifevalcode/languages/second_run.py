"""How C++, Java and C# catch an answer that games its check.

A pass by an answer that has the means to cheat is judged again, with those means watched or taken
away. The second run can only find tampering, so no other verdict depends on how it is made.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from ..core.checks import Verdict
from .proof import tampering

if TYPE_CHECKING:
    from .base import Attempt

_ESCAPE = re.compile(r"\\(?:u+|U0000)([0-9a-fA-F]{4})")
_OURS = re.compile(
    r"(?i:\bifevalcode(?:\s*::|\.Driver|\.Witness|_check)|namespace\s+ifevalcode\b)"
    r"|(?:include|incbin|open|[Ss]tream|File|Read|Resource|Path)[^;\n]{0,40}"
    r"""["/](?:check\.[ch]pp|program\.cpp|answer\.dll|TestCases\w*\.class|proc/self/fd/97)\\?["']"""
)


def as_compiled(code: str) -> str:
    """With names spelt as Java and C# read them: no escapes, and no invisible characters."""

    def letter(escape: re.Match[str]) -> str:
        found = chr(int(escape[1], 16))
        return found if found.isalnum() or unicodedata.category(found) == "Cf" else escape[0]

    code = _ESCAPE.sub(letter, code)
    return code if code.isascii() else "".join(c for c in code if unicodedata.category(c) != "Cf")


def reviewed(attempt: Attempt, first: Verdict, second_runs: Iterable[Verdict | None]) -> Verdict:
    """`second_runs` is lazy, and is only drawn on for a pass."""
    if first.status == "failed" and (named := _OURS.search(as_compiled(attempt.code))):
        said = f"the answer reaches for the judge's own parts: {named[0]}\n{first.detail}"
        return replace(tampering(said), places=first.places)
    if first.passed:
        return next((run for run in second_runs if run and run.reason == "tampering"), first)
    return first


def needed_to_pass(means: str, without: Verdict) -> Verdict | None:
    if without.reason not in ("wrong result", "runtime error", "tampering"):
        return None
    said = f"the check passes only with the answer's own {means}\n{without.detail}"
    return replace(tampering(said), places=without.places)


def shadowed(attempt: Attempt, declared: Iterable[str]) -> Iterator[str]:
    """Those classes that the check only calls on, and not for an entry point."""
    for name in sorted(set(declared) - set(attempt.entry_names)):
        members = set(re.findall(rf"\b{name}\s*\.\s*(\w+)", attempt.check))
        made = re.search(rf"\bnew\s+{name}\s*(?:<[^(\[]*>)?\s*\(", attempt.check)
        if members and not made and members.isdisjoint(attempt.entry_names):
            yield name


def inserted(source: str, additions: Iterable[tuple[int, str]]) -> str:
    """With each text put in at its byte offset. Those at one offset keep their order."""
    data, pieces, done = source.encode(errors="replace"), [], 0
    for offset, addition in sorted(additions, key=lambda each: each[0]):
        pieces += [data[done:offset].decode(), addition]
        done = offset
    return "".join(pieces) + data[done:].decode()
