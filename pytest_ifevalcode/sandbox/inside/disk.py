"""Tells when the machine's disk is full, which must never be held against a job."""

import errno
import os
import tempfile
from collections.abc import Callable

from .child import Trouble

_FEWEST_BYTES = 256 * 2**10
_FEWEST_FILES = 8
# A job can fill this much and remove it again between two looks, or ask for it in one call.
_TIGHT_BYTES = 2**30
_TIGHT_FILES = 10_000
_PROBE_BYTES = 64 * 2**10
_NO_SPACE = (b"no space left on device", b"enospc")
_NO_QUOTA = b"disk quota exceeded"


class DiskFull(Trouble):
    def __init__(self) -> None:
        super().__init__(
            "the disk is full: the sandbox ran out of space, inodes or quota. Free some where "
            "it writes: in the cache folder (XDG_CACHE_HOME), in Docker's data folder, or in /tmp."
        )


class Disk:
    """Watches the file system under a job's folder. The supervisor makes one for each such job."""

    def __init__(self, folder: str, give: Callable[[str], None]) -> None:
        self._folder = folder
        self._give = give
        self._free_bytes = 0
        self._was_tight = False
        self._was_about_to_fill = False

    def look(self) -> None:
        """Raise `DiskFull` if there is no room now. It is called often while the job runs."""
        try:
            disk = os.statvfs(self._folder)
        except OSError:  # the job has removed its folder
            return
        free_bytes = disk.f_bavail * disk.f_frsize
        # A file system that has no limit of one kind gives a total of 0 for it.
        if disk.f_blocks:
            if free_bytes < _FEWEST_BYTES:
                raise DiskFull
            just_used = self._free_bytes - free_bytes
            self._was_about_to_fill |= just_used > free_bytes
            self._was_tight |= free_bytes < _TIGHT_BYTES
        if disk.f_files:
            if disk.f_favail < _FEWEST_FILES:
                raise DiskFull
            self._was_tight |= disk.f_favail < _TIGHT_FILES
        self._free_bytes = free_bytes

    def require_room(self) -> None:
        """Look, and also try a write as the job's user, since only that shows a quota."""
        self.look()
        try:
            with tempfile.NamedTemporaryFile(dir=self._folder) as probe:
                self._give(probe.name)
                probe.write(os.urandom(_PROBE_BYTES))  # random, since a file system may compress
                probe.flush()
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise DiskFull from None

    def require_room_throughout(self, exit_code: int, output: bytes) -> None:
        """Raise `DiskFull` if the job that has just ended met a full disk at any time.

        A complaint of no space is not enough alone, as a failing test may quote one.
        """
        filled_unseen = self._was_about_to_fill  # the last look, below, is no guess
        self.require_room()
        output = output.lower()
        complained = any(words in output for words in _NO_SPACE)
        if complained and self._was_tight:
            raise DiskFull
        if exit_code and (filled_unseen or _NO_QUOTA in output):
            raise DiskFull
