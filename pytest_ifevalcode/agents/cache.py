"""How agents' turns are kept on disk. The limits are not in the key, so raising one keeps most."""

from dataclasses import asdict, replace

from ..core.hashing import digest
from ..core.replies import Reply, Request
from ..models.budget import Budget
from ..models.cache import ReplyFormat
from .choice import Choice
from .turn import Limits


class TurnFormat:
    """The fetcher's `CacheFormat` for agents. An entry holds a reply and its run's limits."""

    section = "turns"

    def __init__(
        self, choice: Choice, limits: Limits, replies: ReplyFormat, budget: Budget
    ) -> None:
        self._choice = choice
        self._limits = limits
        self._replies = replies
        self._budget = budget

    def key(self, request: Request) -> str:
        """Raises `Fault` if the task names an agent that is not known."""
        turn = self._choice.turn(request)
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

    def to_entry(self, reply: Reply) -> object:
        return {"limits": asdict(self._limits), "reply": self._replies.to_entry(reply)}

    def from_entry(self, entry: object, request: Request) -> Reply | None:
        """A turn that ran under other limits is used only if ours would have changed nothing."""
        if not isinstance(entry, dict):
            return None
        reply = self._replies.from_entry(entry.get("reply"), request)
        if reply is None:
            return None
        steps = tuple(self._budget.priced(step) for step in reply.transcript)
        reply = replace(reply, transcript=steps)
        has_same_limits = entry.get("limits") == asdict(self._limits)
        if has_same_limits or self._limits.allow([*request.earlier, reply]):
            return reply
        return None
