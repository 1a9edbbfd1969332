"""How far a grader's verdicts agree with labels."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from .metrics import Interval, clustered


@dataclass(frozen=True)
class Agreement:
    replies: list[list[tuple[Hashable, Hashable]]]
    """For each reply, its pairs of a label and a verdict."""

    @classmethod
    def of(cls, replies: Iterable[Iterable[tuple[Hashable, Hashable]]]) -> Agreement | None:
        kept = [pairs for each in replies if (pairs := list(each))]
        return cls(kept) if kept else None

    @property
    def table(self) -> Counter[tuple[Hashable, Hashable]]:
        return Counter(pair for pairs in self.replies for pair in pairs)

    @property
    def agreed(self) -> int:
        return sum(number for (label, verdict), number in self.table.items() if label == verdict)

    @property
    def total(self) -> int:
        return self.table.total()

    @property
    def interval(self) -> Interval:
        """At 95%. The verdicts on one reply come from one call, so they are one cluster."""
        clusters = [(sum(a == b for a, b in pairs), len(pairs)) for pairs in self.replies]
        low, high = clustered(clusters, 0, 1)
        return max(low, 0), min(high, 1)

    @property
    def kappa(self) -> float | None:
        """Cohen's. None if labels and verdicts are all one and the same."""
        labels, verdicts = map(Counter, zip(*self.table.elements(), strict=True))
        total = self.total
        by_chance = sum(labels[each] * verdicts[each] for each in labels)
        if by_chance == total**2:
            return None
        return (self.agreed * total - by_chance) / (total**2 - by_chance)
