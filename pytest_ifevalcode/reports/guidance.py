"""Says which guidance files reached the model, and how they differ from the baseline's."""

import difflib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from ..core.text import plural
from ..runs.run import Run
from ..stats.guidance import (
    GuidanceChanges,
    GuidanceFileChange,
    ReachCounts,
    count_reach,
    token_sizes,
)
from .notes import Note

_MOST_FILES_OF_A_RUN = 40
_MOST_DIFFERENCES = 50
_LONGEST_LINE = 400


@dataclass(frozen=True)
class GuidanceFileDiff:
    """One guidance file that differs from the baseline's. All of its text is untrusted."""

    note: Note
    """Its path, what became of it, and how often it reached the model."""
    lines: Sequence[str]
    """The hunks of a unified diff. There are none for settings, whose text is not recorded."""

    def first_lines(self, most: int) -> list[str]:
        lines = list(self.lines[:most])
        if len(self.lines) > most:
            lines.append(f"... and {plural(len(self.lines) - most, 'more line')}")
        return lines


@dataclass(frozen=True)
class GuidanceDiff:
    """The change to the guidance, with which a comparison starts."""

    title: str
    files: Sequence[GuidanceFileDiff]
    """Those that reached the model come first."""
    left_out: int
    """How many more files differ."""

    @classmethod
    def of(cls, changes: GuidanceChanges) -> Self | None:
        if not changes.files:
            return None
        paths = list(changes.files)
        if changes.reach:
            paths.sort(key=changes.reach.has_reached, reverse=True)
        files = []
        for path in paths[:_MOST_DIFFERENCES]:
            change = changes.files[path]
            files.append(GuidanceFileDiff(_headline(path, change, changes.reach), _hunks(change)))
        title = f"Guidance that differs from the baseline's: {plural(len(paths), 'file')}"
        return cls(title, files, len(paths) - len(files))

    def lines_for_each(self, lines_in_all: int) -> int:
        """Find how many lines of each file's diff can be shown. Short diffs leave room for more."""
        lengths = [len(file.lines) for file in self.files]
        most = lines_in_all
        while sum(min(length, most) for length in lengths) > lines_in_all:
            most -= 1
        return most


def reach_notes(run: Run) -> Iterator[Note]:
    """The lines of a run's totals: one for each guide and skill, and for other files read."""
    counts = count_reach(run)
    if not counts.samples:
        return
    sizes = token_sizes(run)
    paths = list(dict.fromkeys([*counts.texts, *sizes]))
    for path in paths[:_MOST_FILES_OF_A_RUN]:
        words = f"{path} {_reach_in_words(path, counts)}"
        if path in sizes:
            words += f" (about {plural(sizes[path], 'token')})"
        yield Note(words, "plain" if counts.has_reached(path) else "yellow")
    rest = paths[_MOST_FILES_OF_A_RUN:]
    if rest:
        yield Note(f"and {plural(len(rest), 'more guidance file')}", indent=2)


def caveats(changes: GuidanceChanges) -> Iterator[Note]:
    if changes.baseline_is_unknown:
        yield Note("The baseline does not record its guidance: save a new one", "yellow")


def _headline(path: str, change: GuidanceFileChange, counts: ReachCounts | None) -> Note:
    named = f"{path} ({change.kind})"
    if counts is None or change.kind == "deleted":
        return Note(named)
    if counts.has_reached(path):
        return Note(f"{named} {_reach_in_words(path, counts)}")
    return Note(f"{named}: its text never reached the model", "yellow")


def _hunks(change: GuidanceFileChange) -> list[str]:
    if change.before is None or change.after is None:
        return []
    diff = difflib.unified_diff(
        change.before.splitlines(), change.after.splitlines(), n=1, lineterm=""
    )
    without_names = list(diff)[2:]
    return [_shortened(line) for line in without_names]


def _shortened(line: str) -> str:
    return line if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + "..."


def _reach_in_words(path: str, counts: ReachCounts) -> str:
    words = f"reached the model in {counts.texts[path]:,} of {plural(counts.samples, counts.noun)}"
    if counts.descriptions[path]:
        words += f", and its description alone in {counts.descriptions[path]:,}"
    return words
