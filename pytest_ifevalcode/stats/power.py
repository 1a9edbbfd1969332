"""How small a drop a pair of runs could show, and how many epochs would show a given one."""

from __future__ import annotations

import bisect
import math
from statistics import NormalDist
from typing import TYPE_CHECKING

from .significance import mcnemar, squares

if TYPE_CHECKING:
    from .change import Change

POWER = 0.8
MOST_EPOCHS = 100
_z = NormalDist().inv_cdf


def detectable(change: Change, level: float) -> float | None:
    steps, step = _in_one_draw(change, level) if change.draws == 1 else _in_several(change, level)
    return None if steps is None else steps * step / len(change.gains)


def epochs_to_catch(change: Change, drop: float, level: float) -> int | None:
    """For a share, the fewest in each run that catch `drop` with the chance `POWER`.

    The drop is taken to be that of whole samples that break. None if `MOST_EPOCHS` would not do.
    """
    broken, noise = max(1, drop * len(change.gains)), _noise(change)
    enough = (
        epochs
        for epochs in range(1, MOST_EPOCHS + 1)
        if broken - _z(POWER) * math.sqrt(noise / epochs) >= _needed(broken, noise, epochs, level)
    )
    return next(enough, None)


def room(change: Change) -> float:
    """How far a share could drop at all."""
    share = change.before.earned / change.before.possible
    return share if change.before.higher_is_better else 1 - share


def _needed(broken: float, noise: float, epochs: int, level: float) -> float:
    """The loss at which the test turns, by the normal curve. A broken sample widens the deals."""
    spread = math.sqrt(noise / epochs + broken / (2 * epochs - 1))
    return _z(1 - level) * spread + 1 / (2 * epochs)


def _noise(change: Change) -> float:
    """The variance of the summed gains that one draw in each run would have."""
    if change.draws == 1:  # a real change goes one way, and noise both
        return 2 * min(_squared_gains(change))
    return math.fsum(
        squares(draws) / (len(draws) - 1) for pair in change.merits.values() for draws in pair
    )


def _squared_gains(change: Change) -> tuple[float, float]:
    up = math.fsum(gain**2 for gain in change.gains if gain > 0)
    return up, math.fsum(gain**2 for gain in change.gains if gain < 0)


def _in_one_draw(change: Change, level: float) -> tuple[float | None, float]:
    """Every sample that moves is taken to move by a typical step."""
    gains, (up, down) = change.gains, _squared_gains(change)
    step = (up + down) / math.fsum(map(abs, gains)) if up or down else 1
    noise = round(min(up, down) / step**2)
    most = len(gains) - 2 * noise
    if change.before.pass_fail:
        most = min(most, round(room(change) * len(gains) / step) - noise)
    steps = bisect.bisect_left(
        range(most + 1), True, key=lambda more: mcnemar(noise + more, noise) <= level
    )
    return steps if 0 < steps <= most else None, step


def _in_several(change: Change, level: float) -> tuple[float | None, float]:
    """In draws that are lost, sample after sample."""
    epochs, noise = change.draws, _noise(change)
    most = len(change.gains) * epochs
    if change.before.pass_fail:
        most = round(room(change) * most)

    def is_enough(lost: int) -> bool:
        broken = max(1, lost / epochs)
        return lost / epochs >= _needed(broken, noise, epochs, level)

    lost = bisect.bisect_left(range(most + 1), True, key=is_enough)
    return lost if lost <= most else None, 1 / epochs
