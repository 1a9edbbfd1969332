"""How one metric moved between two runs, sample by sample."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from .metrics import Interval, Metric, clustered_interval
from .significance import PairedScores, PermutationTest


@dataclass(frozen=True)
class Change:
    """One metric in two runs. Both sides have a value, and the same samples in the same order."""

    before: Metric
    after: Metric
    source: "Change | None" = None
    """For a pass@k, this is the change in the draws themselves."""

    def swap_sides(self) -> "Change":
        return Change(self.after, self.before)

    @property
    def difference(self) -> float:
        """The new value less the old one. 0.01 is one point."""
        return self.after.ratio - self.before.ratio

    @cached_property
    def interval(self) -> Interval:
        """The 95% interval of the difference, from each sample's part in it."""
        count = len(self.before.samples)
        influences = zip(_influence(self.before), _influence(self.after), strict=True)
        parts = [self.difference + count * (after - before) for before, after in influences]
        span = max(1, max(parts), -min(parts))
        low, high = clustered_interval([(part, 1) for part in parts], -span, span)
        return max(low, -span), min(high, span)

    @property
    def drop(self) -> float:
        """How much worse the metric became, whichever way that is."""
        return -self.after.sign * self.difference

    @property
    def largest_drop(self) -> float:
        """The largest drop that the interval leaves open."""
        return max(-self.after.sign * end for end in self.interval)

    @property
    def worse_samples(self) -> set[str]:
        return {name for name, gain in self.gains.items() if gain < 0}

    @property
    def broke(self) -> int:
        return len(self.worse_samples)

    @property
    def fixed(self) -> int:
        return sum(gain > 0 for gain in self.gains.values())

    @property
    def draws(self) -> int:
        """The fewest draws that a sample has in either run."""
        return min(min(len(old), len(new)) for old, new in self.merits.values())

    @cached_property
    def test(self) -> PermutationTest:
        if self.source and self.after.label.k == 1:  # pass@1 is the mean of the draws
            return self.source.test
        return PermutationTest(self.merits)

    @property
    def p_value(self) -> float:
        """The chance that noise alone gives a result as bad as this one."""
        # pass@k from few draws less that from many is skewed, which the test takes for a change.
        if self.source and any(len(old) != len(new) for old, new in self.source.merits.values()):
            return max(self.test.p_value, self.source.p_value)
        return self.test.p_value

    @cached_property
    def merits(self) -> dict[str, PairedScores]:
        """Each sample's draws before and after, as numbers of which more is better.

        What a draw earned is set against the pooled rate, since in a ratio both parts can move.
        """
        all_possible = self.before.possible + self.after.possible
        rate = (self.before.earned + self.after.earned) / all_possible
        all_draws = self.before.draws + self.after.draws
        scale = self.after.sign * len(all_draws) / all_possible
        merit_of = {}
        for earned, possible in set(all_draws):
            # Round, so that floating-point error does not tell equal draws apart.
            merit_of[earned, possible] = round(scale * (earned - rate * possible), 14)

        merits: dict[str, PairedScores] = {}
        for name in self.before.samples:
            old = [merit_of[draw] for draw in self.before.samples[name]]
            new = [merit_of[draw] for draw in self.after.samples[name]]
            merits[name] = (old, new)
        return merits

    @cached_property
    def gains(self) -> dict[str, float]:
        """How far each sample's mean merit rose."""
        gains = {}
        for name, (old, new) in self.merits.items():
            gains[name] = round(sum(new) / len(new) - sum(old) / len(old), 12)
        return gains


def pair_metrics(before: Metric, after: Metric) -> Change | None:
    """Pair two metrics on the samples that both have. Return None if either has no value there."""
    common = [sample for sample in before.samples if sample in after.samples]
    before = replace(before, samples={sample: before.samples[sample] for sample in common})
    after = replace(after, samples={sample: after.samples[sample] for sample in common})
    return Change(before, after) if before.possible and after.possible else None


def gated_changes(
    changes: Mapping[str, Change], gate_metrics: Sequence[str] = ()
) -> dict[str, Change]:
    """Pick the chosen metrics that both runs have. With none chosen, pick the headline ones."""
    headline = [name for name, change in changes.items() if change.after.label.headline]
    return {name: changes[name] for name in gate_metrics or headline if name in changes}


def _influence(metric: Metric) -> list[float]:
    """Work out how far each sample pulls the metric from its value."""
    totals = metric.sample_totals
    return [(earned - metric.ratio * possible) / metric.possible for earned, possible in totals]
