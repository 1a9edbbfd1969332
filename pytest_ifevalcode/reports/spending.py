"""Writes cost and latency as figures, the same in every report."""

from __future__ import annotations

import math

from ..stats.spending import Spending


def dollars(cost: float | None) -> str:
    """Two digits of even a small amount, so that cheap models can be told apart."""
    if cost is None:
        return "unknown"
    places = max(4, 1 - math.floor(math.log10(cost))) if 0 < cost < 1 else 2
    return f"${cost:,.{min(places, 10)}f}"


def seconds(latency: float | None) -> str:
    return "unknown" if latency is None else f"{latency:,.{2 if latency < 10 else 1}f} s"


def timed(spending: Spending) -> str:
    return f"only {len(spending.latencies):,} of {len(spending.replies):,} replies were timed"


def in_words(spending: Spending) -> str:
    """Empty if nothing is known, as for a data set's own solutions."""
    if spending.cost is None and not spending.latencies:
        return ""
    cost = dollars(spending.cost)
    if spending.cost is not None:
        cost += f" ({dollars(spending.cost_per_sample)} a sample"
        cost += f", {dollars(spending.cost_per_pass)} a pass)" if spending.passes else ")"
    latency = "unknown"
    if spending.latencies:
        latency = f"median {seconds(spending.latency_median)}, p95 {seconds(spending.latency_p95)}"
        latency += f"; {timed(spending)}" if spending.untimed else ""
    return f"Cost of the replies, cached or not: {cost}. Latency: {latency}"
