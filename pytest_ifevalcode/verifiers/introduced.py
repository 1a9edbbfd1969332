"""Tells the findings that an edit brought in from those that were there before it."""

from __future__ import annotations

import difflib
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

from ..core.errors import Fault
from .edit import Edit, Revision
from .findings import Finding

_NUMBER = re.compile(r"\b\d+\b")
_LEAST_LIKENESS = 0.5
_MOST_COMPARED = 20


@dataclass(frozen=True, eq=False)
class _Located:
    """A finding, in the terms of the files before the edit."""

    finding: Finding
    file: Hashable
    gist: str
    """Its message without the numbers, which are often lines or lengths."""
    text: str | None = None
    kept_as: int | None = None
    """Its line's old number, if the edit left that line alone."""
    within: int | None = None
    """The hunk that changed its line."""
    below: int | None = None
    """The hunk that ends just above its line."""


def introduced(edit: Edit, before: Iterable[Finding], after: Iterable[Finding]) -> list[Finding]:
    """Each old finding excuses one new one at most, and the surest pairs are made first."""
    old, new = _locate(edit, before, is_old=True), _locate(edit, after, is_old=False)
    unread = {each.file for each in old if each.finding.unread}
    for each in new:
        if each.file in unread and each.finding.unread:
            path, message = each.finding.path, each.finding.message
            raise Fault(f"the rule could not read {path} before the edit either: {message}")
    # The edit mended such a file, and brought to light what its other lines held.
    new = [each for each in new if each.file not in unread or each.within is not None]

    def pair(
        old_key: Callable[[_Located], Hashable | None],
        new_key: Callable[[_Located], Hashable | None] | None = None,
        *,
        alike: bool = False,
    ) -> None:
        nonlocal old, new
        waiting = defaultdict(list)
        for each in reversed(old):
            waiting[each.gist, old_key(each)].append(each)
        paired = set()
        for each in new:
            key = (new_key or old_key)(each)
            others = waiting[each.gist, key] if key is not None else []
            if other := _most_alike(each, others) if alike else others and others[-1]:
                others.remove(other) if alike else others.pop()
                paired |= {each, other}
        old, new = ([each for each in side if each not in paired] for side in (old, new))

    pair(_same_line)
    pair(_same_text)
    pair(_in_hunk, alike=True)
    # What is said of a whole file or block stands at its first line, whichever that now is.
    pair(_below_hunk, _in_hunk)
    pair(_in_hunk, _below_hunk)
    pair(_first_line)
    return [each.finding for each in new]


def _same_line(each: _Located) -> Hashable | None:
    return (each.file, each.kept_as) if each.within is None else None


def _same_text(each: _Located) -> Hashable | None:
    """The line was moved or indented, maybe into another file."""
    return each.text


def _in_hunk(each: _Located) -> Hashable | None:
    return None if each.within is None else (each.file, each.within)


def _below_hunk(each: _Located) -> Hashable | None:
    return None if each.below is None else (each.file, each.below)


def _first_line(each: _Located) -> Hashable | None:
    return each.file if each.finding.line == 1 else None


def _most_alike(one: _Located, others: Sequence[_Located]) -> _Located | None:
    def likeness(other: _Located) -> float:
        texts = (one.text or "")[:300], (other.text or "")[:300]
        return difflib.SequenceMatcher(None, *texts, autojunk=False).ratio()

    best = max(others[-_MOST_COMPARED:], key=likeness, default=None)
    return best if best and likeness(best) >= _LEAST_LIKENESS else None


def _locate(edit: Edit, findings: Iterable[Finding], *, is_old: bool) -> list[_Located]:
    sides = (_Side(each, is_old) for each in edit.revisions)
    by_path = {side.path: side for side in sides if side.path}
    renamed = [] if is_old else [e for e in edit.written if e.old_path not in ("", e.path)]
    located = []
    for each in findings:
        message = each.message
        for revision in renamed:
            message = message.replace(revision.path, revision.old_path)
        gist = _NUMBER.sub("0", message)
        side = by_path.get(each.path)
        located.append(
            side.locate(each, gist) if side else _Located(each, each.path, gist, kept_as=each.line)
        )
    return located


class _Side:
    """A file as it is before the edit, or after it."""

    def __init__(self, revision: Revision, is_old: bool) -> None:
        self._revision, self._is_old = revision, is_old
        self.path = revision.old_path if is_old else revision.path
        self._lines = revision.old_lines if is_old else revision.lines
        spans = list(enumerate(each.old if is_old else each.new for each in revision.hunks))
        self._within = {line: hunk for hunk, span in spans for line in span}
        self._below = {span.stop: hunk for hunk, span in spans}

    def locate(self, finding: Finding, gist: str) -> _Located:
        file = self._revision.old_path, self._revision.path
        if (line := finding.line) is None:
            return _Located(finding, file, gist)
        return _Located(
            finding,
            file,
            gist,
            "".join(self._lines[line - 1 : line]).strip(),
            line if self._is_old else self._revision.kept.get(line, line),
            self._within.get(line),
            self._below.get(line),
        )
