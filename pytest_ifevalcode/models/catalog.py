"""What litellm's list says of a model: its limits and its price. litellm is not imported."""

import functools
import importlib.util
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from ..core.replies import Reply
from ..core.steps import Step

# Providers whose replies state a cost, or the model behind a deployment's name.
_PRICED_BY_REPLY = {"openrouter", "azure", "azure_ai", "litellm_proxy"}
# Parts of a name that choose one of the provider's APIs.
_ROUTES = ("responses/", "converse/", "invoke/")
_UNLISTED_CLAUDE_TOKENS = 32_000
_MILLION = 1e6
# Shares of the input rate, for a model whose own are not listed. These two are Claude's.
_USUAL_CACHED_SHARE = 0.1
_USUAL_WRITTEN_SHARE = 1.25
_LONG_PROMPT_RATE = re.compile(r"input_cost_per_token(?P<suffix>_above_(?P<thousands>\d+)k_tokens)")


def bundled_models() -> dict[str, dict[str, Any]]:
    """litellm's list of models, read without importing it."""
    package = importlib.util.find_spec("litellm")
    if package is None or package.origin is None:
        return {}
    path = Path(package.origin).with_name("model_prices_and_context_window_backup.json")
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError):
        return {}


@functools.cache
def listing(model: str) -> Mapping[str, Any]:
    """What litellm's list says of the model. It is empty for one that is not listed."""
    models = bundled_models()
    provider, _, name = model.partition("/")
    for route in _ROUTES:
        name = name.removeprefix(route)
    entry = models.get(model) or models.get(f"{provider}/{name}")
    if entry:
        return entry
    entry = models.get(name, {})
    return entry if entry.get("litellm_provider", "").startswith(provider) else {}


def has_listed_price(model: str) -> bool:
    return bool(listing(model).keys() & {"input_cost_per_token", "tiered_pricing"})


def may_have_cost(model: str) -> bool:
    return model.partition("/")[0] in _PRICED_BY_REPLY or has_listed_price(model)


def ample_token_limit(model: str) -> int | None:
    """Return a limit for Claude, which stops at 4,096 tokens without one. Others need none."""
    provider = model.partition("/")[0]
    if provider in ("bedrock", "anthropic", "vertex_ai") and "claude" in model:
        return int(listing(model).get("max_output_tokens", _UNLISTED_CLAUDE_TOKENS))
    return None


def cautions(model: str, parameters: Mapping[str, Any], option: str = "param") -> Iterator[str]:
    """Yield what the user should be told of the model before it is called."""
    retired = listing(model).get("deprecation_date")
    if retired and retired <= date.today().isoformat():
        yield f"litellm lists {model} as retired since {retired}, so its provider may refuse it"
    provider, _, name = model.partition("/")
    if provider == "ollama":
        yield f"{model} flattens the conversation into one prompt; use ollama_chat/{name}"
    if provider in ("ollama", "ollama_chat") and "num_ctx" not in parameters:
        yield (
            "Ollama's context may be as short as 4,096 tokens, and it cuts prompts silently; "
            f"give --ifevalcode-{option}=num_ctx=32768"
        )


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
    list_price = listed_price(model)
    if list_price and list_price.input:
        cached_share = list_price.cached / list_price.input
        written_share = list_price.written / list_price.input
    input_rate, output_rate, *cache_rates = rates
    usual_rates = [input_rate * cached_share, input_rate * written_share]
    return Price(input_rate, output_rate, *cache_rates, *usual_rates[len(cache_rates) :])


def listed_cost(model: str, usage: Reply) -> float | None:
    price = listed_price(model, usage.input_tokens)
    return price.cost(usage) if price else None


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
        if match and input_tokens > int(match["thousands"]) * 1000:
            suffixes[int(match["thousands"])] = match["suffix"]
    return suffixes[max(suffixes)]
