"""Keeps an object's bulky fields in a nameless temporary file, and reads one when it is used."""

from __future__ import annotations

import contextlib
import copy
import functools
import os
import pickle
import tempfile
import threading
from collections.abc import Callable
from typing import Any, Self, TypeVar

_LEAST_BYTES = 2000
_Kind = TypeVar("_Kind", bound=type)


class _Shelf:
    def __init__(self) -> None:
        with tempfile.TemporaryFile() as file:
            self._descriptor = os.dup(file.fileno())
        self._end, self._lock = 0, threading.Lock()

    def put(self, content: bytes) -> Callable[[], bytes]:
        with self._lock:
            start, self._end = self._end, self._end + len(content)
        if os.pwrite(self._descriptor, content, start) < len(content):
            raise OSError("the disk is full")
        return functools.partial(os.pread, self._descriptor, len(content), start)


@functools.cache
def _shelf(process: int) -> _Shelf:
    """A forked process would write over its parent's."""
    return _Shelf()


class _Field:
    """Python asks it only if the object does not hold the value itself."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, owner: Shelvable | None, kind: type) -> Any:
        if owner is None:
            return self
        return pickle.loads(vars(owner)["_shelved"][self._name]())


class Shelvable:
    _bulky: tuple[str, ...] = ()

    def shelved(self) -> Self:
        """An equal object that takes little memory, unless there is no room on disk."""
        if "_shelved" in vars(self):
            return self
        light, readers = copy.copy(self), {}
        with contextlib.suppress(OSError):
            for name in self._bulky:
                if len(content := pickle.dumps(getattr(self, name))) >= _LEAST_BYTES:
                    readers[name] = _shelf(os.getpid()).put(content)
                    del vars(light)[name]
        vars(light)["_shelved"] = readers
        return light if readers else self

    def __getstate__(self) -> dict[str, Any]:
        state = dict(vars(self))
        shelved = state.pop("_shelved", ())
        return state | {name: getattr(self, name) for name in shelved}


def bulky(*names: str) -> Callable[[_Kind], _Kind]:
    """Names those fields of a `Shelvable` dataclass."""

    def decorate(kind: _Kind) -> _Kind:
        for name, value in {"_bulky": names, **{each: _Field(each) for each in names}}.items():
            setattr(kind, name, value)
        return kind

    return decorate
