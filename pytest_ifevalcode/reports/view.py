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
from ..stats.ranking import Standing
from . import notes
from .figures import change_cells
from .guidance import EffectRow, GuidanceDiff, effects_of, reach_notes
from .page import Note, Style
from .ranking import RankingView
from .sections import Section, counts_towards, group_metrics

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
        run = self.run
        samples = plural(len({record.sample for record in run.records}), "sample")
        epochs = f", {run.epochs} epochs" if run.epochs > 1 else ""
        shard = f", shard {run.shard[0]} of {run.shard[1]}" if run.shard else ""
        return f"{run.dataset or run.benchmark}: {samples}{epochs}{shard}"

    @property
    def title(self) -> str:
        return f"{notes.run_name(self.run)} on {self.extent}"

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
    def standings(self) -> Sequence[Standing]:
        return self.ranking.standings if self.ranking else ()

    @property
    def heading(self) -> str:
        """The heading of a report on several runs."""
        return f"{plural(len(self.runs), 'run')}, side by side"

    @property
    def major_sections(self) -> list[Section]:
        return [section for section in self.sections if not section.minor]


@dataclass(frozen=True)
class MovedItems:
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
    rows: Sequence[Sequence[str]]
    """For each gated metric: its name, and a cell for each of `CHANGE_HEADS`."""
    table_notes: Sequence[Note]
    rules_cost: Sequence[Note]
    moves: Sequence[MovedItems]
    """Only those that have items."""

    @classmethod
    def of(cls, comparison: Comparison, decision: Decision | None = None) -> Self:
        """Build the view of a comparison. With no gate, it shows the headline metrics."""
        decision = decision or Decision([], comparison, comparison.headline)
        rows = []
        for name, change in decision.changes.items():
            rows.append([name, *change_cells(change, decision.detects(name))])
        guidance = GuidanceDiff.of(comparison.guidance)
        return cls(
            guidance=guidance,
            effects=list(effects_of(comparison)) if guidance else [],
            coverage=list(notes.coverage(comparison)),
            rows=rows,
            table_notes=list(notes.on_sensitivity(decision)),
            rules_cost=list(notes.rules_cost(comparison)),
            moves=[group for group in _moves(comparison, decision) if group.pairs],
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


def _moves(comparison: Comparison, decision: Decision) -> Iterator[MovedItems]:
    """Group the items that moved. Broken ones behind a metric that failed the gate come first."""
    names = [condition.metric for condition in decision.conditions if not condition.holds]
    failed = list(comparison.changes_in(names).values())
    culprits, bystanders = _split_by_blame(comparison.broke, failed)
    title = f"Broke: {plural(len(comparison.broke), 'item')}"
    if culprits and bystanders:
        metrics = ", ".join(change.after.name for change in failed)
        title += f", first the {len(culprits):,} behind {metrics}"
    yield MovedItems("broke", title, culprits + bystanders, is_bad=True)
    flaky = comparison.flaky
    fixed = comparison.fixed
    yield MovedItems("flaky", f"Flaky: {plural(len(flaky), 'item')}", flaky, is_bad=True)
    yield MovedItems("fixed", f"Fixed: {plural(len(fixed), 'item')}", fixed, is_bad=False)


def _split_by_blame(
    pairs: Sequence[Pair], changes: Sequence[Change]
) -> tuple[list[Pair], list[Pair]]:
    """Split the pairs into those that pulled one of the metrics down, and the rest."""
    fallen = [(change.after, change.worse_samples) for change in changes]
    culprits: list[Pair] = []
    bystanders: list[Pair] = []
    for pair in pairs:
        record = pair.worst
        lowered = [metric for metric, worse_samples in fallen if record.sample in worse_samples]
        if any(counts_towards(record, metric) for metric in lowered):
            culprits.append(pair)
        else:
            bystanders.append(pair)
    return culprits, bystanders


def _run_views(runs: Sequence[Run], scorer: Scorer) -> list[RunView]:
    """Label the runs by model; failing that, by file; failing that, by number."""
    names = [notes.run_name(run) for run in runs]
    labels = [_shorten_name(name) for name in _without_shared_ends(names)]
    files = [_shorten_name(run.path.stem) if run.path else "" for run in runs]
    labels = _disambiguate(labels, files)
    labels = _disambiguate(labels, [f"run {number}" for number in range(1, len(runs) + 1)])
    views = []
    for label, run in zip(labels, runs, strict=True):
        metrics = {} if run.statuses["error"] else measure(run, scorer)
        views.append(RunView(label, run, metrics))
    return views


def _warnings(entries: Sequence[RunView]) -> Iterator[Note]:
    """What a reader must know before trusting the scores, or setting them against each other."""
    for entry in entries:
        for note in notes.caveats(entry.run):
            needs_label = len(entries) > 1 and not note.indent
            yield note._replace(text=f"{entry.label}: {note.text}") if needs_label else note
    keys = []
    versions = set()
    for entry in entries:
        if entry.metrics:
            keys.append({record.key for record in entry.run.decided})
            versions |= {(record.key, record.check_hash) for record in entry.run.decided}
    if len(keys) < 2:
        return
    shared = set.intersection(*keys)
    all_keys = set.union(*keys)
    if shared != all_keys:
        yield Note(
            f"These runs were not judged on the same checks: they share {len(shared):,} of "
            f"{len(all_keys):,}. Each score is for the run's own.",
            "yellow",
        )
    if len(versions) > len(all_keys):
        yield Note(
            "These runs were judged by different versions of the judge, or of a check.", "yellow"
        )


def _without_shared_ends(names: Sequence[str]) -> Sequence[str]:
    """Shorten long names to the part in which they differ."""
    if len(set(names)) < 2 or all(len(name) <= _LONGEST_LABEL for name in names):
        return names
    start = _removable_start(names)
    end = _removable_start([name[::-1] for name in names])
    prefix = "..." if start else ""
    suffix = "..." if end else ""
    return [prefix + name[start : len(name) - end] + suffix for name in names]


def _removable_start(names: Sequence[str]) -> int:
    """Count the first characters that all the names share, and that can go."""
    return max(common_start(min(names), max(names)) - _KEPT_OF_SHARED, 0)


def _shorten_name(name: str) -> str:
    """Shorten a long path or name to its end, which tells the most."""
    if len(name) <= _LONGEST_LABEL:
        return name
    start = f"{name[:13]}..."
    return start + name[len(start) - _LONGEST_LABEL :]


def _disambiguate(labels: Sequence[str], marks: Sequence[str]) -> list[str]:
    uses = Counter(labels)
    return [
        f"{label} ({mark})" if uses[label] > 1 and mark else label
        for label, mark in zip(labels, marks, strict=True)
    ]
