"""Where each run stands in the plot of score against cost."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ..figures import dollars
from ..view import ScoresView
from .axes import along, round_ticks, score_ticks, tick_labels
from .charts import Mark, color_of

_WIDE_RANGE = 30  # past this ratio, the cheap runs would crowd one corner of a linear axis


@dataclass(frozen=True)
class Point:
    rank: int
    label: str
    color: str
    x: float
    cost: str
    mark: Mark


@dataclass(frozen=True)
class Plot:
    metric: str
    points: Sequence[Point]
    x_ticks: Sequence[tuple[float, str]]
    ticks: Sequence[tuple[float, str]]
    is_logarithmic: bool
    left_out: Sequence[str]
    """The runs with no score, or with a cost that is not known."""


def cost_plot(view: ScoresView) -> Plot | None:
    standings = view.ranking.standings if view.ranking else ()
    known = [
        (rank, each.position, each.score, cost)
        for rank, each in enumerate(standings, 1)
        if each.score and (cost := each.spending.cost_per_sample) is not None
    ]
    if not known:
        return None
    scores, costs = [score for _, _, score, _ in known], [cost for *_, cost in known]
    if is_logarithmic := min(costs) > 0 and max(costs) > _WIDE_RANGE * min(costs):
        low, high = math.floor(math.log10(min(costs))), math.ceil(math.log10(max(costs)))
        x_ticks = [10.0**power for power in range(low, high + 1)]
    else:
        x_ticks = round_ticks(0, max(costs) or 1)

    def x(cost: float) -> float:
        scale = math.log10 if is_logarithmic else float
        return along(scale(cost), [scale(each) for each in x_ticks])

    ticks = score_ticks(scores, zoom=False)
    drawn = {position for _, position, _, _ in known}
    return Plot(
        metric=scores[0].name,
        points=[
            Point(
                rank, view.runs[n].label, color_of(n), x(cost), dollars(cost), Mark.of(score, ticks)
            )
            for rank, n, score, cost in known
        ],
        x_ticks=[(x(tick), f"${tick:,.10f}".rstrip("0").rstrip(".")) for tick in x_ticks],
        ticks=tick_labels(ticks, scores),
        is_logarithmic=is_logarithmic,
        left_out=[entry.label for n, entry in enumerate(view.runs) if n not in drawn],
    )
