"""Sets several runs against the best of them, on the checks that each shares with it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ..core.errors import InputError
from ..core.names import unknown_name
from ..runs.run import Run
from .change import Change, pair_metrics
from .metrics import Metric, Scorer, headline_names, measure
from .spending import Spending


@dataclass(frozen=True)
class Standing:
    """One run's row in the ranking."""

    position: int
    """The run's index among those that were given."""
    metrics: Mapping[str, Metric]
    """An incomplete run has none."""
    spending: Spending
    score: Metric | None = None
    """The metric that ranks the runs, if this run has a value for it."""
    from_best: Change | None = None
    """It is None for the best run, and for a run that cannot be paired with the best."""


def rank(runs: Sequence[Run], scorer: Scorer, by: str = "") -> list[Standing]:
    """Put the best run first, and the cheaper of two equals. A headline metric is the default."""
    measured = [measure(run, scorer) if run.complete else {} for run in runs]
    name = _ranking_metric(measured, by)
    standings = []
    for position, metrics in enumerate(measured):
        score = metrics[name] if name in metrics and metrics[name].possible else None
        standings.append(Standing(position, metrics, Spending.of(runs[position]), score))
    best, *runners_up = sorted(standings, key=_sort_key)
    ranked = [best]
    for standing in runners_up:
        change = None
        if standing.score:
            change = _change_from_best(runs[best.position], runs[standing.position], scorer, name)
        ranked.append(replace(standing, from_best=change))
    return ranked


def _ranking_metric(measured: Sequence[Mapping[str, Metric]], by: str) -> str:
    """Unless the user names one, choose the first headline metric that the most runs have."""
    all_metrics: dict[str, Metric] = {}
    for metrics in measured:
        all_metrics.update(metrics)
    if by and all_metrics and by not in all_metrics:
        raise InputError(f"to rank the runs: {unknown_name('metric', by, all_metrics)}")
    if by:
        return by

    def count_runs(name: str) -> int:
        return sum(name in metrics for metrics in measured)

    return max(headline_names(all_metrics), key=count_runs, default="")


def _sort_key(standing: Standing) -> tuple[bool, float, bool, float]:
    """Sort by score, best first, and then by cost. An unknown score or cost comes last."""
    score = standing.score
    cost = standing.spending.cost_per_sample
    merit = score.ratio * score.sign if score else 0
    return score is None, -round(merit, 12), cost is None, cost or 0


def _change_from_best(best: Run, rival: Run, scorer: Scorer, name: str) -> Change | None:
    before = measure(best.shared_with(rival), scorer).get(name)
    after = measure(rival.shared_with(best), scorer).get(name)
    return pair_metrics(before, after) if before and after else None
