"""What a call costs, at the user's price or at the one in litellm's list."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..core.replies import Reply
from ..core.steps import Step
from .catalog import listing

_MILLION = 1e6
# Shares of the input rate, for a model whose own are not listed. These two are Claude's.
_USUAL_CACHED_SHARE = 0.1
_USUAL_WRITTEN_SHARE = 1.25
_LONG_PROMPT_RATE = re.compile(r"input_cost_per_token(_above_(\d+)k_tokens)")


@dataclass(frozen=True)
class Price:
    """Rates in US dollars per million tokens."""

    input: float
    output: float
    cached: float
    """For input that is read from the provider's cache."""
    written: float
    """For input that is written to the provider's cache."""

    def cost(self, spent: Reply | Step) -> float:
        fresh_tokens = spent.input_tokens - spent.cached_tokens - spent.cache_write_tokens
        total = max(fresh_tokens, 0) * self.input
        total += spent.cached_tokens * self.cached
        total += spent.cache_write_tokens * self.written
        total += spent.output_tokens * self.output
        return total / _MILLION


def given_price(model: str, rates: Sequence[float]) -> Price:
    """Complete the two, three or four rates of `--ifevalcode-price`.

    A cache's rate that is not given takes the same share of the input rate as in the list.
    """
    cached_share = _USUAL_CACHED_SHARE
    written_share = _USUAL_WRITTEN_SHARE
    listed = listed_price(model)
    if listed and listed.input:
        cached_share = listed.cached / listed.input
        written_share = listed.written / listed.input
    cached = rates[2] if len(rates) > 2 else rates[0] * cached_share
    written = rates[3] if len(rates) > 3 else rates[0] * written_share
    return Price(rates[0], rates[1], cached, written)


def listed_price(model: str, input_tokens: int = 0) -> Price | None:
    """The listed price for a prompt of this size, as some models charge more for a long one."""
    entry = listing(model)
    if "input_cost_per_token" not in entry:
        return None
    suffix = _suffix_for_size(entry, input_tokens)

    def rate(name: str, default: float) -> float:
        per_token = entry.get(name + suffix, entry.get(name))
        return default if per_token is None else float(per_token) * _MILLION

    input_rate = rate("input_cost_per_token", 0)
    return Price(
        input=input_rate,
        output=rate("output_cost_per_token", 0),
        cached=rate("cache_read_input_token_cost", input_rate),
        written=rate("cache_creation_input_token_cost", input_rate),
    )


def _suffix_for_size(entry: Mapping[str, Any], input_tokens: int) -> str:
    """The ending of the names of the rates that hold for a prompt of this size."""
    suffixes = {0: ""}
    for name in entry:
        match = _LONG_PROMPT_RATE.fullmatch(name)
        if match and input_tokens > int(match[2]) * 1000:
            suffixes[int(match[2])] = match[1]
    return suffixes[max(suffixes)]
