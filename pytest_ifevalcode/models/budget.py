"""Adds up what the run's calls took, and holds it against the limits."""

from __future__ import annotations

import threading
from dataclasses import replace
from typing import NamedTuple, TypeVar

from ..config.settings import CallSettings, ModelSettings
from ..core.errors import FatalFault
from ..core.replies import Reply, Usage
from ..core.steps import Step
from .catalog import given_price

_Spent = TypeVar("_Spent", Reply, Step)


class _Limit(NamedTuple):
    option: str
    spent: float
    allowed: float


class Budget:
    """One model's spending. The throttle asks it whether another call may start."""

    def __init__(self, model: ModelSettings, limits: CallSettings) -> None:
        self.model = model
        self.limits = limits
        self.usage = Usage()
        """This is replaced as a whole, so it can be read without the lock."""
        self.has_unmeasured_reply = False
        self._lock = threading.Lock()
        self._shared_budgets = [self]

    def share(self, partner: Budget) -> None:
        """Make the limits hold for both budgets together. Each keeps its own usage and price."""
        budgets = list(dict.fromkeys([*self._shared_budgets, *partner._shared_budgets]))
        for budget in budgets:
            budget._shared_budgets = budgets  # noqa: SLF001

    def apply_price(self, reply: _Spent) -> _Spent:
        """Return the reply with its cost at the user's price, if the user gave one."""
        if not is_measured(reply) or not self.model.price:
            return reply
        price = given_price(self.model.name, self.model.price)
        return replace(reply, cost=price.cost(reply))

    def charge(self, reply: Reply) -> Reply:
        """Count the reply, and return it priced."""
        reply = self.apply_price(reply)
        # A prompt that a content filter turned away is known to have taken nothing.
        was_free = not reply.text and not reply.truncated and reply.cost == 0
        call = Usage(
            calls=1,
            input_tokens=reply.input_tokens,
            output_tokens=reply.output_tokens,
            cost=reply.cost,
        )
        with self._lock:
            if not is_measured(reply) and not was_free:
                self.has_unmeasured_reply = True
            self.usage = Usage.total([self.usage, call])
        return reply

    def fault(self) -> FatalFault | None:
        """Return why no further call may start, or None if one may."""
        used = self.shared_usage()
        is_unmeasured = any(budget.has_unmeasured_reply for budget in self._shared_budgets)
        if self.limits.max_total_tokens is not None and is_unmeasured:
            return FatalFault("--ifevalcode-max-total-tokens cannot be kept: a reply had no usage")
        if self.limits.max_cost is not None and used.cost is None:
            return FatalFault("--ifevalcode-max-cost cannot be kept: a reply had no usage or price")
        for option, spent, allowed in self._limits_on(used):
            if spent >= allowed:
                return FatalFault(
                    f"--ifevalcode-{option}={allowed:.10g} was reached, with {spent:.10g} used; "
                    "the replies so far are cached, so another run goes on from here"
                )
        return None

    def has_room(self, in_flight: int) -> bool:
        """Whether every limit would still be ahead if the calls in flight took the average.

        So the first call goes alone, and a run overshoots by about one reply.
        """
        if not in_flight:
            return True
        used = self.shared_usage()
        for _, spent, allowed in self._limits_on(used):
            if not used.calls or spent + in_flight * spent / used.calls >= allowed:
                return False
        return True

    def shared_usage(self) -> Usage:
        """What the run has spent so far, with its grader and on both of its sides."""
        return Usage.total([budget.usage for budget in self._shared_budgets])

    def _limits_on(self, used: Usage) -> list[_Limit]:
        limits = []
        if self.limits.max_cost is not None:
            limits.append(_Limit("max-cost", used.cost or 0, self.limits.max_cost))
        if self.limits.max_total_tokens is not None:
            tokens = used.input_tokens + used.output_tokens
            limits.append(_Limit("max-total-tokens", tokens, self.limits.max_total_tokens))
        return limits


def is_measured(reply: Reply | Step) -> bool:
    """Whether the provider said how many tokens the call took."""
    return bool(reply.input_tokens or reply.output_tokens)
