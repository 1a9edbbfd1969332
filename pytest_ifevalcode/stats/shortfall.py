"""Finds out whether a pair of runs is too small to see the drop that matters."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ..runs.run import Run
from .change import Change
from .power import epochs_to_catch, room
from .spending import Spending

POINTS_THAT_MATTER = 10
"""Unless a drop is allowed: then any beyond that one matters."""


@dataclass(frozen=True)
class Shortfall:
    metric: str
    points: float
    epochs: int | None
    """How many would do. None if no sensible number would."""
    replies_per_epoch: float
    cost_per_epoch: float | None
    from_one_draw: bool
    is_sampled: bool
    """Whether epochs are known to differ."""


def shortfall(run: Run, gated: Sequence[Change], allowed: float, level: float) -> Shortfall | None:
    """For the gated share that needs the most epochs."""
    needs = []
    for change in gated:
        drop = max((allowed or POINTS_THAT_MATTER) / 100, 1 / len(change.gains))
        if change.after.percent and change.after.source is None and drop <= room(change):
            epochs = epochs_to_catch(change, drop, level)
            if epochs is None or epochs > change.draws:
                needs.append((epochs, drop, change))
    if not needs:
        return None
    epochs, drop, change = max(needs, key=lambda need: need[0] or math.inf)
    spending = Spending.of(run)
    varied = any(len(set(after)) > 1 for _, after in change.merits.values())
    return Shortfall(
        change.after.name,
        100 * drop,
        epochs,
        len(spending.replies) / run.epochs,
        None if spending.cost is None else spending.cost / run.epochs,
        from_one_draw=change.draws == 1,
        is_sampled=varied or bool((run.model.get("parameters") or {}).get("temperature")),
    )
