"""A limit on what a run's replies cost, or on how long they took."""

from typing import NamedTuple

COSTS = ("cost_per_sample", "cost_per_pass")
LATENCIES = ("latency_median", "latency_p95")


class Ceiling(NamedTuple):
    figure: str
    """One of `COSTS` or `LATENCIES`."""
    limit: float
    """In US dollars or seconds; if `relative`, in percent over the baseline's figure."""
    relative: bool = False
