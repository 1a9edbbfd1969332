"""How agents' turns are kept on disk: apart for each set of limits, as those shape a turn."""

from dataclasses import replace

import msgspec

from ..core.hashing import digest
from ..core.replies import Reply, Request
from ..data.storage import Store
from ..models.budget import Budget
from ..models.cache import ReplyFormat
from .choice import AgentChooser
from .turn import Limits

_LAST_FINISHED = "the limits under which this task was last finished"


class _Entry(msgspec.Struct):
    limits: Limits
    reply: object = None


class TurnFormat:
    """The fetcher's `CacheFormat` for agents.

    A turn that ended by itself also serves higher limits. It never serves lower ones: to keep the
    turns that fit and draw the others again would give the lower limit two chances.
    """

    section = "turns"

    def __init__(
        self, chooser: AgentChooser, limits: Limits, replies: ReplyFormat, budget: Budget
    ) -> None:
        self._chooser = chooser
        self._limits = limits
        self._replies = replies
        self._budget = budget

    def key(self, request: Request) -> str:
        """Return the cache key of a turn. Raises `Fault` if the task's agent is not known."""
        return _key(self._task(request), self._limits)

    def save(self, store: Store, request: Request, reply: Reply) -> None:
        task = self._task(request)
        limits = msgspec.to_builtins(self._limits)
        entry = {"limits": limits, "reply": self._replies.to_entry(reply)}
        store.put(_key(task, self._limits), entry)
        if not reply.cut_off:
            store.put(digest(task, _LAST_FINISHED), {"limits": limits})

    def load(self, store: Store, request: Request) -> Reply | None:
        task = self._task(request)
        keys = [_key(task, self._limits), task]  # earlier releases stored it under the task alone
        last_finished = _read(store, digest(task, _LAST_FINISHED))
        if last_finished:
            keys.append(_key(task, last_finished.limits))
        for key in keys:
            reply = self._usable_reply(_read(store, key))
            if reply:
                steps = tuple(self._budget.apply_price(step) for step in reply.transcript)
                return replace(reply, transcript=steps)
        return None

    def _usable_reply(self, entry: _Entry | None) -> Reply | None:
        if entry is None or not entry.limits.is_within(self._limits):
            return None
        reply = self._replies.from_entry(entry.reply)
        if reply and reply.cut_off and entry.limits != self._limits:
            return None
        return reply

    def _task(self, request: Request) -> str:
        """Digest all that a turn depends on, but for the limits."""
        turn = self._chooser.turn(request)
        case = replace(request.case, workspace=turn.workspace)
        toolchains = [toolchain.hash for toolchain in turn.toolchains]
        parts: list[object] = [
            self._replies.key(replace(request, case=case)),
            [turn.agent.script(""), turn.agent.litter, toolchains],
            turn.workspace.hash,
            [(reply.changes, reply.cut_off) for reply in request.earlier],
        ]
        if self._budget.model.context_size:
            parts.append(self._budget.model.context_size)
        return digest(*parts)


def _key(task: str, limits: Limits) -> str:
    cost = None if limits.cost is None else float(limits.cost)
    return digest(task, [limits.calls, cost, float(limits.seconds), limits.memory])


def _read(store: Store, key: str) -> _Entry | None:
    try:
        return msgspec.convert(store.get(key), _Entry)
    except msgspec.ValidationError:
        return None
