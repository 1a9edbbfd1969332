"""An agent's transcript, which has one form whatever protocol the agent speaks."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: str = ""
    """As the model wrote them, which is mostly JSON."""
    command: str | None = None
    """The shell command that it runs, if it runs one."""
    edits: tuple[str, ...] = ()
    """The files that it writes or deletes, by the paths that the model gave."""
    result: str | None = None
    """What the model was told of it. None if it was never told."""


@dataclass(frozen=True)
class Step:
    """One answer of the model, or something that the agent told it."""

    role: str
    """`assistant` for an answer; else `system`, `user`, or `tools` for the tools on offer."""
    text: str
    calls: tuple[ToolCall, ...] = ()
    reasoning: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    seconds: float = 0
    aside: bool = False
    """Part of a call beside the work, as for a title: an agent with tools offered none in it."""
    cached_tokens: int = field(default=0, kw_only=True)
    """The input tokens that the provider read from its cache."""
    cache_write_tokens: int = field(default=0, kw_only=True)
    """The input tokens that the provider wrote to its cache, at a price of their own."""
