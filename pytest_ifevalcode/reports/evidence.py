"""The texts behind a verdict, as numbered listings with the faulty lines marked."""

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from ..core.checks import Verdict
from ..core.contents import GIT_MODES
from ..core.locations import Location

_FILE_START = re.compile(r"^(?=diff --git )", re.MULTILINE)
# One file's part of a git diff: its path, any lines about its mode, its two names, its hunks.
_FILE_DIFF = re.compile(
    r'diff --git "?a/(?P<path>.*?)"? "?b/(?P=path)"?\n'
    r"(?P<modes>(?:(?:old|new|deleted|index) .*\n)*)"
    r"(?:--- (?P<old>.*)\n\+\+\+ (?P<new>.*)\n)?(?P<body>(?s:.*))"
)
_HUNK = re.compile(r"@@ -[\d,]+ \+(?P<new_start>\d{1,9})")
_GAP = "..."
_WIDEST = 200
_MOST_COMPARED = 1_000  # lines, as difflib can take quadratic time


@dataclass(frozen=True)
class Listing:
    file: str
    """Empty for a program whose files are not known."""
    title: str
    lines: Sequence[str]
    numbers: Sequence[int | None]
    """Each line's, in its file. None for one that is not there, such as a deleted line."""
    is_diff: bool = False
    marks: Mapping[int, str] = field(default_factory=dict)
    """What is wrong with a line, if that is known, by its index in `lines`."""

    @classmethod
    def of(cls, file: str, title: str, text: str, first: int = 1) -> Self:
        lines = text.replace("\r\n", "\n").rstrip().split("\n")
        return cls(file, title, lines, range(first, first + len(lines)))

    @classmethod
    def of_diff(cls, file: str, title: str, lines: Sequence[str]) -> Self:
        return cls(file, title, lines, list(_new_numbers(lines)), is_diff=True)

    def find(self, location: Location) -> int | None:
        """Return the index of the location's line, if the listing has that line with that text."""
        if location.file != self.file or location.line not in self.numbers:
            return None
        index = self.numbers.index(location.line)
        if location.text[:100].strip() in self.lines[index] or self._is_quoted(
            index, index, location
        ):
            return index
        return None

    def span(self, index: int, location: Location) -> range:
        """Find the lines around `index` that the location quotes, as a statement may be long."""
        first = index
        while first > 0 and self._is_quoted(first - 1, index, location):
            first -= 1
        last = index
        while last + 1 < len(self.lines) and self._is_quoted(first, last + 1, location):
            last += 1
        return range(first, last + 1)

    def _is_quoted(self, first: int, last: int, location: Location) -> bool:
        start = 1 if self.is_diff else 0
        lines = [line[start:].strip() for line in self.lines[first : last + 1]]
        return all(lines) and f" {' '.join(lines)} " in f" {location.text} "

    def around_marks(self, context: int = 2, head: int = 0) -> Self:
        """Keep only the marked lines, their neighbours and the first `head`, numbered as before."""
        shown_indexes = set(range(head))
        for index in self.marks:
            shown_indexes.update(range(index - context, index + context + 1))
        lines: list[str] = []
        numbers: list[int | None] = []
        marks = {}
        for index, line in enumerate(self.lines):
            if index not in shown_indexes:
                continue
            if lines and index - 1 not in shown_indexes:
                lines.append(_GAP)
                numbers.append(None)
            if index in self.marks:
                marks[len(lines)] = self.marks[index]
            lines.append(line)
            numbers.append(self.numbers[index])
        return replace(self, lines=lines, numbers=numbers, marks=marks)

    def as_text(self) -> Iterator[tuple[str, bool]]:
        """Yield each numbered line as text, and whether it is marked."""
        for index, (number, line) in enumerate(zip(self.numbers, self.lines, strict=True)):
            is_marked = index in self.marks
            pointer = ">" if is_marked else " "
            yield f"{pointer}{number or '':>5}  {line}", is_marked
            note = self.marks.get(index)
            if note:
                yield f"{'':8}^ {' '.join(note.split())}", True


