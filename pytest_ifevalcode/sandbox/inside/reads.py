"""Finds out which files a job opens."""

from __future__ import annotations

import contextlib
import os
import struct
from collections.abc import Iterable

from .isolation import call

# Opened, given another mode or time, moved away, or deleted.
_EVENTS = 0x20 | 0x4 | 0x40 | 0x200
_OVERFLOW = 0x4000
_EVENT = struct.Struct("iIII")


class Reads:
    """Of the files in some folders, and of the folders, which are opened to be listed."""

    def __init__(self, folders: Iterable[str]) -> None:
        self._folders: dict[int, str] = {}
        self._opened: set[str] = set()
        self._descriptor: int | None = None
        self._whole = True
        try:
            for folder in filter(os.path.isdir, set(folders)):
                if self._descriptor is None:
                    self._descriptor = call("inotify_init1", os.O_NONBLOCK | os.O_CLOEXEC)
                watch = call("inotify_add_watch", self._descriptor, os.fsencode(folder), _EVENTS)
                self._folders[watch] = folder
        except OSError:  # the user's watches are used up
            self._whole = False

    def gather(self) -> None:
        """Call it often, as the kernel holds only so many."""
        with contextlib.suppress(BlockingIOError):
            while self._descriptor is not None:
                events, end = os.read(self._descriptor, 2**16), 0
                while end < len(events):
                    watch, kind, _, size = _EVENT.unpack_from(events, end)
                    end += _EVENT.size + size
                    name = os.fsdecode(events[end - size : end].rstrip(b"\0"))
                    if kind & _OVERFLOW:
                        self._whole = False
                    elif kind & _EVENTS:
                        self._opened.add(f"{self._folders[watch]}/{name}".rstrip("/"))

    def close(self) -> set[str] | None:
        """The full paths. None if some may have been missed."""
        self.gather()
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None
        return self._opened if self._whole else None
