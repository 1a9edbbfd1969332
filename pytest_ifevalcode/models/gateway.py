"""litellm, set up for our use. Nothing else imports it."""

import functools
import importlib
import logging
import os
from dataclasses import dataclass
from typing import Any

from ..core.collector import without_collecting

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
    """Calls litellm for the client. Making one imports litellm, which takes seconds."""

    def __init__(self) -> None:
        for name, value in _ENVIRONMENT.items():
            os.environ.setdefault(name, value)
        logging.getLogger("LiteLLM").disabled = True
        with without_collecting():
            litellm: Any = importlib.import_module("litellm")
        litellm.suppress_debug_info = True
        litellm.disable_hf_tokenizer_download = True
        _share_connections(litellm)
        self._litellm = litellm

    def complete(self, **arguments: Any) -> Translation:
        # litellm's own retries ignore Retry-After, and repeat a 401.
        response = self._litellm.completion(max_retries=0, **arguments)
        try:
            cost = self._litellm.completion_cost(response, model=arguments["model"])
        except Exception:  # the class that it raises for a model with no price
            cost = None
        return Translation(response.model_dump(warnings=False), cost)


@functools.cache
def _share_connections(litellm: Any) -> None:
    """Have litellm send its requests through our transport, which sees what really passes."""
    from .connections import OwnConnections, new_client, watch

    # The first serves the providers that use OpenAI's library, and the second the others.
    if litellm.client_session is None:
        litellm.client_session = new_client()
    else:
        litellm.client_session.event_hooks["response"].append(watch)
    litellm.sync_transport = OwnConnections()
