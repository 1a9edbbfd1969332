"""How one metric moved between two runs, sample by sample."""

from __future__ import annotations

import bisect
import math
from dataclasses import dataclass, replace
from functools import cached_property

from .metrics import Interval, Metric, clustered, total
from .significance import mcnemar, redeal, sign_flip


@dataclass(frozen=True)
class Change:
    """Both metrics have a value, and the same samples in the same order."""

    before: Metric
    after: Metric
    source: Change | None = None
    """For a pass@k from unequal numbers of draws, the change in the draws themselves."""

    @property
    def difference(self) -> float:
        """After less before. 0.01 is one point."""
        return self.after.earned / self.after.possible - self.before.earned / self.before.possible

    @cached_property
    def interval(self) -> Interval:
        """For the difference, at 95%."""
        count = len(self.before.samples)
        parts = [
            self.difference + count * (after - before)
            for before, after in zip(_influence(self.before), _influence(self.after), strict=True)
        ]
        span = max(1, *map(abs, parts))
        low, high = clustered([(part, 1) for part in parts], -span, span)
        return max(low, -span), min(high, span)

    @property
    def drop(self) -> float:
        """How much worse it became, whichever way that is."""
        return -self._sign * self.difference

    @property
    def largest_drop(self) -> float:
        """The largest drop that the interval leaves open."""
        return max(-self._sign * end for end in self.interval)

    @property
    def broke(self) -> int:
        return sum(gain < 0 for gain in self._gains)

    @property
    def fixed(self) -> int:
        return sum(gain > 0 for gain in self._gains)

    @cached_property
    def p_value(self) -> float:
        """The chance that noise alone gives a result as bad as this one."""
        p_value = sign_flip(self._gains)
        # The mean of few draws less the mean of many is skewed, which flipping signs takes for a
        # change. Dealing the draws again allows for that, but not for clusters, so both must agree.
        if any(len(before) != len(after) for before, after in self._merits):
            return max(p_value, redeal(self._merits))
        return max(p_value, self.source.p_value) if self.source else p_value

    def detectable(self, level: float = 0.05) -> float | None:
        """The smallest drop that would be significant on top of the noise in this pair of runs.

        None if there are too few samples for any. Exact for one draw of pass or fail; otherwise
        every sample that moves is taken to move by a typical step.
        """
        gains = self._gains
        up = math.fsum(gain**2 for gain in gains if gain > 0)
        down = math.fsum(gain**2 for gain in gains if gain < 0)
        step = (up + down) / math.fsum(map(abs, gains)) if up or down else 1
        noise = round(min(up, down) / step**2)
        most = len(gains) - 2 * noise
        if self.before.pass_fail:
            share = self.before.earned / self.before.possible
            room = share if self.before.higher_is_better else 1 - share
            most = min(most, round(room * len(gains) / step) - noise)
        steps = bisect.bisect_left(
            range(most + 1), True, key=lambda more: mcnemar(noise + more, noise) <= level
        )
        return steps * step / len(gains) if 0 < steps <= most else None

    @property
    def _sign(self) -> int:
        return 1 if self.after.higher_is_better else -1

    @cached_property
    def _merits(self) -> list[tuple[list[float], list[float]]]:
        """Each sample's draws before and after, as numbers of which more is better.

        What a draw earned is set against the pooled rate, since in a ratio both parts can move.
        """
        before, after = self.before, self.after
        possible = before.possible + after.possible
        rate = (before.earned + after.earned) / possible
        draws = sum(map(len, [*before.samples.values(), *after.samples.values()]))
        scale = self._sign * draws / possible
        return [
            (
                [scale * (earned - rate * most) for earned, most in old],
                [scale * (earned - rate * most) for earned, most in new],
            )
            for old, new in zip(before.samples.values(), after.samples.values(), strict=True)
        ]

    @cached_property
    def _gains(self) -> list[float]:
        # Rounded, so that a sample that did not move is not counted by a floating-point crumb.
        return [round(sum(new) / len(new) - sum(old) / len(old), 12) for old, new in self._merits]


def paired(before: Metric, after: Metric) -> Change | None:
    """On the samples that both have. None if that leaves either with no value."""
    common = [sample for sample in before.samples if sample in after.samples]
    before, after = (
        replace(metric, samples={sample: metric.samples[sample] for sample in common})
        for metric in (before, after)
    )
    return Change(before, after) if before.possible and after.possible else None


def _influence(metric: Metric) -> list[float]:
    """How far each sample pulls the metric from its value."""
    value = metric.earned / metric.possible
    totals = map(total, metric.samples.values())
    return [(earned - value * possible) / metric.possible for earned, possible in totals]
