"""An agent's transcript, which has one form whatever protocol the agent speaks."""

import functools
import os
import pickle
import tempfile
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any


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


class _Shelf:
    """A nameless temporary file. Any thread may append to it and read from it."""

    def __init__(self) -> None:
        with tempfile.TemporaryFile() as file:
            self.descriptor = os.dup(file.fileno())
        self._end = 0
        self._lock = threading.Lock()

    def append(self, content: bytes) -> int:
        """Return the offset at which the content starts."""
        with self._lock:
            start = self._end
            self._end += len(content)
        if os.pwrite(self.descriptor, content, start) < len(content):
            raise OSError("the disk is full")
        return start


@functools.cache
def _shelf_of(process: int) -> _Shelf:
    """Give each process its own shelf, or a forked one would write over its parent's."""
    return _Shelf()


class ShelvedSteps(Sequence[Step]):
    """A transcript that is read from disk at each use, since a run holds all of its replies."""

    def __init__(self, steps: Sequence[Step]) -> None:
        """Raises `OSError` if there is no room on disk."""
        content = pickle.dumps(tuple(steps))
        self._shelf = _shelf_of(os.getpid())
        self._start = self._shelf.append(content)
        self._size = len(content)
        self._length = len(steps)

    def _load(self) -> tuple[Step, ...]:
        content = os.pread(self._shelf.descriptor, self._size, self._start)
        steps: tuple[Step, ...] = pickle.loads(content)
        return steps

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Step]:
        return iter(self._load())

    def __getitem__(self, index: Any) -> Any:
        return self._load()[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._load() == tuple(other)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process cannot read our file, so it is sent the steps themselves."""
        return tuple, (self._load(),)
