"""Adds up what the run's calls took, and holds it against the limits."""

from __future__ import annotations

import threading
from dataclasses import replace
from typing import TypeVar

from ..config.settings import Settings
from ..core.errors import FatalFault
from ..core.replies import Reply, Usage
from ..core.steps import Step
from .prices import given_price

_Spent = TypeVar("_Spent", Reply, Step)


class Budget:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._unmeasured = False
        self._sharers = [self]
        self.usage = Usage()
        """Replaced as a whole, so it can be read without the lock."""

    def share(self, other: Budget) -> None:
        """From now on the limits hold for the two together. Each keeps its own usage and price."""
        self._sharers = other._sharers = [self, other]

    def priced(self, reply: _Spent) -> _Spent:
        """With its cost at the user's price, if there is one."""
        measured = reply.input_tokens or reply.output_tokens
        if not measured or not self._settings.model.price:
            return reply
        price = given_price(self._settings.model.name, self._settings.model.price)
        return replace(reply, cost=price.cost(reply))

    def charge(self, reply: Reply) -> Reply:
        """Count the reply, and return it priced."""
        measured = bool(reply.input_tokens or reply.output_tokens)
        reply = self.priced(reply)
        with self._lock:
            used = self.usage
            # A prompt that a content filter turned away is known to have taken nothing.
            self._unmeasured |= not measured and bool(
                reply.text or reply.truncated or reply.cost != 0
            )
            self.usage = Usage(
                calls=used.calls + 1,
                input_tokens=used.input_tokens + reply.input_tokens,
                output_tokens=used.output_tokens + reply.output_tokens,
                cost=None if used.cost is None or reply.cost is None else used.cost + reply.cost,
            )
        return reply

    def fault(self) -> FatalFault | None:
        """Why no further call may start."""
        unmeasured = any(each._unmeasured for each in self._sharers)  # noqa: SLF001
        unpriced = any(each.usage.cost is None for each in self._sharers)
        if self._settings.calls.max_total_tokens is not None and unmeasured:
            return FatalFault("--ifevalcode-max-total-tokens cannot be kept: a reply had no usage")
        if self._settings.calls.max_cost is not None and unpriced:
            return FatalFault("--ifevalcode-max-cost cannot be kept: a reply had no usage or price")
        for option, spent, limit in self._limits():
            if spent >= limit:
                return FatalFault(
                    f"--ifevalcode-{option}={limit:.10g} was reached, with {spent:.10g} used; "
                    "the replies so far are cached, so another run goes on from here"
                )
        return None

    def has_room(self, in_flight: int) -> bool:
        """Whether a limit would still be ahead once the calls in flight have taken the average.

        So the first call goes alone, and a run overshoots by about one reply.
        """
        calls = sum(each.usage.calls for each in self._sharers)
        return not in_flight or all(
            calls and spent + in_flight * spent / calls < limit
            for _, spent, limit in self._limits()
        )

    def _limits(self) -> list[tuple[str, float, float]]:
        used, settings = Usage.total([each.usage for each in self._sharers]), self._settings
        every = [
            ("max-cost", used.cost or 0, settings.calls.max_cost),
            (
                "max-total-tokens",
                used.input_tokens + used.output_tokens,
                settings.calls.max_total_tokens,
            ),
        ]
        return [(option, spent, limit) for option, spent, limit in every if limit is not None]