def listings(verdict: Verdict, reply: str = "") -> list[Listing]:
    """List the texts behind a verdict. Marked ones come first, in the order of its locations."""
    texts = [Listing.of(name, name, text) for name, text in verdict.sources.items()]
    if verdict.program.strip() and not verdict.program_files:
        texts.append(Listing.of("", "The program that ran", verdict.program))
    texts += changed_files(verdict.diff)
    points_at_reply = any(location.file == "reply" for location in verdict.locations)
    if points_at_reply and "reply" not in verdict.sources:
        texts.append(Listing.of("reply", "reply", reply))

    marks: dict[int, dict[int, str]] = {}
    for location in verdict.locations:
        number, index = _locate(location, texts)
        if number == len(texts):  # a file that the verdict does not hold, such as a hidden test
            texts.append(Listing.of(location.file, location.file, location.text, location.line))
        notes = marks.setdefault(number, {})
        span = texts[number].span(index, location)
        for quoted in span:
            notes.setdefault(quoted, "")
        last = span[-1]
        notes[last] = "; ".join(filter(None, [notes[last], location.note]))
    marked = [replace(texts[number], marks=notes) for number, notes in marks.items()]
    unmarked = [listing for number, listing in enumerate(texts) if number not in marks]
    return marked + unmarked


def excerpt(verdict: Verdict) -> Iterator[str]:
    """Yield the lines around the verdict's first location, for the message of a failed test."""
    if not verdict.locations:
        return
    listing = listings(replace(verdict, locations=verdict.locations[:1]))[0]
    if len(listing.lines) > 1:
        yield f"\n{listing.file}:"
        for line, _ in listing.around_marks().as_text():
            yield line[:_WIDEST]


def changed_files(diff: str) -> Iterator[Listing]:
    """Yield a listing for each file of a diff, with the line numbers of the changed file."""
    for part in _FILE_START.split(diff):
        file = _FILE_DIFF.fullmatch(part)
        if file is None:
            continue
        text = file["modes"] + file["body"]
        lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n")
        added = sum(line.startswith("+") for line in lines)
        removed = sum(line.startswith("-") for line in lines)
        change = "changed"
        if file["old"] == "/dev/null":
            change = "added"
        elif file["new"] == "/dev/null":
            change = "deleted"
        if GIT_MODES["link"] in file["modes"]:
            change = f"link {change}"
        title = f"{file['path']} ({change}, +{added:,} -{removed:,})"
        yield Listing.of_diff(file["path"], title, lines)


def changed_code(before: Verdict, after: Verdict) -> Iterator[Listing]:
    """Compare the files that two verdicts judged. Lines are numbered as in `after`'s listing."""
    old_sources = before.sources
    for name, text in after.sources.items():
        if name in old_sources and old_sources[name] != text:
            yield Listing.of_diff(name, name, diff_lines(old_sources[name], text))


def changed_reply(before: str, after: str) -> Listing:
    """Compare two replies. Their lines get no numbers, as verdicts count the code's lines."""
    lines = [_GAP if _HUNK.match(line) else line for line in diff_lines(before, after)[1:]]
    return Listing("reply", "the reply", lines, [None] * len(lines), is_diff=True)


def diff_lines(before: str, after: str) -> list[str]:
    old = before.replace("\r\n", "\n").split("\n")
    new = after.replace("\r\n", "\n").split("\n")
    unified = difflib.unified_diff(old[:_MOST_COMPARED], new[:_MOST_COMPARED], lineterm="")
    lines = list(unified)[2:]  # without the two file names
    if max(len(old), len(new)) > _MOST_COMPARED:
        lines = lines or [_GAP]
        lines.append(f"@@ only the first {_MOST_COMPARED:,} lines are compared @@")
    return lines


def _locate(location: Location, texts: Sequence[Listing]) -> tuple[int, int]:
    """Return the indexes of the listing and of the line, or else those of a listing to be added."""
    for number, listing in enumerate(texts):
        index = listing.find(location)
        if index is not None:
            return number, index
    return len(texts), 0


def _new_numbers(lines: Sequence[str]) -> Iterator[int | None]:
    number = 0
    for line in lines:
        if line.startswith(("+", " ")):
            yield number
            number += 1
        else:
            yield None
            hunk = _HUNK.match(line)
            if hunk:
                number = int(hunk["new_start"])
