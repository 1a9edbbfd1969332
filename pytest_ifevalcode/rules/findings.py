"""What a rule finds, and how that becomes a verdict."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace

from ..core.checks import Reason, Verdict
from ..core.places import Place

_MOST_FINDINGS = 20
_BLOCK = "answer"


@dataclass(frozen=True)
class Finding:
    message: str
    line: int | None = None
    """In the code, counted from 1."""
    _: KW_ONLY
    path: str = ""
    """In a repository. It is filled in for a rule that is given one file at a time."""
    unread: bool = False
    """The file could not be read, so it may hold any number of other findings."""


def verdict_on_block(findings: Sequence[Finding], code: str) -> Verdict:
    verdict = verdict_on_files([replace(each, path="") for each in findings], lambda path: code)
    return verdict if verdict.passed else verdict.with_program({_BLOCK: code})


def verdict_on_files(findings: Sequence[Finding], text_of: Callable[[str], str]) -> Verdict:
    if not findings:
        return Verdict("passed")
    said, places = [], []
    for each in findings[:_MOST_FINDINGS]:
        if each.line is None:
            said.append(f"{each.path}: {each.message}" if each.path else each.message)
            continue
        place = Place.quoting(each.path or _BLOCK, each.line, text_of(each.path), each.message)
        where = f"{each.path}:{each.line}" if each.path else f"line {each.line}"
        said.append(f"{where}: {each.message}\n    {place.text[:160]}".rstrip())
        places.append(place)
    if len(findings) > _MOST_FINDINGS:
        said.append(f"and {len(findings) - _MOST_FINDINGS} more")
    return Verdict("failed", Reason.INSTRUCTION, "\n".join(said), places=tuple(places))
