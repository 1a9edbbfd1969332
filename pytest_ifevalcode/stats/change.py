"""How one metric moved between two runs, sample by sample."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

from .metrics import Interval, Metric, clustered, total
from .power import detectable
from .significance import Deals, Draws


@dataclass(frozen=True)
class Change:
    """Both metrics have a value, and the same samples in the same order."""

    before: Metric
    after: Metric
    source: Change | None = None
    """For a pass@k, the change in the draws themselves."""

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
        return sum(gain < 0 for gain in self.gains)

    @property
    def fixed(self) -> int:
        return sum(gain > 0 for gain in self.gains)

    @property
    def draws(self) -> int:
        """The fewest that a sample has in either run."""
        return min(len(draws) for pair in self.merits.values() for draws in pair)

    @cached_property
    def deals(self) -> Deals:
        if self.source and self.after.label.k == 1:  # it is the mean of the draws
            return self.source.deals
        return Deals(self.merits)

    @property
    def p_value(self) -> float:
        """The chance that noise alone gives a result as bad as this one."""
        # pass@k from few draws less that from many is skewed, which dealing takes for a change.
        if self.source and any(len(old) != len(new) for old, new in self.source.merits.values()):
            return max(self.deals.p_value, self.source.p_value)
        return self.deals.p_value

    def detectable(self, level: float = 0.05) -> float | None:
        """The smallest drop that would be significant on top of the noise in this pair of runs.

        None if there are too few samples for any. Exact for one draw of pass or fail.
        """
        return detectable(self, level)

    @property
    def _sign(self) -> int:
        return 1 if self.after.higher_is_better else -1

    @cached_property
    def merits(self) -> dict[str, Draws]:
        """Each sample's draws before and after, as numbers of which more is better.

        What a draw earned is set against the pooled rate, since in a ratio both parts can move.
        """
        before, after = self.before, self.after
        possible = before.possible + after.possible
        rate = (before.earned + after.earned) / possible
        every = [*before.samples.values(), *after.samples.values()]
        scale = self._sign * sum(map(len, every)) / possible
        # Rounded, so that equal draws are not told apart by a floating-point crumb.
        kinds = {draw for draws in every for draw in draws}
        merit = {(got, most): round(scale * (got - rate * most), 14) for got, most in kinds}
        return {
            name: ([merit[draw] for draw in old], [merit[draw] for draw in after.samples[name]])
            for name, old in before.samples.items()
        }

    @cached_property
    def gains(self) -> list[float]:
        pairs = self.merits.values()
        return [round(sum(new) / len(new) - sum(old) / len(old), 12) for old, new in pairs]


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
