"""What a run's replies cost and how long they took, whichever run paid for them."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from ..core.hashing import digest
from ..core.replies import Reply
from ..runs.run import Run, conversation_key


@dataclass(frozen=True)
class Spending:
    """The figures are in US dollars and seconds. None means unknown, which is not zero."""

    replies: Sequence[Reply]
    draws: int
    """The number of samples times the number of epochs."""
    passes: int
    """The number of conversations in which every check passed."""

    @classmethod
    def of(cls, run: Run) -> Self:
        replies = {}
        draws = set()
        for (sample, _, epoch), turns in run.conversations().items():
            draws.add((sample, epoch))
            for exchange in turns.values():
                # Two variants of a sample that ask the same share one reply.
                replies[sample, epoch, digest(exchange.messages)] = exchange.reply
        judged = {conversation_key(record) for record in run.judged}
        failed = {conversation_key(record) for record in run.judged if not record.verdict.passed}
        return cls(list(replies.values()), len(draws), len(judged - failed))

    @property
    def cost(self) -> float | None:
        costs = [reply.cost for reply in self.replies if reply.cost is not None]
        return math.fsum(costs) if costs and len(costs) == len(self.replies) else None

    @property
    def cost_per_sample(self) -> float | None:
        """What one sample costs in one epoch."""
        return None if self.cost is None else self.cost / self.draws

    @property
    def cost_per_pass(self) -> float | None:
        """Return the dollars for each pass, which are infinite if nothing passed."""
        if self.cost is None:
            return None
        return self.cost / self.passes if self.passes else math.inf

    @property
    def latencies(self) -> list[float]:
        """The seconds of the replies that were timed."""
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
        latencies = self.latencies
        if len(latencies) < 2:
            return latencies[0] if latencies else None
        return statistics.quantiles(latencies, n=100, method="inclusive")[percent - 1]
