"""What a model is asked, and what it gives."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol

import msgspec

from .activity import Activity
from .checks import Case
from .contents import Kind, Marked, mark_as
from .prompts import Message as Message
from .prompts import Prompt as Prompt
from .steps import ShelvedSteps, Step

Reach = Literal["text", "description", "nothing"]
"""How much of a guidance file reached the model. Of an unused skill, the description does."""


def without_header_values(parameters: Any, *, in_header: bool = False) -> Any:
    """Return a model's parameters as they may be stored. Any header may hold a key."""
    if not isinstance(parameters, Mapping):
        return "[redacted]" if in_header and parameters is not None else parameters
    safe = {}
    for name, value in parameters.items():
        safe[name] = without_header_values(value, in_header=in_header or "header" in name.lower())
    return safe


@dataclass(frozen=True)
class Request:
    """One reply that a model is asked for. Turns and epochs count from 1."""

    case: Case
    turn: int
    epoch: int
    messages: Sequence[Message]
    parameters: Mapping[str, Any]
    earlier: Sequence[Reply] = field(default=(), kw_only=True, compare=False, repr=False)
    """The replies of the turns before."""


@dataclass(frozen=True)
class Reply:
    text: str
    truncated: bool = False
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    """In US dollars. None means unknown, which is not zero."""
    dropped_parameters: Sequence[str] = ()
    reasoning: str = ""
    """What the provider sent apart from the text. It is shown, and never judged."""
    seconds: float | None = field(default=None, compare=False, kw_only=True)
    """How long the call, or the agent's turn, took, without earlier tries. None means unknown."""
    cached_tokens: int = field(default=0, kw_only=True)
    """The input tokens that the provider read from its cache."""
    cache_write_tokens: int = field(default=0, kw_only=True)
    """The input tokens that the provider wrote to its cache, at a price of their own."""
    files: Mapping[str, bytes | None] | None = None
    """An agent's changes since the first turn began. None in place of a content is a deletion."""
    transcript: Sequence[Step] = ()
    """An agent's steps in this turn."""
    cut_off: str = ""
    """The limit that ended an agent. The reply is then `truncated` too."""
    guidance_seen: Mapping[str, Reach] | None = None
    """The guidance files that have reached the model so far, and the top guide in any case."""
    guidance_before: Mapping[str, bytes | None] | None = field(default=None, kw_only=True)
    """The guidance files that the reply may edit, as they were given. Today's may differ."""
    kinds: Mapping[str, Kind] = field(default_factory=dict, kw_only=True)
    """The `files` that are links, or whose mode the agent changed."""
    activity: Activity | None = field(default=None, kw_only=True)
    """What an agent really ran and edited in this turn. Older stored replies have none."""

    @property
    def changes(self) -> dict[str, bytes | None]:
        """`files` and `kinds` as one, in the form that a job or a snapshot takes."""
        changes = dict(self.files or {})
        for path, content in changes.items():
            if content is not None:
                changes[path] = mark_as(content, self.kinds.get(path))
        return changes

    def with_changes(self, changes: Mapping[str, bytes | None]) -> Reply:
        """Return this reply with the changes split into `files` and `kinds`, to be stored."""
        files = dict(changes)
        kinds = {}
        for path, content in changes.items():
            if isinstance(content, Marked):
                files[path] = bytes(content)
                kinds[path] = content.kind
        return replace(self, files=files, kinds=kinds)

    def with_transcript_on_disk(self) -> Reply:
        """Return an equal reply whose transcript waits on disk, to be held for a whole run."""
        if not self.transcript or isinstance(self.transcript, ShelvedSteps):
            return self
        try:
            return replace(self, transcript=ShelvedSteps(self.transcript))
        except OSError:  # there is no room on disk
            return self

    def with_transcript_in_memory(self) -> Reply:
        """Return an equal reply of plain values, which can be written as JSON."""
        return replace(self, transcript=tuple(self.transcript))


def reply_from(values: Mapping[str, Any]) -> Reply:
    """Build a reply from its fields, with steps as mappings and files as bytes or in base64.

    Raises `TypeError` or `ValueError` for other values.
    """
    values = {**values}
    values.pop("saw_instructions", None)  # in older caches; the transcript tells it anew
    values["files"] = msgspec.convert(values.get("files"), dict[str, bytes | None] | None)
    values["transcript"] = msgspec.convert(values.get("transcript", ()), tuple[Step, ...])
    values["kinds"] = msgspec.convert(values.get("kinds", {}), dict[str, Kind])
    values["activity"] = msgspec.convert(values.get("activity"), Activity | None)
    return Reply(**values)


@dataclass(frozen=True)
class SavedReply:
    """A reply found in a file. A field that is None matches any request."""

    sample: str
    reply: Reply
    variant: str | None = None
    turn: int | None = None
    epoch: int | None = None


@dataclass(frozen=True)
class Exchange:
    """One turn of a conversation."""

    turn: int
    messages: Sequence[Message]
    reply: Reply


@dataclass
class Usage:
    """What a run's replies took. Tokens and cost count only the calls that this run made."""

    replies: int = 0
    cached: int = 0
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    dropped_parameters: list[str] = field(default_factory=list)

    @classmethod
    def total(cls, usages: Sequence[Usage]) -> Usage:
        costs = [usage.cost for usage in usages if usage.cost is not None]
        dropped: set[str] = set()
        for usage in usages:
            dropped.update(usage.dropped_parameters)
        return cls(
            replies=sum(usage.replies for usage in usages),
            cached=sum(usage.cached for usage in usages),
            calls=sum(usage.calls for usage in usages),
            input_tokens=sum(usage.input_tokens for usage in usages),
            output_tokens=sum(usage.output_tokens for usage in usages),
            cost=sum(costs) if len(costs) == len(usages) else None,
            dropped_parameters=sorted(dropped),
        )


class Model(Protocol):
    def complete(self, request: Request) -> Reply:
        """Called from several threads. Raises `Fault` when there is no reply to be had."""
