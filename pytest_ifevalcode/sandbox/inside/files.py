"""Reads and writes in a job's folders while none of its processes run. No link is followed."""

from __future__ import annotations

import base64
import contextlib
import os
import shutil
import stat
import time
from collections.abc import Callable, Iterator, Mapping, Sequence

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


def read_entry(top: str, path: str) -> tuple[str, bytes] | None:
    """Returns the kind and the content of what git could track there. A link's is its target."""
    found = status(top, path)
    if found is None:
        return None
    if stat.S_ISLNK(found.st_mode):
        return "link", os.readlink(os.fsencode(f"{top}/{path}"))
    content = read(top, path)
    if content is None:
        return None
    return "executable" if found.st_mode & stat.S_IXUSR else "file", content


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


class Writer:
    """`give` hands a new file or folder to the job's user."""

    def __init__(self, top: str, give: Callable[[str], None] = lambda path: None) -> None:
        self._top, self._give = top, give

    def write(self, files: Mapping[str, Sequence[str] | None], *, age: float = 0) -> None:
        """Each is a kind and a content. With no kind, a file keeps its mode."""
        for path in (path for path, file in files.items() if file is None):
            if (found := status(self._top, path)) and not stat.S_ISDIR(found.st_mode):
                os.unlink(f"{self._top}/{path}")
                with contextlib.suppress(OSError):
                    for parent in parents(path):
                        os.rmdir(f"{self._top}/{parent}")
        for path, file in files.items():
            if file:
                self._write(path, file[0], base64.b64decode(file[1]))
                if age:
                    then = time.time() - age
                    os.utime(f"{self._top}/{path}", (then, then), follow_symlinks=False)

    def _write(self, path: str, kind: str, content: bytes) -> None:
        for parent in reversed(list(parents(path))):
            if os.path.islink(full := f"{self._top}/{parent}") or not os.path.isdir(full):
                _clear(full)
                os.mkdir(full)
                self._give(full)
        before = _clear(full := f"{self._top}/{path}")
        if kind == "link":
            os.symlink(content, os.fsencode(full))
        else:
            ran = before & 0o100 if stat.S_ISREG(before) else content.startswith(b"#!")
            mode = 0o755 if (kind == "executable" if kind else ran) else 0o644
            with open(os.open(full, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
                file.write(content)
        self._give(full)


def _clear(path: str) -> int:
    """Gives the mode of what was there."""
    try:
        mode = os.lstat(path).st_mode
    except FileNotFoundError:
        return 0
    (shutil.rmtree if stat.S_ISDIR(mode) else os.unlink)(path)
    return mode
