"""Measures how far a grader's verdicts agree with labels, for `ifevalcode measure`."""

import itertools
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Self

from .metrics import Interval, clustered_interval

_LabelAndVerdict = tuple[Hashable, Hashable]


@dataclass(frozen=True)
class Agreement:
    replies: list[list[_LabelAndVerdict]]

    @classmethod
    def of(cls, replies: Iterable[Iterable[_LabelAndVerdict]]) -> Self | None:
        """Return None if no reply has both a label and a verdict."""
        pair_lists = [list(pairs) for pairs in replies]
        labelled = [pairs for pairs in pair_lists if pairs]
        return cls(labelled) if labelled else None

    @property
    def table(self) -> Counter[_LabelAndVerdict]:
        return Counter(itertools.chain.from_iterable(self.replies))

    @property
    def agreed(self) -> int:
        return sum(_count_agreed(pairs) for pairs in self.replies)

    @property
    def total(self) -> int:
        return self.table.total()

    @property
    def interval(self) -> Interval:
        """The 95% interval. The verdicts on a reply come from one call, so they are one cluster."""
        clusters = [(_count_agreed(pairs), len(pairs)) for pairs in self.replies]
        low, high = clustered_interval(clusters, 0, 1)
        return max(low, 0), min(high, 1)

    @property
    def kappa(self) -> float | None:
        """Cohen's kappa, or None if the labels and the verdicts are all one and the same."""
        labels = Counter(label for label, _ in self.table.elements())
        verdicts = Counter(verdict for _, verdict in self.table.elements())
        by_chance = sum(labels[outcome] * verdicts[outcome] for outcome in labels)
        if by_chance == self.total**2:
            return None
        return (self.agreed * self.total - by_chance) / (self.total**2 - by_chance)


def _count_agreed(pairs: Iterable[_LabelAndVerdict]) -> int:
    return sum(label == verdict for label, verdict in pairs)
