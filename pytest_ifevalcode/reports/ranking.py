"""The table for choosing between runs: scores, the gap to the best, cost and latency."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from ..runs.run import Run
from ..stats.metrics import Scorer, headline_names
from ..stats.ranking import Standing, rank
from .figures import dollars, format_value, moved_by, seconds, timing_note
from .page import Note, Page

_MOST_SCORES = 3
_SPENDING_HEADS = ("$/sample", "$/pass", "median", "p95")


@dataclass(frozen=True)
class RankingView:
    heads: Sequence[str]
    rows: Sequence[Sequence[str]]
    """Each starts with the run's label. Best first."""
    standings: Sequence[Standing]
    """The numbers behind each row."""
    notes: Sequence[Note]

    @classmethod
    def of(cls, runs: Sequence[Run], labels: Sequence[str], scorer: Scorer, by: str = "") -> Self:
        standings = rank(runs, scorer, by)
        best = standings[0]
        names = [best.score.name] if best.score else []
        names += headline_names(best.metrics)
        lead, *other_scores = list(dict.fromkeys(names))[:_MOST_SCORES] or ["score"]
        rows = []
        for standing in standings:
            row = [labels[standing.position], _score_cell(standing, lead)]
            row += ("best", "", "") if standing is best and best.score else _gap_cells(standing)
            row += _spending_cells(standing)
            row += [_score_cell(standing, name) for name in other_scores]
            rows.append(row)
        heads = [
            "",
            lead,
            "from best",
            "95% interval",
            "wins/losses",
            *_SPENDING_HEADS,
            *other_scores,
        ]
        return cls(heads, rows, standings, list(_notes(standings, labels)))

    def print_on(self, page: Page) -> None:
        page.table([self.heads, *self.rows], flush_right=True)
        page.tell(self.notes)


def _score_cell(standing: Standing, name: str) -> str:
    metric = standing.metrics.get(name)
    return format_value(metric, metric.value) if metric else "-"


def _gap_cells(standing: Standing) -> tuple[str, str, str]:
    """Return the gap from the best run, its interval, and the wins and losses."""
    change = standing.from_best
    if change is None:
        return "-", "", ""
    return *moved_by(change), f"{change.fixed}/{change.broke}"


def _spending_cells(standing: Standing) -> list[str]:
    spending = standing.spending
    if not standing.metrics:
        per_pass = "-"
    elif spending.cost_per_pass == math.inf:
        per_pass = "no pass"
    else:
        per_pass = dollars(spending.cost_per_pass)
    latencies = [seconds(spending.latency_median), seconds(spending.latency_p95)]
    return [dollars(spending.cost_per_sample), per_pass, *latencies]


def _notes(standings: Sequence[Standing], labels: Sequence[str]) -> Iterator[Note]:
    yield from _gaps_in_words(standings, labels)
    yield Note(
        "'from best' is paired, sample by sample; 'wins/losses' counts the samples on which a run "
        "did better and worse than the best. Costs are those of the replies, cached or not; "
        "'median' and 'p95' are a reply's latency."
    )
    for standing in standings:
        if standing.spending.untimed and standing.spending.latencies:
            yield Note(f"{labels[standing.position]}: {timing_note(standing.spending)}.")


def _gaps_in_words(standings: Sequence[Standing], labels: Sequence[str]) -> Iterator[Note]:
    behind = []
    close = []
    for standing in standings:
        if standing.from_best:
            low, high = standing.from_best.interval
            if low <= 0 <= high:
                close.append(labels[standing.position])
            else:
                behind.append(labels[standing.position])
    if behind:
        yield Note(f"The gap to the best is more than noise for: {'; '.join(behind)}.", "bold")
    if close:
        words = f"These samples do not tell the best apart from: {'; '.join(close)}."
        yield Note(f"{words} The gap may be noise.", "bold")
