"""Keeps agents' transcripts in a nameless temporary file, since a run holds all of its replies."""

import functools
import os
import pickle
import tempfile
import threading
from collections.abc import Iterator, Sequence
from typing import Any

from .steps import Step


class _Shelf:
    """The file. Any thread may append to it and read from it."""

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
    """A transcript that is read from disk each time that it is used."""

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
