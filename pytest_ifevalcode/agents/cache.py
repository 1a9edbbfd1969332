"""Agents' replies on disk. The limits are not in the key, so raising one keeps most of them."""

from __future__ import annotations

from dataclasses import asdict, replace

import msgspec

from ..config.settings import Settings
from ..core.hashing import digest
from ..core.replies import Reply
from ..data.storage import Store
from ..models.budget import Budget
from ..models.cache import ReplyCache, reply_in
from .limits import Limits
from .turn import Turn


class TurnCache:
    def __init__(self, settings: Settings, replies: ReplyCache, budget: Budget) -> None:
        self._store = Store(settings.cache.folder, "turns")
        self._replies, self._limits = replies, Limits.of(settings)
        self._priced = budget.priced
        self._given_sizes = [settings.model.context_size] if settings.model.context_size else []

    def key(self, turn: Turn) -> str:
        request = turn.request
        asked = replace(request, case=replace(request.case, workspace=turn.workspace))
        return digest(
            self._replies.key(asked),
            [turn.agent.script(""), turn.agent.litter, [each.hash for each in turn.toolchains]],
            turn.workspace.hash,
            [(reply.changes, reply.cut_off) for reply in request.earlier],
            *self._given_sizes,
        )

    def get(self, turn: Turn) -> Reply | None:
        entry = self._store.get(self.key(turn))
        if not isinstance(entry, dict) or not (reply := reply_in(entry.get("reply"))):
            return None
        reply = replace(self._priced(reply), transcript=tuple(map(self._priced, reply.transcript)))
        same = entry.get("limits") == asdict(self._limits)
        return reply if same or self._limits.leave_alone([*turn.request.earlier, reply]) else None

    def require_room(self, turn: Turn) -> None:
        self._store.require_room(self.key(turn))

    def put(self, turn: Turn, reply: Reply) -> None:
        entry = {"limits": self._limits, "reply": reply}
        self._store.put(self.key(turn), msgspec.to_builtins(entry, enc_hook=dict))
