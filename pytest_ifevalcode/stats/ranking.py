"""Sets several runs against the best of them, on the checks that each shares with it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ..core.errors import InputError
from ..core.names import unknown
from ..runs.run import Run
from .change import Change, paired
from .metrics import Metric, Scorer, measure
from .spending import Spending


@dataclass(frozen=True)
class Standing:
    position: int
    """Of the run, among those that were given."""
    metrics: Mapping[str, Metric]
    """None at all for an incomplete run."""
    spending: Spending
    score: Metric | None = None
    """The metric that ranks the runs, if this one has a value for it."""
    from_best: Change | None = None
    """None for the best, and for a run that cannot be paired with it."""


def rank(runs: Sequence[Run], scorer: Scorer, by: str = "") -> list[Standing]:
    """Best first; of two with one score, the cheaper. By default, by the first headline metric."""
    measured = [measure(run, scorer) if run.complete else {} for run in runs]
    name = _ranking_metric([each for each in measured if each], by)
    standings = []
    for position, (run, metrics) in enumerate(zip(runs, measured, strict=True)):
        score = metrics[name] if name in metrics and metrics[name].possible else None
        standings.append(Standing(position, metrics, Spending.of(run), score))
    best, *others = sorted(standings, key=_order)
    for index, each in enumerate(others):
        if each.score:
            change = _difference(runs[best.position], runs[each.position], scorer, name)
            others[index] = replace(each, from_best=change)
    return [best, *others]


def _ranking_metric(measured: Sequence[Mapping[str, Metric]], by: str) -> str:
    known = {name: metric for metrics in measured for name, metric in metrics.items()}
    if by and known and by not in known:
        raise InputError(f"to rank the runs: {unknown('metric', by, known)}")
    headline = [name for name, metric in known.items() if metric.label.headline]
    return by or max(headline, key=lambda name: sum(name in each for each in measured), default="")


def _order(standing: Standing) -> tuple[bool, float, bool, float]:
    score, cost = standing.score, standing.spending.cost_per_sample
    merit = score.earned / score.possible * (1 if score.higher_is_better else -1) if score else 0
    return score is None, -round(merit, 12), cost is None, cost or 0


def _difference(best: Run, other: Run, scorer: Scorer, name: str) -> Change | None:
    before = measure(best.sharing(other), scorer).get(name)
    after = measure(other.sharing(best), scorer).get(name)
    return paired(before, after) if before and after else None
