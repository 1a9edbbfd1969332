"""Replies on disk, under a key that covers all that they depend on."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace

import msgspec

from ..config.settings import Settings
from ..core.hashing import digest
from ..core.replies import Reply, Request, reply_from
from ..data.storage import Store
from .endpoint import identity

FORMAT_VERSION = 1
_REQUIRED = {"text", "truncated", "input_tokens", "output_tokens", "cost", "dropped_parameters"}


class ReplyCache:
    def __init__(self, settings: Settings, addresses: Iterable[str]) -> None:
        self._store = Store(settings.cache.folder, "replies")
        self._model = [
            settings.model.name,
            sorted(set(map(identity, addresses))),
            settings.model.revision,
        ]

    def key(self, request: Request) -> str:
        """Two samples with one prompt are two draws. Two variants of one sample are not."""
        parameters = {  # a temperature of 0 is one of 0.0
            name: int(value) if isinstance(value, float) and value.is_integer() else value
            for name, value in request.parameters.items()
        }
        draw = [request.case.id, request.epoch]
        if workspace := request.case.workspace:
            draw.append(workspace.snapshot.digest)
        return digest(FORMAT_VERSION, self._model, draw, request.messages, parameters)

    def get(self, request: Request) -> Reply | None:
        return reply_in(self._store.get(self.key(request)))

    def require_room(self, request: Request) -> None:
        """So that no reply is paid for that could not be kept."""
        self._store.require_room(self.key(request))

    def put(self, request: Request, reply: Reply) -> None:
        self._store.put(self.key(request), msgspec.to_builtins(reply, enc_hook=dict))


def reply_in(entry: object) -> Reply | None:
    """None for an entry that is absent or damaged."""
    if not isinstance(entry, dict) or _REQUIRED - entry.keys():
        return None
    try:
        reply = reply_from(entry)
    except (TypeError, ValueError):
        return None
    if not is_well_formed(reply):
        return None
    return replace(reply, dropped_parameters=tuple(reply.dropped_parameters))


def is_well_formed(reply: Reply) -> bool:
    """For replies that no type checker has seen: those from disk and from a user's model."""
    amounts = (reply.cost, reply.seconds)
    tokens = (
        reply.input_tokens,
        reply.output_tokens,
        reply.cached_tokens,
        reply.cache_write_tokens,
    )
    return (
        isinstance(reply.text, str)
        and isinstance(reply.reasoning, str)
        and isinstance(reply.truncated, bool)
        and all(isinstance(count, int) and count >= 0 for count in tokens)
        and all(n is None or (isinstance(n, int | float) and 0 <= n < math.inf) for n in amounts)
        and isinstance(reply.seconds, int | float | None)
        and isinstance(reply.dropped_parameters, list | tuple)
        and all(isinstance(name, str) for name in reply.dropped_parameters)
    )
