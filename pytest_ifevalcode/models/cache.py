"""How a model's replies are kept on disk, under a key that covers all that they depend on."""

import math
from collections.abc import Iterable
from dataclasses import replace

import msgspec

from ..config.settings import ModelSettings
from ..core.hashing import digest
from ..core.replies import Reply, Request, reply_from
from ..data.storage import Store
from .endpoint import identity

FORMAT_VERSION = 1
_REQUIRED_FIELDS = {
    "text",
    "truncated",
    "input_tokens",
    "output_tokens",
    "cost",
    "dropped_parameters",
}


class ReplyFormat:
    """The fetcher's `CacheFormat` for a chat model or a grader."""

    section = "replies"

    def __init__(self, model: ModelSettings, addresses: Iterable[str]) -> None:
        servers = {identity(address) for address in addresses}
        self._model = [model.name, sorted(servers), model.revision]

    def key(self, request: Request) -> str:
        """Return the cache key.

        Two samples with the same prompt get different keys. Two variants of one sample share a
        key if their prompts are the same.
        """
        parameters = dict(request.parameters)
        for name, value in request.parameters.items():
            if isinstance(value, float) and value.is_integer():
                parameters[name] = int(value)  # a temperature of 0.0 is one of 0
        draw = [request.case.id, request.epoch]
        if request.case.workspace:
            draw.append(request.case.workspace.snapshot.digest)
        return digest(FORMAT_VERSION, self._model, draw, request.messages, parameters)

    def save(self, store: Store, request: Request, reply: Reply) -> None:
        store.put(self.key(request), self.to_entry(reply))

    def load(self, store: Store, request: Request) -> Reply | None:
        return self.from_entry(store.get(self.key(request)))

    def to_entry(self, reply: Reply) -> object:
        return msgspec.to_builtins(reply, enc_hook=dict)

    def from_entry(self, entry: object) -> Reply | None:
        """Return None for a missing or damaged entry, so that the reply is fetched again."""
        if not isinstance(entry, dict) or _REQUIRED_FIELDS - entry.keys():
            return None
        try:
            reply = reply_from(entry)
        except (TypeError, ValueError):
            return None
        if not is_well_formed(reply):
            return None
        return replace(reply, dropped_parameters=tuple(reply.dropped_parameters))


def is_well_formed(reply: Reply) -> bool:
    """Check a reply that no type checker has seen: one from disk, or from a user's model."""
    token_counts = (
        reply.input_tokens,
        reply.output_tokens,
        reply.cached_tokens,
        reply.cache_write_tokens,
    )
    return (
        isinstance(reply.text, str)
        and isinstance(reply.reasoning, str)
        and isinstance(reply.truncated, bool)
        and all(isinstance(count, int) and count >= 0 for count in token_counts)
        and _is_amount_or_none(reply.cost)
        and _is_amount_or_none(reply.seconds)
        and isinstance(reply.dropped_parameters, list | tuple)
        and all(isinstance(name, str) for name in reply.dropped_parameters)
    )


def _is_amount_or_none(value: object) -> bool:
    return value is None or (isinstance(value, int | float) and 0 <= value < math.inf)
