"""How far an agent may go on one sample."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..config.settings import Settings
from ..core.replies import Reply


@dataclass(frozen=True)
class Limits:
    """Each counts all the turns of a conversation."""

    calls: int
    cost: float | None
    seconds: float
    memory: int

    @classmethod
    def of(cls, settings: Settings) -> Limits:
        calls, cost = settings.agent.max_calls, settings.agent.max_cost
        return cls(calls, cost, settings.agent.timeout, settings.sandbox.memory)

    def seconds_left(self, replies: Sequence[Reply]) -> float:
        return self.seconds - sum(reply.seconds or 0 for reply in replies)

    def leave_alone(self, replies: Sequence[Reply]) -> bool:
        """Whether no limit ended the last of these turns, and none of ours would have."""
        costs = [
            step.cost for each in replies for step in each.transcript if step.role == "assistant"
        ]
        known = [cost for cost in costs if cost is not None]
        affordable = self.cost is None or (known == costs and sum(known[:-1]) < self.cost)
        in_time = self.seconds_left(replies) > 0
        return not replies[-1].cut_off and len(costs) <= self.calls and affordable and in_time
