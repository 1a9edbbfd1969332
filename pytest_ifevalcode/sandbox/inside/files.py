"""Reads and writes in a job's folders while none of its processes run. No link is followed."""

import base64
import contextlib
import os
import shutil
import stat
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

MAX_FILE_BYTES = 64 * 2**20
TOOLS_FOLDERS = (".git", "__pycache__", "node_modules")
"""Tools fill these, so what appears in them is never an answer."""


def encode(content: bytes) -> str:
    return base64.b64encode(content).decode()


def lstat_within(top: str, path: str) -> os.stat_result | None:
    """Return a path's status, or None if it is not there or is reached by way of a link."""
    full = f"{top}/{path}"
    with contextlib.suppress(OSError):
        status = os.lstat(full)
        parent = os.path.dirname(full)
        if os.path.realpath(parent) == os.path.normpath(parent):
            return status
    return None


def read(top: str, path: str) -> bytes | None:
    """Read a plain file and nothing else, since the job could have left a link or a pipe there."""
    status = lstat_within(top, path)
    if status and stat.S_ISREG(status.st_mode) and status.st_size <= MAX_FILE_BYTES:
        with contextlib.suppress(OSError), open(f"{top}/{path}", "rb") as file:
            return file.read()
    return None


def read_entry(top: str, path: str) -> tuple[str, bytes] | None:
    """Return the kind and the content of what git could track there. A link's is its target."""
    status = lstat_within(top, path)
    if status is None:
        return None
    if stat.S_ISLNK(status.st_mode):
        return "link", os.readlink(os.fsencode(f"{top}/{path}"))
    content = read(top, path)
    if content is None:
        return None
    return "executable" if status.st_mode & stat.S_IXUSR else "file", content


def walk(
    top: str, enter: Callable[[str], bool] = lambda folder: True
) -> Iterator[tuple[str, os.stat_result]]:
    """Yield everything but the folders, with its path from the top and its status."""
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
    """Yield the folders that hold a path, the nearest first."""
    parent = path.rpartition("/")[0]
    while parent:
        yield parent
        parent = parent.rpartition("/")[0]


def folders_of(paths: Iterable[str]) -> set[str]:
    """Return every folder that holds one of the paths, at any depth."""
    folders: set[str] = set()
    for path in paths:
        folders.update(parents(path))
    return folders


class Writer:
    """Writes files under `top`. `give` hands a new file or folder to the job's user."""

    def __init__(self, top: str, give: Callable[[str], None] = lambda path: None) -> None:
        self._top = top
        self._give = give

    def write(self, files: Mapping[str, Sequence[str] | None], *, age: float = 0) -> None:
        """Write each kind and content, and remove each None. With no kind, a mode is kept."""
        for path, file in files.items():
            if file is None:
                self._remove(path)
        for path, file in files.items():
            if file:
                kind, content = file
                self._write(path, kind, base64.b64decode(content))
                if age:
                    then = time.time() - age
                    os.utime(f"{self._top}/{path}", (then, then), follow_symlinks=False)

    def _remove(self, path: str) -> None:
        """Remove a file, and the folders that this leaves empty."""
        status = lstat_within(self._top, path)
        if status and not stat.S_ISDIR(status.st_mode):
            os.unlink(f"{self._top}/{path}")
            with contextlib.suppress(OSError):
                for parent in parents(path):
                    os.rmdir(f"{self._top}/{parent}")

    def _write(self, path: str, kind: str, content: bytes) -> None:
        for parent in reversed(list(parents(path))):
            folder = f"{self._top}/{parent}"
            if os.path.islink(folder) or not os.path.isdir(folder):
                _clear(folder)
                os.mkdir(folder)
                self._give(folder)
        full = f"{self._top}/{path}"
        old_mode = _clear(full)
        if kind == "link":
            os.symlink(content, os.fsencode(full))
        else:
            mode = 0o755 if _is_executable(kind, old_mode, content) else 0o644
            with open(os.open(full, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
                file.write(content)
        self._give(full)


def _is_executable(kind: str, old_mode: int, content: bytes) -> bool:
    if kind:
        return kind == "executable"
    if stat.S_ISREG(old_mode):
        return bool(old_mode & stat.S_IXUSR)
    return content.startswith(b"#!")


def _clear(path: str) -> int:
    """Remove whatever is at a path, and return its mode, or 0 if there was nothing."""
    try:
        mode = os.lstat(path).st_mode
    except FileNotFoundError:
        return 0
    if stat.S_ISDIR(mode):
        shutil.rmtree(path)
    else:
        os.unlink(path)
    return mode
