"""Where each run stands in the plot of score against cost."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..figures import dollars
from ..view import ScoresView
from .charts import Mark, along, color_of, round_ticks, score_ticks, tick_labels

_WIDE_RANGE = 30  # past this ratio, the cheap runs would crowd one corner of a linear axis
_LINE_HEIGHT = 7  # percent of the plot's height


@dataclass(frozen=True)
class Point:
    rank: int
    label: str
    color: str
    x: float
    cost: str
    mark: Mark
    label_at: float
    """The height of its name, which gives way to other names and points."""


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
    """Place the runs that have both a score and a cost. Return None if no run has."""
    standings = view.standings
    scores = {}
    costs = {}
    for rank, standing in enumerate(standings, 1):
        if standing.score and standing.spending.cost_per_sample is not None:
            scores[rank] = standing.score
            costs[rank] = standing.spending.cost_per_sample
    if not scores:
        return None

    cheapest = min(costs.values())
    dearest = max(costs.values())
    is_logarithmic = cheapest > 0 and dearest > _WIDE_RANGE * cheapest
    if is_logarithmic:
        powers = range(math.floor(math.log10(cheapest)), math.ceil(math.log10(dearest)) + 1)
        x_ticks = [10.0**power for power in powers]
    else:
        x_ticks = round_ticks(0, dearest or 1)

    def x_of(cost: float) -> float:
        scale = math.log10 if is_logarithmic else float
        return along(scale(cost), [scale(tick) for tick in x_ticks])

    metrics = list(scores.values())
    ticks = score_ticks(metrics, zoom=False)
    points = []
    left_out = {position: entry.label for position, entry in enumerate(view.runs)}
    for rank, cost in costs.items():
        position = standings[rank - 1].position
        label = left_out.pop(position)
        mark = Mark.of(scores[rank], ticks)
        color = color_of(position)
        points.append(Point(rank, label, color, x_of(cost), dollars(cost), mark, mark.at))
    return Plot(
        metric=metrics[0].name,
        points=_with_names_apart(points),
        x_ticks=[(x_of(tick), f"${tick:,.10f}".rstrip("0").rstrip(".")) for tick in x_ticks],
        ticks=tick_labels(ticks, metrics),
        is_logarithmic=is_logarithmic,
        left_out=list(left_out.values()),
    )


def _with_names_apart(points: Sequence[Point]) -> list[Point]:
    """Move each name to the nearest line that holds no other name and no other point."""
    placed: list[Point] = []
    for point in points:
        used_heights = [neighbour.label_at for neighbour in placed]
        used_heights += [neighbour.mark.at for neighbour in points if neighbour is not point]
        heights = [point.mark.at + lines * _LINE_HEIGHT for lines in (0, 1, -1, 2, -2, 3, -3)]
        free = [height for height in heights if _is_free(height, used_heights)]
        placed.append(replace(point, label_at=free[0]) if free else point)
    return placed


def _is_free(height: float, used_heights: Sequence[float]) -> bool:
    is_inside = 0 <= height <= 100 + _LINE_HEIGHT
    return is_inside and all(
        abs(height - used_height) > _LINE_HEIGHT - 1 for used_height in used_heights
    )
