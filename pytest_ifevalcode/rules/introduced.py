"""Tells the findings that an edit brought in from those that were there before it.

An old finding that got worse is told by its measures, such as a length or a complexity. They are
read from its message, so that this works for any linter and for a team's own rules.
"""

import difflib
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

from ..core.errors import Fault
from .edit import Edit, Revision
from .findings import Finding

_WORDS_FOR_FILE = {"File", "file", "module"}
_LEAST_LIKENESS = 0.5
_MOST_COMPARED = 20
_LONGEST_LINE = 300
_NUMBER = re.compile(r"\b\d+(?:,\d{3})*(?:\.\d+)?\b")
# Positions and timings change though the code is no worse.
_NO_MEASURE = re.compile(
    r"""
    \b(line|row|col|column|position|offset|index|argument|parameter|item|entry|overload)
        [\s'"\#]+\d+
    | \blines\s+\d+\s*(-|to|and)\s*\d+
    | (\.[a-z]+|\d+)(:\d+)+
    | \b\d+(\.\d+)?\s*(ms|s|secs?|seconds)\b
    """,
    re.IGNORECASE | re.VERBOSE,
)
_STATES_LIMIT = re.compile(
    r"\b(too|limit|max\w*|min|minimum|threshold|allowed|exceed\w*|than|complexity)\b|\d [<>] \d",
    re.IGNORECASE,
)
_WANTS_MORE = re.compile(r"\b(too (few|short|small|low)|only|at least|minimum)\b", re.IGNORECASE)
# A file's name, on a line that is not part of a diff.
_NAMES_FILE = re.compile(r"^(?![+-]).*\w\.[a-z]{1,4}\b")


@dataclass(frozen=True, eq=False)
class _Located:
    """A finding, in the terms of the files before the edit."""

    finding: Finding
    file: Hashable
    gist: str
    """Its message without the numbers, which are often lines or lengths."""
    text: str | None = None
    """The code on its line."""
    old_line: int | None = None
    """Its line's old number, if the edit left that line alone."""
    hunk: int | None = None
    """The hunk that changed its line."""
    hunk_above: int | None = None
    """The hunk that ends just above its line."""


_Key = Callable[[_Located], Hashable | None]
"""What two findings must share to be a pair. None means that it does not apply to this one."""


def new_findings(edit: Edit, before: Sequence[Finding], after: Sequence[Finding]) -> list[Finding]:
    """Return the findings that the edit brought in, or whose measure it made worse.

    Each old finding excuses one new one at most, and the surest pairs are made first.
    """
    if not before:
        return list(after)
    old = _locate(edit, before, is_old=True)
    new = _locate(edit, after, is_old=False)
    unread_files = {located.file for located in old if located.finding.unread}
    for located in new:
        if located.file in unread_files and located.finding.unread:
            finding = located.finding
            cause = f"before the edit either: {finding.message}"
            raise Fault(f"the rule could not read {finding.path} {cause}")
    # The edit mended such a file, and brought to light what its other lines held.
    new = [located for located in new if located.file not in unread_files or _in_hunk(located)]

    pairs = _Pairs(old, new)
    pairs.match(_same_line_and_measures)
    pairs.match(_same_text_and_measures)
    pairs.match(_same_line)
    pairs.match(_same_text)
    pairs.match(_in_hunk, alike=True)
    # What is said of a whole file or block stands at its first line, whichever that now is.
    pairs.match(_below_hunk, _in_hunk)
    pairs.match(_in_hunk, _below_hunk)
    pairs.match(_first_line)
    pairs.match(_measured_whole)
    return [located.finding for located in new if not pairs.excuses(located)]


class _Pairs:
    """Which old finding each new one continues."""

    def __init__(self, old: Sequence[_Located], new: Sequence[_Located]) -> None:
        self._old = old
        self._new = new
        self._earlier: dict[_Located, _Located] = {}

    def match(self, old_key: _Key, new_key: _Key | None = None, *, alike: bool = False) -> None:
        """Pair the findings that are still single, and have the same gist and key.

        With `alike`, their lines of code must also resemble each other.
        """
        new_key = new_key or old_key
        matched_old = set(self._earlier.values())
        waiting = defaultdict(list)
        for old in reversed(self._old):
            if old not in matched_old:
                waiting[old.gist, old_key(old)].append(old)
        for new in self._new:
            key = None if new in self._earlier else new_key(new)
            candidates = waiting[new.gist, key]
            if key is None or not candidates:
                continue
            if not alike:
                self._earlier[new] = candidates.pop()
                continue
            best = _most_alike(new, candidates)
            if best:
                candidates.remove(best)
                self._earlier[new] = best

    def excuses(self, new: _Located) -> bool:
        old = self._earlier.get(new)
        return old is not None and not _is_worse(old, new)


def _same_line_and_measures(located: _Located) -> Hashable | None:
    line = _same_line(located)
    return None if line is None else (line, *_measures_of(located))


