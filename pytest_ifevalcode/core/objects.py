"""Files' contents on disk, each stored once, under the name that git would give it."""

import hashlib
import os
import re
import uuid
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from .errors import FatalFault, Fault

Fetch = Callable[[Sequence[str]], Sequence[bytes]]
"""Gives the contents of the first few of these names, and at least one."""

_BATCH_BYTES = 16 * 2**20
# One for the process, as a name means the same content whoever asks.
_source: Fetch | None = None


def fetch_with(source: Fetch | None) -> None:
    """Set how a worker, which may be on another machine, fetches the files that it lacks."""
    global _source
    _source = source


def name_of(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()


class Objects:
    """The machine's store of file contents, each under its hash."""

    def __init__(self) -> None:
        import platformdirs

        self.folder = str(platformdirs.user_cache_path("ifevalcode") / "snapshots")

    def find_missing(self, names: Iterable[str]) -> list[str]:
        return [name for name in dict.fromkeys(names) if not os.path.exists(self._path(name))]

    def size(self, name: str) -> int | None:
        """Return the object's size in bytes, or None if it is not stored."""
        try:
            return os.stat(self._path(name)).st_size
        except OSError:
            return None

    def put(self, content: bytes) -> str:
        name = name_of(content)
        path = self._path(name)
        if not os.path.exists(path):
            draft = Path(f"{path}.{uuid.uuid4().hex}")
            try:
                os.makedirs(self.folder, 0o700, exist_ok=True)
                draft.parent.mkdir(exist_ok=True)
                draft.write_bytes(content)
                draft.replace(path)
            except OSError as error:
                raise FatalFault(f"cannot write to {self.folder}: {error}") from None
        return name

    def get(self, name: str) -> bytes:
        self.require([name])
        path = Path(self._path(name))
        content = path.read_bytes()
        if name_of(content) != name:
            path.unlink(missing_ok=True)
            raise Fault(f"{path} was damaged, and has been removed: run again")
        return content

    def require(self, names: Iterable[str]) -> None:
        missing = self.find_missing(names)
        while missing:
            if _source is None:
                raise Fault(f"a repository's file has gone from {self.folder}: run again")
            contents = _source(missing)
            for content in contents:
                self.put(content)
            missing = missing[len(contents) :]

    def batch(self, names: Sequence[str]) -> list[bytes]:
        """The controller's side of a `Fetch`."""
        contents = []
        size = 0
        for name in names:
            if not re.fullmatch("[0-9a-f]{40}", name):
                raise Fault(f"a worker asked for {name!r}")
            contents.append(self.get(name))
            size += len(contents[-1])
            if size > _BATCH_BYTES:
                break
        return contents

    def _path(self, name: str) -> str:
        return f"{self.folder}/{name[:2]}/{name[2:]}"
