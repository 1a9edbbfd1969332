"""Says which guidance reached the model, how it differs from the baseline's, and what that did."""

import difflib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from ..core.scores import CORRECTNESS, RULE
from ..core.text import plural
from ..runs.run import Run
from ..stats.change import Change
from ..stats.comparison import Comparison
from ..stats.guidance import (
    GuidanceChanges,
    GuidanceFileChange,
    ReachCounts,
    count_reach,
    token_sizes,
)
from ..stats.spending import Spending
from .figures import dollars, format_value, moved_by
from .page import Note

_MOST_FILES_OF_A_RUN = 40
_MOST_DIFFERENCES = 50
_LONGEST_LINE = 400
EFFECT_HEADS = ("before", "after", "change", "95% interval")


@dataclass(frozen=True)
class GuidanceFileDiff:
    """One guidance file that differs from the baseline's. All of its text is untrusted."""

    note: Note
    """Its path, what became of it, and how often it reached the model."""
    lines: Sequence[str]
    """The hunks of a unified diff. There are none for settings, whose text is not recorded."""

    def first_lines(self, max_lines: int) -> list[str]:
        lines = list(self.lines[:max_lines])
        if len(self.lines) > max_lines:
            lines.append(f"... and {plural(len(self.lines) - max_lines, 'more line')}")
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
        max_lines = lines_in_all
        while sum(min(length, max_lines) for length in lengths) > lines_in_all:
            max_lines -= 1
        return max_lines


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


def _headline(path: str, change: GuidanceFileChange, counts: ReachCounts | None) -> Note:
    title = f"{path} ({change.kind})"
    if counts is None or change.kind == "deleted":
        return Note(title)
    if counts.has_reached(path):
        return Note(f"{title} {_reach_in_words(path, counts)}")
    return Note(f"{title}: its text never reached the model", "yellow")


def _hunks(change: GuidanceFileChange) -> list[str]:
    if change.before is None or change.after is None:
        return []
    diff = difflib.unified_diff(
        change.before.splitlines(), change.after.splitlines(), n=1, lineterm=""
    )
    without_names = list(diff)[2:]
    return [_shorten_line(line) for line in without_names]


def _shorten_line(line: str) -> str:
    return line if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + "..."


def _reach_in_words(path: str, counts: ReachCounts) -> str:
    words = f"reached the model in {counts.texts[path]:,} of {plural(counts.samples, counts.noun)}"
    if counts.descriptions[path]:
        words += f", and its description alone in {counts.descriptions[path]:,}"
    return words


class EffectRow(NamedTuple):
    """One row of the table of what a change of guidance did."""

    name: str
    before: str
    after: str
    difference: str
    interval: str = ""
    source: str = ""
    """For a rule that got worse: the passage of the guide that it came from, if it has one."""

    @property
    def cells(self) -> tuple[str, ...]:
        return self.before, self.after, self.difference, self.interval

    @property
    def is_unmoved_rule(self) -> bool:
        return self.name.startswith(f"{RULE}:") and self.before == self.after


def effects_of(comparison: Comparison) -> Iterator[EffectRow]:
    """List what a change did to the tests and the rules. The rules that fell most come first."""
    tests = comparison.metrics.get(CORRECTNESS.name)
    if tests:
        yield _score_row("tests passed", tests)
    rules = [change for change in comparison.metrics.values() if _is_rule_score(change)]
    sources = {}
    for pair in [*comparison.broke, *comparison.flaky]:
        sources[pair.worst.rule] = pair.worst.source
    for change in sorted(rules, key=lambda change: change.difference):
        source = sources.get(change.after.label.member, "") if change.difference < 0 else ""
        yield _score_row(change.after.name, change, source)
    yield from _cost_rows(comparison.guidance.spent_before, comparison.guidance.spent_after)


def _is_rule_score(change: Change) -> bool:
    label = change.after.label
    return label.group == RULE and label.member is not None and label.k is None


def _score_row(name: str, change: Change, source: str = "") -> EffectRow:
    before = format_value(change.before, change.before.value)
    after = format_value(change.after, change.after.value)
    return EffectRow(name, before, after, *moved_by(change), source)


def _cost_rows(before: Spending | None, after: Spending | None) -> Iterator[EffectRow]:
    if not (before and after and before.draws and after.draws):
        return
    old_cost = before.cost_per_sample
    new_cost = after.cost_per_sample
    growth = _growth(old_cost, new_cost)
    yield EffectRow("cost a sample", dollars(old_cost), dollars(new_cost), growth)
    old_tokens = _tokens_per_sample(before)
    new_tokens = _tokens_per_sample(after)
    if old_tokens or new_tokens:
        growth = _growth(old_tokens, new_tokens)
        yield EffectRow("tokens a sample", f"{old_tokens:,.0f}", f"{new_tokens:,.0f}", growth)


def _tokens_per_sample(spending: Spending) -> float:
    tokens = sum(reply.input_tokens + reply.output_tokens for reply in spending.replies)
    return tokens / spending.draws


def _growth(before: float | None, after: float | None) -> str:
    if not before or after is None:
        return ""
    return f"{after / before - 1:+z.1%}"
