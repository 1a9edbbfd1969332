"""The view model: what a report says. The terminal, Markdown and HTML only lay it out."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from ..core.text import common_start, plural
from ..runs.run import Run
from ..stats.change import Change
from ..stats.comparison import Comparison, Pair
from ..stats.gate import Condition, Decision
from ..stats.metrics import Metric, Scorer, measure
from . import notes
from .effects import EffectRow, effects_of
from .figures import ChangeFigures, change_figures
from .guidance import GuidanceDiff, caveats, reach_notes
from .notes import Note, more_epochs
from .page import Style
from .ranking import RankingView
from .sections import Section, group_metrics, is_behind

_LONGEST_LABEL = 48
_KEPT_OF_SHARED = 8


@dataclass(frozen=True)
class RunView:
    label: str
    run: Run
    metrics: Mapping[str, Metric]
    """A run with an error has none."""

    @property
    def extent(self) -> str:
        return notes.extent(self.run)

    @property
    def title(self) -> str:
        return f"{self.run.name or notes.subject(self.run)} on {self.extent}"

    @property
    def totals(self) -> list[Note]:
        return [*notes.totals(self.run), *reach_notes(self.run)]


@dataclass(frozen=True)
class ScoresView:
    """One run's scores, or several runs' side by side."""

    runs: Sequence[RunView]
    warnings: Sequence[Note]
    main: Sequence[str]
    """The names of the metrics that are in no section."""
    sections: Sequence[Section]
    scorer: Scorer
    rank_by: str

    @classmethod
    def of(cls, runs: Sequence[Run], scorer: Scorer, rank_by: str = "") -> Self:
        entries = _run_views(runs, scorer)
        metrics: dict[str, Metric] = {}
        for entry in entries:
            metrics.update(entry.metrics)
        main, sections = group_metrics(metrics)
        return cls(entries, list(_warnings(entries)), main, sections, scorer, rank_by)

    @cached_property
    def ranking(self) -> RankingView | None:
        """Rank the runs, if there are several."""
        if len(self.runs) < 2:
            return None
        runs = [entry.run for entry in self.runs]
        labels = [entry.label for entry in self.runs]
        return RankingView.of(runs, labels, self.scorer, self.rank_by)

    @property
    def heading(self) -> str:
        """The heading of a report on several runs."""
        return f"{plural(len(self.runs), 'run')}, side by side"

    @property
    def major_sections(self) -> list[Section]:
        return [section for section in self.sections if not section.minor]


@dataclass(frozen=True)
class Moved:
    """The items that broke, that are flaky, or that were fixed."""

    word: str
    title: str
    pairs: Sequence[Pair]
    is_bad: bool


@dataclass(frozen=True)
class ChangesView:
    """A run against its baseline."""

    guidance: GuidanceDiff | None
    """A report starts with this and the effects. There are neither if the guidance is the same."""
    effects: Sequence[EffectRow]
    coverage: Sequence[Note]
    gated: Mapping[str, ChangeFigures]
    table_notes: Sequence[Note]
    rules_cost: Sequence[Note]
    moves: Sequence[Moved]
    """Only those that have items."""

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return [(name, *figures) for name, figures in self.gated.items()]

    @classmethod
    def of(cls, comparison: Comparison, decision: Decision | None = None) -> Self:
        """Build the view of a comparison. With no gate, it shows the headline metrics."""
        decision = decision or Decision([], comparison, comparison.headline)
        gated = comparison.changes_in(decision.gated)
        guidance = GuidanceDiff.of(comparison.guidance)
        return cls(
            guidance=guidance,
            effects=list(effects_of(comparison)) if guidance else [],
            coverage=[*notes.coverage(comparison), *caveats(comparison.guidance)],
            gated={name: change_figures(gated[name], decision.detects(name)) for name in gated},
            table_notes=_table_notes(decision),
            rules_cost=list(notes.rules_cost(comparison)),
            moves=[moved for moved in _moves(comparison, decision) if moved.pairs],
        )


@dataclass(frozen=True)
class GateView:
    holds: bool
    conditions: Sequence[Condition]
    changes: ChangesView | None

    @classmethod
    def of(cls, decision: Decision) -> Self:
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


def _table_notes(decision: Decision) -> list[Note]:
    return [*notes.wide_intervals(decision), *notes.blind_spots(decision), *more_epochs(decision)]


def _moves(comparison: Comparison, decision: Decision) -> Iterator[Moved]:
    """Group the items that moved. Broken ones behind a metric that failed the gate come first."""
    names = [condition.metric for condition in decision.conditions if not condition.holds]
    failed = list(comparison.changes_in(names).values())
    culprits, others = _behind(comparison.broke, failed)
    title = f"Broke: {plural(len(comparison.broke), 'item')}"
    if culprits and others:
        metrics = ", ".join(change.after.name for change in failed)
        title += f", first the {len(culprits):,} behind {metrics}"
    yield Moved("broke", title, culprits + others, is_bad=True)
    flaky = comparison.flaky
    fixed = comparison.fixed
    yield Moved("flaky", f"Flaky: {plural(len(flaky), 'item')}", flaky, is_bad=True)
    yield Moved("fixed", f"Fixed: {plural(len(fixed), 'item')}", fixed, is_bad=False)


def _behind(pairs: Sequence[Pair], changes: Sequence[Change]) -> tuple[list[Pair], list[Pair]]:
    """Split the pairs into those that pulled one of the metrics down, and the rest."""
    fallen = [(change.after, change.worse_samples) for change in changes]
    culprits: list[Pair] = []
    others: list[Pair] = []
    for pair in pairs:
        record = pair.worst
        counts = any(record.sample in fell and is_behind(record, metric) for metric, fell in fallen)
        if counts:
            culprits.append(pair)
        else:
            others.append(pair)
    return culprits, others


def _run_views(runs: Sequence[Run], scorer: Scorer) -> list[RunView]:
    """Label the runs by model; failing that, by file; failing that, by number."""
    names = [run.name or notes.subject(run) for run in runs]
    labels = [_short(name) for name in _without_shared_ends(names)]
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
    keys = []
    versions = set()
    for entry in entries:
        if entry.metrics:
            keys.append({record.key for record in entry.run.decided})
            versions |= {(record.key, record.check_hash) for record in entry.run.decided}
    if len(keys) < 2:
        return
    shared = set.intersection(*keys)
    every = set.union(*keys)
    if shared != every:
        yield Note(
            f"These runs were not judged on the same checks: they share {len(shared):,} of "
            f"{len(every):,}. Each score is for the run's own.",
            "yellow",
        )
    if len(versions) > len(every):
        yield Note(
            "These runs were judged by different versions of the judge, or of a check.", "yellow"
        )


def _without_shared_ends(names: Sequence[str]) -> Sequence[str]:
    """Shorten long names to the part in which they differ."""
    if len(set(names)) < 2 or all(len(name) <= _LONGEST_LABEL for name in names):
        return names
    start = _shared(names)
    end = _shared([name[::-1] for name in names])
    prefix = "..." if start else ""
    suffix = "..." if end else ""
    return [prefix + name[start : len(name) - end] + suffix for name in names]


def _shared(names: Sequence[str]) -> int:
    """Count the first characters that all the names share, and that can go."""
    return max(common_start(min(names), max(names)) - _KEPT_OF_SHARED, 0)


def _short(name: str) -> str:
    """Shorten a long path or name to its end, which tells the most."""
    return name if len(name) <= _LONGEST_LABEL else f"{name[:13]}...{name[16 - _LONGEST_LABEL :]}"


def _told_apart(labels: Sequence[str], marks: Sequence[str]) -> list[str]:
    uses = Counter(labels)
    return [
        f"{label} ({mark})" if uses[label] > 1 and mark else label
        for label, mark in zip(labels, marks, strict=True)
    ]
