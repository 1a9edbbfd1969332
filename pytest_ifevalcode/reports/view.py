"""The view model: what a report says. The terminal, Markdown and HTML only lay it out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ..core.text import plural
from ..runs.run import Run
from ..stats.comparison import Comparison, Pair
from ..stats.gate import Condition, Decision
from ..stats.metrics import Metric, Scorer, measure
from . import notes
from .figures import ChangeFigures, change_figures
from .notes import Note
from .page import Style
from .sections import Section, grouped

_LONGEST_LABEL = 48


@dataclass(frozen=True)
class RunView:
    label: str
    run: Run
    metrics: Mapping[str, Metric]
    """None at all for a run with an error."""

    @property
    def extent(self) -> str:
        return notes.extent(self.run)

    @property
    def title(self) -> str:
        return f"{notes.subject(self.run)} on {self.extent}"

    @property
    def totals(self) -> list[Note]:
        return list(notes.totals(self.run))


@dataclass(frozen=True)
class ScoresView:
    """One run's scores, or several runs' side by side."""

    runs: Sequence[RunView]
    warnings: Sequence[Note]
    main: Sequence[str]
    """The names of the metrics that are in no section."""
    sections: Sequence[Section]

    @classmethod
    def of(cls, runs: Sequence[Run], scorer: Scorer) -> ScoresView:
        entries = _run_views(runs, scorer)
        metrics = {name: metric for entry in entries for name, metric in entry.metrics.items()}
        return cls(entries, list(_warnings(entries)), *grouped(metrics))

    @property
    def heading(self) -> str:
        """For several runs."""
        return f"{plural(len(self.runs), 'run')}, side by side"

    @property
    def major_sections(self) -> list[Section]:
        return [section for section in self.sections if not section.minor]


@dataclass(frozen=True)
class ChangesView:
    """A run against its baseline."""

    coverage: Sequence[Note]
    gated: Mapping[str, ChangeFigures]
    blind_spots: Sequence[Note]
    rules_cost: Sequence[Note]
    broke: Sequence[Pair]
    fixed: Sequence[Pair]

    @classmethod
    def of(cls, comparison: Comparison, decision: Decision | None = None) -> ChangesView:
        """With no gate, the metrics shown are those that one would look at."""
        decision = decision or Decision([], comparison, comparison.headline)
        changes = comparison.metrics
        gated = {name: changes[name] for name in decision.gated if name in changes}
        return cls(
            coverage=list(notes.coverage(comparison)),
            gated={name: change_figures(each, decision.level) for name, each in gated.items()},
            blind_spots=list(notes.blind_spots(gated, decision.level)),
            rules_cost=list(notes.rules_cost(comparison)),
            broke=comparison.broke,
            fixed=comparison.fixed,
        )


@dataclass(frozen=True)
class GateView:
    holds: bool
    conditions: Sequence[Condition]
    changes: ChangesView | None

    @classmethod
    def of(cls, decision: Decision) -> GateView:
        changes = ChangesView.of(decision.comparison, decision) if decision.comparison else None
        return cls(decision.holds, decision.conditions, changes)

    @property
    def ruling(self) -> str:
        return "The gate holds" if self.holds else "The gate does not hold"

    @property
    def style(self) -> Style:
        return "green" if self.holds else "red"

    @property
    def failures_first(self) -> list[Condition]:
        return sorted(self.conditions, key=lambda condition: condition.holds)


def _run_views(runs: Sequence[Run], scorer: Scorer) -> list[RunView]:
    """Labelled by model; failing that, by file; failing that, by number."""
    labels = [_short(notes.model_name(run)) for run in runs]
    labels = _told_apart(labels, [_short(run.path.stem) if run.path else "" for run in runs])
    labels = _told_apart(labels, [f"run {number}" for number in range(1, len(runs) + 1)])
    return [
        RunView(label, run, {} if run.statuses["error"] else measure(run, scorer))
        for label, run in zip(labels, runs, strict=True)
    ]


def _warnings(entries: Sequence[RunView]) -> Iterator[Note]:
    """What a reader must know before trusting the scores, or setting them against each other."""
    for entry in entries:
        for note in notes.caveats(entry.run):
            named = len(entries) > 1 and not note.indent
            yield note._replace(text=f"{entry.label}: {note.text}") if named else note
    scored = [entry.run.decided for entry in entries if entry.metrics]
    keys = [{record.key for record in records} for records in scored]
    if any(each != keys[0] for each in keys):
        shared, every = set.intersection(*keys), set.union(*keys)
        yield Note(
            f"These runs were not judged on the same checks: they share {len(shared):,} of "
            f"{len(every):,}. Each score is for the run's own.",
            "yellow",
        )
    versions = {(record.key, record.check_hash) for records in scored for record in records}
    if len(scored) > 1 and len(versions) > len(set.union(*keys)):
        yield Note(
            "These runs were judged by different versions of the judge, or of a check.", "yellow"
        )


def _short(name: str) -> str:
    """The end of a long path or name tells the most."""
    return name if len(name) <= _LONGEST_LABEL else "..." + name[3 - _LONGEST_LABEL :]


def _told_apart(labels: Sequence[str], marks: Sequence[str]) -> list[str]:
    uses = Counter(labels)
    return [
        f"{label} ({mark})" if uses[label] > 1 and mark else label
        for label, mark in zip(labels, marks, strict=True)
    ]
