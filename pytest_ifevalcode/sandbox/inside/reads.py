"""Finds out which files a job opens, through inotify."""

import contextlib
import os
import struct
from collections.abc import Iterable, Iterator

from .isolation import call

OVERFLOW = 0x4000
# Opened, given another mode or time, moved away, or deleted.
_EVENTS = 0x20 | 0x4 | 0x40 | 0x200
_EVENT = struct.Struct("iIII")


def parse_events(events: bytes) -> Iterator[tuple[int, int, str]]:
    """Yield the watch, the kind and the file's name of each inotify event."""
    offset = 0
    while offset < len(events):
        watch, kind, _, size = _EVENT.unpack_from(events, offset)
        offset += _EVENT.size
        name = events[offset : offset + size].rstrip(b"\0")
        offset += size
        yield watch, kind, os.fsdecode(name)


class Reads:
    """Watches the files in some folders, and the folders, which are opened to be listed."""

    def __init__(self, folders: Iterable[str]) -> None:
        self._folders: dict[int, str] = {}
        self._opened: set[str] = set()
        self._descriptor: int | None = None
        self._complete = True
        try:
            for folder in set(folders):
                if not os.path.isdir(folder):
                    continue
                if self._descriptor is None:
                    self._descriptor = call("inotify_init1", os.O_NONBLOCK | os.O_CLOEXEC)
                watch = call("inotify_add_watch", self._descriptor, os.fsencode(folder), _EVENTS)
                self._folders[watch] = folder
        except OSError:  # the user's watches are used up
            self._complete = False

    def gather(self) -> None:
        """Take the events so far. Call it often, as the kernel holds only so many."""
        with contextlib.suppress(BlockingIOError):
            while self._descriptor is not None:
                for watch, kind, name in parse_events(os.read(self._descriptor, 2**16)):
                    if kind & OVERFLOW:
                        self._complete = False
                    elif kind & _EVENTS:
                        self._opened.add(f"{self._folders[watch]}/{name}".rstrip("/"))

    def close(self) -> set[str] | None:
        """Return the full paths that were opened, or None if some may have been missed."""
        self.gather()
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None
        return self._opened if self._complete else None