def _same_text_and_measures(located: _Located) -> Hashable | None:
    return None if located.text is None else (located.text, *_measures_of(located))


def _measured_whole(located: _Located) -> Hashable | None:
    """Return a key for a finding about a whole file's or function's size, whatever its line."""
    if not _measures_of(located) or not _STATES_LIMIT.search(located.finding.message):
        return None
    words = set(re.findall(r"\w+", located.finding.message))
    functions = set(re.findall(r"(\w+)\s*\(", (located.text or "")[:_LONGEST_LINE]))
    return located.file if words & (functions | _WORDS_FOR_FILE) else None


def _same_line(located: _Located) -> Hashable | None:
    return (located.file, located.old_line) if located.hunk is None else None


def _same_text(located: _Located) -> Hashable | None:
    """Pair findings by their line's text, as it may have been moved or indented."""
    return located.text


def _in_hunk(located: _Located) -> Hashable | None:
    return None if located.hunk is None else (located.file, located.hunk)


def _below_hunk(located: _Located) -> Hashable | None:
    return None if located.hunk_above is None else (located.file, located.hunk_above)


def _first_line(located: _Located) -> Hashable | None:
    return located.file if located.finding.line == 1 else None


def _most_alike(new: _Located, candidates: Sequence[_Located]) -> _Located | None:
    def likeness(old: _Located) -> float:
        new_text = (new.text or "")[:_LONGEST_LINE]
        old_text = (old.text or "")[:_LONGEST_LINE]
        return difflib.SequenceMatcher(None, new_text, old_text, autojunk=False).ratio()

    best = max(candidates[-_MOST_COMPARED:], key=likeness)
    return best if likeness(best) >= _LEAST_LIKENESS else None


def _locate(edit: Edit, findings: Iterable[Finding], *, is_old: bool) -> list[_Located]:
    sides = [_Side(revision, is_old=is_old) for revision in edit.revisions]
    sides_by_path = {side.path: side for side in sides if side.path}
    renamed = [file for file in edit.written if file.old_path not in ("", file.path)]
    located = []
    for finding in findings:
        message = finding.message
        if not is_old:
            for revision in renamed:
                message = message.replace(revision.path, revision.old_path)
        gist = _NUMBER.sub("0", message)
        if finding.path in sides_by_path:
            located.append(sides_by_path[finding.path].locate(finding, gist))
        else:
            located.append(_Located(finding, finding.path, gist, old_line=finding.line))
    return located


class _Side:
    """A file as it is before the edit, or after it."""

    def __init__(self, revision: Revision, *, is_old: bool) -> None:
        self._revision = revision
        self._is_old = is_old
        self.path = revision.old_path if is_old else revision.path
        self._lines = revision.old_lines if is_old else revision.lines
        self._hunk_of_line: dict[int, int] = {}
        self._hunk_above_line: dict[int, int] = {}
        for number, hunk in enumerate(revision.hunks):
            lines = hunk.old if is_old else hunk.new
            self._hunk_of_line.update(dict.fromkeys(lines, number))
            self._hunk_above_line[lines.stop] = number

    def locate(self, finding: Finding, gist: str) -> _Located:
        file = (self._revision.old_path, self._revision.path)
        line = finding.line
        if line is None:
            return _Located(finding, file, gist)
        return _Located(
            finding,
            file,
            gist,
            text="".join(self._lines[line - 1 : line]).strip(),
            old_line=line if self._is_old else self._revision.kept.get(line, line),
            hunk=self._hunk_of_line.get(line),
            hunk_above=self._hunk_above_line.get(line),
        )


def _measures_of(located: _Located) -> list[str]:
    """Return the numbers in its message that say how bad it is."""
    message = located.finding.message
    about_code = (
        located.finding.path or _STATES_LIMIT.search(message) or _NAMES_FILE.search(message)
    )
    if not about_code:  # a command's closing line, which may count the files that it read
        return []
    return _NUMBER.findall(_NO_MEASURE.sub("", message))


def _is_worse(old: _Located, new: _Located) -> bool:
    """Compare two findings that differ in their numbers alone."""
    old_literals = _NUMBER.findall(old.text or "")
    new_literals = _NUMBER.findall(new.text or "")
    before = []
    after = []
    for old_number, new_number in zip(_measures_of(old), _measures_of(new), strict=False):
        in_code = old_number in old_literals and new_number in new_literals
        if in_code and old_number != new_number:  # the message only quotes it
            continue
        before.append(float(old_number.replace(",", "")))
        after.append(float(new_number.replace(",", "")))
    if len(after) == 2:  # a measure and its limit, which may be an upper or a lower one
        return max(after) - min(after) > max(before) - min(before)
    if _WANTS_MORE.search(new.finding.message):
        return any(now < then for then, now in zip(before, after, strict=True))
    return any(now > then for then, now in zip(before, after, strict=True))
