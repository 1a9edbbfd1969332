"""Reads and writes in a job's folders while none of its processes run. No link is followed."""

from __future__ import annotations

import base64
import contextlib
import os
import stat
from collections.abc import Callable, Iterator

MAX_FILE_BYTES = 64 * 2**20


def encode(data: bytes) -> str:
    return base64.b64encode(data).decode()


def status(top: str, path: str) -> os.stat_result | None:
    """None if it is not there, or is reached by way of a link."""
    full = f"{top}/{path}"
    with contextlib.suppress(OSError):
        found = os.lstat(full)
        if os.path.realpath(parent := os.path.dirname(full)) == os.path.normpath(parent):
            return found
    return None


def read(top: str, path: str) -> bytes | None:
    """Only a plain file: the job could have left a link or a pipe there."""
    found = status(top, path)
    if found and stat.S_ISREG(found.st_mode) and found.st_size <= MAX_FILE_BYTES:
        with contextlib.suppress(OSError), open(f"{top}/{path}", "rb") as file:
            return file.read()
    return None


def walk(
    top: str, enter: Callable[[str], bool] = lambda folder: True
) -> Iterator[tuple[str, os.stat_result]]:
    """All but the folders, by their paths from the top."""
    prefixes = [""]
    while prefixes:
        prefix = prefixes.pop()
        with contextlib.suppress(OSError), os.scandir(f"{top}/{prefix}") as entries:
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False):
                    yield prefix + entry.name, entry.stat(follow_symlinks=False)
                elif enter(prefix + entry.name):
                    prefixes.append(f"{prefix}{entry.name}/")


def parents(path: str) -> Iterator[str]:
    """The nearest first."""
    while path := path.rpartition("/")[0]:
        yield path
