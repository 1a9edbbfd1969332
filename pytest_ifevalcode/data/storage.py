"""Files that are whole or absent, whenever the process is killed."""

import contextlib
import json
import os
import tempfile
import unicodedata
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from ..core.errors import FatalFault, InputError

_LARGE_VALUE = 128 * 1024


@contextlib.contextmanager
def write_atomically(path: Path) -> Iterator[IO[str]]:
    """Write a text file that takes the place of `path` only once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        # Replies can hold lone surrogates, which UTF-8 cannot.
        with draft.open("w", encoding="utf-8", errors="backslashreplace") as file:
            yield file
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def require_writable(path: Path) -> None:
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if path.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{path}: a file cannot be written there")


def same_file(first: Path | None, second: Path | None) -> bool:
    return bool(first and second and real_path(first) == real_path(second))


def real_path(path: Path) -> Path:
    """Resolve a path and spell it as the disk does, since a Mac's finds `Evals` for `evals`."""
    resolved = path.resolve()
    real = resolved.anchor
    for name in resolved.parts[1:]:
        if name != name.swapcase() and os.path.lexists(os.path.join(real, name.swapcase())):
            name = _as_listed(name, real)
        real = os.path.join(real, name)
    return Path(real)


def _as_listed(name: str, folder: str) -> str:
    with contextlib.suppress(OSError):
        names = os.listdir(folder)
        if name not in names and os.path.lexists(os.path.join(folder, name)):
            return next((entry for entry in names if _fold_case(entry) == _fold_case(name)), name)
    return name


def _fold_case(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()


class Store:
    """JSON values on disk, one file for each key, in one section of the cache folder."""

    def __init__(self, cache_dir: Path, section: str) -> None:
        self._folder = cache_dir / section

    def get(self, key: str) -> Any:
        """Return the stored value, or None if the entry is absent or damaged."""
        try:
            return json.loads(self._path(key).read_bytes())
        except (OSError, ValueError):
            return None

    def put(self, key: str, value: Any) -> None:
        with self._guard_write(key), write_atomically(self._path(key)) as file:
            file.write(json.dumps(value))

    def require_room(self, key: str) -> None:
        """Raise as `put` would for a large value."""
        with self._guard_write(key), tempfile.TemporaryFile(dir=self._path(key).parent) as file:
            file.write(os.urandom(_LARGE_VALUE))  # random, since a file system may compress

    @contextlib.contextmanager
    def _guard_write(self, key: str) -> Iterator[None]:
        try:
            self._path(key).parent.mkdir(parents=True, exist_ok=True)
            yield
            ignore = self._folder / ".gitignore"
            if not ignore.exists():
                ignore.write_text("*\n")
        except OSError as error:
            raise FatalFault(f"cannot write to the cache in {self._folder}: {error}") from None

    def _path(self, key: str) -> Path:
        return self._folder / key[:2] / f"{key}.json"
