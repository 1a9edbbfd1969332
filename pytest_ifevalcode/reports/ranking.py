"""The table for choosing between runs: scores, the gap to the best, cost and latency."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..runs.run import Run
from ..stats.metrics import Scorer
from ..stats.ranking import Standing, rank
from ..stats.spending import Spending
from .figures import dollars, moved_by, seconds, shown, timed
from .notes import Note
from .page import Page, aligned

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
    def of(
        cls, runs: Sequence[Run], labels: Sequence[str], scorer: Scorer, by: str = ""
    ) -> RankingView:
        standings = rank(runs, scorer, by)
        best = standings[0]
        first = [best.score.name] if best.score else []
        headline = [name for name, metric in best.metrics.items() if metric.label.headline]
        lead, *others = list(dict.fromkeys([*first, *headline]))[:_MOST_SCORES] or ["score"]
        rows = [
            [
                labels[each.position],
                _score(each, lead),
                *(("best", "", "") if each is best and best.score else _gap(each)),
                *_spending(each.spending, scored=bool(each.metrics)),
                *(_score(each, name) for name in others),
            ]
            for each in standings
        ]
        heads = ["", lead, "from best", "95% interval", "wins/losses", *_SPENDING_HEADS, *others]
        return cls(heads, rows, standings, list(_notes(standings, labels)))

    def print_on(self, page: Page) -> None:
        labels, *columns = zip(self.heads, *self.rows, strict=True)
        right = [aligned([[cell] for cell in column]) for column in columns]
        page.table(list(zip(labels, *right, strict=True)))
        page.tell(self.notes)


def _score(standing: Standing, name: str) -> str:
    metric = standing.metrics.get(name)
    return shown(metric, metric.value) if metric else "-"


def _gap(standing: Standing) -> tuple[str, str, str]:
    if not (change := standing.from_best):
        return "-", "", ""
    return *moved_by(change), f"{change.fixed}/{change.broke}"


def _spending(spending: Spending, *, scored: bool) -> Iterator[str]:
    yield dollars(spending.cost_per_sample)
    if not scored:
        yield "-"
    else:
        yield "no pass" if spending.cost_per_pass == math.inf else dollars(spending.cost_per_pass)
    yield seconds(spending.latency_median)
    yield seconds(spending.latency_p95)


def _notes(standings: Sequence[Standing], labels: Sequence[str]) -> Iterator[Note]:
    yield Note(
        "'from best' is paired, sample by sample; 'wins/losses' counts the samples on which a run "
        "did better and worse than the best. Costs are those of the replies, cached or not; "
        "'median' and 'p95' are a reply's latency."
    )
    close = [
        labels[each.position]
        for each in standings
        if each.from_best and each.from_best.interval[0] <= 0 <= each.from_best.interval[1]
    ]
    if close:
        yield Note(f"These samples do not tell the best apart from: {'; '.join(close)}.")
    for each in standings:
        if each.spending.untimed and each.spending.latencies:
            yield Note(f"{labels[each.position]}: {timed(each.spending)}.")
