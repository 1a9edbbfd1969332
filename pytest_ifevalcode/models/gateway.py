"""litellm, set up for our use. Only the bridge's protocols import it besides."""

from __future__ import annotations

import importlib
import importlib.util
import json
import logging
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# Without these, litellm downloads files from GitHub and reads the nearest .env.
_ENVIRONMENT = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_MODE": "PRODUCTION",
}
# For pytest's `filterwarnings`. litellm sets filters of its own, which pytest undoes at each item.
WARNING_FILTERS = (
    "ignore:::litellm",
    "ignore:.*`ReadOnly` qualifier",
    "ignore:.*conflict with protected namespace",
    "ignore:Accessing the .* attribute on the instance is deprecated",
    "ignore:Pydantic serializer warnings",
)


@dataclass(frozen=True)
class Translation:
    """An answer as litellm read it. It hides some failures, and makes up some figures."""

    body: dict[str, Any]
    """In OpenAI's chat format."""
    cost: float | None


class Gateway:
    def __init__(self) -> None:
        """Takes seconds."""
        for name, value in _ENVIRONMENT.items():
            os.environ.setdefault(name, value)
        logging.getLogger("LiteLLM").disabled = True
        litellm: Any = importlib.import_module("litellm")
        litellm.suppress_debug_info = True
        litellm.disable_hf_tokenizer_download = True
        _share_connections(litellm)
        self._litellm = litellm

    def complete(self, **arguments: Any) -> Translation:
        # Its own retries ignore Retry-After, and repeat a 401.
        response = self._litellm.completion(max_retries=0, **arguments)
        cost = response._hidden_params.get("response_cost")  # noqa: SLF001
        return Translation(response.model_dump(warnings=False), cost)

    def cost(self, model: str, input_tokens: int, output_tokens: int) -> float | None:
        """At the listed price, for an answer that litellm could not read."""
        try:
            costs = self._litellm.cost_per_token(
                model=model, prompt_tokens=input_tokens, completion_tokens=output_tokens
            )
        except Exception:  # the class that it raises for a model with no price
            return None
        return float(sum(costs))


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


def _share_connections(litellm: Any) -> None:
    """Left alone, litellm keeps only 20 connections, and builds a pool for each early thread."""
    import urllib.request

    import httpx
    from litellm.llms.custom_httpx.http_handler import get_ssl_configuration

    from .connections import OwnConnections

    verify = get_ssl_configuration()
    # A transport of ours would bypass a proxy or a client certificate.
    bypasses = urllib.request.getproxies() or os.environ.get("SSL_CERTIFICATE")
    transport = None if bypasses else OwnConnections(verify)
    if litellm.client_session is None:  # for the providers that use OpenAI's library
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=None)
        litellm.client_session = httpx.Client(
            verify=verify, limits=limits, transport=transport, follow_redirects=True
        )
    if getattr(litellm, "sync_transport", None) is None:  # for the others
        litellm.sync_transport = transport
