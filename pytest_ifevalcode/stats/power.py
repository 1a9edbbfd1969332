"""How small a drop a pair of runs could show, and how many epochs would show one that matters."""

import bisect
import math
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

from ..runs.run import Run
from .change import Change
from .family import FALSE_ALARMS
from .significance import mcnemar, sum_of_squares
from .spending import Spending

POWER = 0.8
MOST_EPOCHS = 100
POINTS_THAT_MATTER = 10
"""This is the drop that matters, unless one is allowed: then any beyond that one does."""
_z_score = NormalDist().inv_cdf


@dataclass(frozen=True)
class Shortfall:
    """A drop that the runs are too small to see, and what it would take to see it."""

    metric: str
    points: float
    epochs: int | None
    """How many epochs would do. It is None if no sensible number would."""
    replies_per_epoch: float
    cost_per_epoch: float | None
    from_one_draw: bool
    is_sampled: bool
    """Whether the epochs are known to differ."""


class _Need(NamedTuple):
    epochs: int | None
    drop: float
    change: Change


def find_shortfall(
    run: Run, gated: Iterable[Change], allowed: float, level: float
) -> Shortfall | None:
    """Find the gated percentage that needs the most epochs, if any needs more than it has."""
    points = allowed or POINTS_THAT_MATTER
    needs = []
    for change in gated:
        drop = max(points / 100, 1 / len(change.gains))
        is_plain_percentage = change.after.percent and change.after.source is None
        if is_plain_percentage and drop <= change.before.room_to_drop:
            epochs = _epochs_to_catch(change, drop, level)
            if epochs is None or epochs > change.draws:
                needs.append(_Need(epochs, drop, change))
    if not needs:
        return None
    epochs, drop, change = max(needs, key=lambda need: need.epochs or math.inf)
    spending = Spending.of(run)
    has_varied = any(len(set(after)) > 1 for _, after in change.merits.values())
    parameters = run.model.get("parameters") or {}
    return Shortfall(
        metric=change.after.name,
        points=100 * drop,
        epochs=epochs,
        replies_per_epoch=len(spending.replies) / run.epochs,
        cost_per_epoch=None if spending.cost is None else spending.cost / run.epochs,
        from_one_draw=change.draws == 1,
        is_sampled=has_varied or bool(parameters.get("temperature")),
    )


def detectable_drop(change: Change, level: float = FALSE_ALARMS) -> float | None:
    """Find the smallest drop that would be significant on top of the noise in this pair of runs.

    It is None if there are too few samples for any, and exact for one draw of pass or fail.
    """
    if change.draws == 1:
        return _detectable_in_one_draw(change, level)
    return _detectable_in_several_draws(change, level)


def _epochs_to_catch(change: Change, drop: float, level: float) -> int | None:
    """Find the fewest epochs in each run that catch `drop` with the chance `POWER`.

    The drop is taken to be that of whole samples that break.
    """
    broken = max(1, drop * len(change.gains))
    noise = _noise(change)
    for epochs in range(1, MOST_EPOCHS + 1):
        likely_loss = broken - _z_score(POWER) * math.sqrt(noise / epochs)
        if likely_loss >= _critical_loss(broken, noise, epochs, level):
            return epochs
    return None


def _critical_loss(broken: float, noise: float, epochs: int, level: float) -> float:
    """Find the loss at which the test turns, by the normal curve. Broken samples widen it."""
    spread = math.sqrt(noise / epochs + broken / (2 * epochs - 1))
    return _z_score(1 - level) * spread + 1 / (2 * epochs)


def _noise(change: Change) -> float:
    """Estimate the variance of the summed gains that one draw in each run would have."""
    if change.draws == 1:  # a real change goes one way, and noise goes both
        return 2 * min(_squared_gains(change))
    variances = []
    for pair in change.merits.values():
        variances += [sum_of_squares(draws) / (len(draws) - 1) for draws in pair]
    return math.fsum(variances)


def _squared_gains(change: Change) -> tuple[float, float]:
    up = math.fsum(gain**2 for gain in change.gains.values() if gain > 0)
    down = math.fsum(gain**2 for gain in change.gains.values() if gain < 0)
    return up, down


def _detectable_in_one_draw(change: Change, level: float) -> float | None:
    """Estimate the smallest visible drop, if each sample that moves does so by a usual step."""
    samples = len(change.gains)
    up, down = _squared_gains(change)
    movement = math.fsum(abs(gain) for gain in change.gains.values())
    step = (up + down) / movement if movement else 1
    noise = round(min(up, down) / step**2)
    most_steps = samples - 2 * noise
    if change.before.is_pass_fail:
        most_steps = min(most_steps, round(change.before.room_to_drop * samples / step) - noise)

    def is_enough(steps: int) -> bool:
        return mcnemar(noise + steps, noise) <= level

    steps = bisect.bisect_left(range(most_steps + 1), True, key=is_enough)
    return steps * step / samples if 0 < steps <= most_steps else None


def _detectable_in_several_draws(change: Change, level: float) -> float | None:
    """Draws are taken to be lost one by one, sample after sample."""
    samples = len(change.gains)
    epochs = change.draws
    noise = _noise(change)
    most_lost = samples * epochs
    if change.before.is_pass_fail:
        most_lost = round(change.before.room_to_drop * most_lost)

    def is_enough(lost: int) -> bool:
        broken = max(1, lost / epochs)
        return lost / epochs >= _critical_loss(broken, noise, epochs, level)

    lost = bisect.bisect_left(range(most_lost + 1), True, key=is_enough)
    return lost * (1 / epochs) / samples if lost <= most_lost else None
