"""A folder's files as they are now, each read only when it is asked for."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from ..core.errors import InputError
from ..core.snapshots import TreeEntry
from ..repos.checkouts import entry_now, paths_now

# One person's settings and keys, which are the team's only once they are added to git.
_PERSONAL = re.compile(r"(.*/)?([^/]*\.local\.\w+|auth\.json|[^/]*cred(ential)?s\.json)")


class WorkTree(Mapping[str, TreeEntry]):
    """Guidance is a small part of a repository, so the rest costs nothing and breaks no limit."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder}: there is no such folder")
        self._folder = folder.resolve()
        tracked, others = paths_now(self._folder)
        present = [path for path in tracked if self._is_present(path)]
        shared = [path for path in others if self._is_present(path) and self._is_shared(path)]
        self._entries: dict[str, TreeEntry | None] = dict.fromkeys([*present, *shared])

    def _is_present(self, path: str) -> bool:
        file = f"{self._folder}/{path}"
        return os.path.isfile(file) or os.path.islink(file)

    def _is_shared(self, path: str) -> bool:
        file = self._folder / path
        if file.is_symlink() and not Path(os.path.realpath(file)).is_relative_to(self._folder):
            return False
        is_installed = "/site-packages/" in path  # in a virtual environment that is not ignored
        return not is_installed and not _PERSONAL.fullmatch(path)

    def __getitem__(self, path: str) -> TreeEntry:
        entry = self._entries[path] or entry_now(self._folder, path)
        self._entries[path] = entry
        return entry

    def __contains__(self, path: object) -> bool:
        return path in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)
