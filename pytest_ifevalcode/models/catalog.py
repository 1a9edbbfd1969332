"""What is known of a model from its name, before any call."""

import functools
from collections.abc import Iterator, Mapping
from datetime import date
from typing import Any

from .gateway import bundled_models

# Their replies state a cost, or the model behind a deployment's name.
_PRICED_BY_REPLY = {"openrouter", "azure", "azure_ai", "litellm_proxy"}
# Parts of a name that choose one of the provider's APIs.
_ROUTES = ("responses/", "converse/", "invoke/")
_UNLISTED_CLAUDE_TOKENS = 32_000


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


def context_size(model: str) -> int | None:
    """The most tokens that the model is listed to take in one request."""
    return listing(model).get("max_input_tokens")
