"""What a run's replies cost and how long they took, whichever run paid for them."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from ..core.hashing import digest
from ..core.replies import Reply
from ..runs.run import Run


@dataclass(frozen=True)
class Spending:
    """In US dollars and seconds. None means unknown, which is not zero."""

    replies: Sequence[Reply]
    draws: int
    """Samples times epochs."""
    passes: int
    """Conversations in which every check passed."""

    @classmethod
    def of(cls, run: Run) -> Spending:
        exchanges = {
            (record.sample, record.epoch, record.variant, exchange.turn): exchange
            for record in run.records
            for exchange in record.exchanges
        }
        # Two variants of a sample that ask the same share one reply.
        replies = {(*key[:2], digest(each.messages)): each.reply for key, each in exchanges.items()}
        judged = [((r.sample, r.epoch, r.variant), r.verdict.passed) for r in run.judged]
        passes = {key for key, _ in judged} - {key for key, passed in judged if not passed}
        return cls(list(replies.values()), len({key[:2] for key in exchanges}), len(passes))

    @property
    def cost(self) -> float | None:
        costs = [reply.cost for reply in self.replies if reply.cost is not None]
        return math.fsum(costs) if costs and len(costs) == len(self.replies) else None

    @property
    def cost_per_sample(self) -> float | None:
        """For one epoch."""
        return None if self.cost is None else self.cost / self.draws

    @property
    def cost_per_pass(self) -> float | None:
        """Infinite if nothing passed."""
        if self.cost is None:
            return None
        return self.cost / self.passes if self.passes else math.inf

    @property
    def latencies(self) -> list[float]:
        """Of the replies that were timed."""
        return [reply.seconds for reply in self.replies if reply.seconds is not None]

    @property
    def untimed(self) -> int:
        return len(self.replies) - len(self.latencies)

    @property
    def latency_median(self) -> float | None:
        return self._percentile(50)

    @property
    def latency_p95(self) -> float | None:
        return self._percentile(95)

    def _percentile(self, percent: int) -> float | None:
        known = self.latencies
        if len(known) < 2:
            return known[0] if known else None
        return statistics.quantiles(known, n=100, method="inclusive")[percent - 1]
