"""Trees of files that are read only when asked for: a folder as it is now, and an amended tree.

Guidance is a small part of a repository, so the rest costs nothing and breaks no limit.
"""

import functools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from ..core.errors import InputError
from ..core.snapshots import TreeEntry
from ..repos.checkouts import entry_now, paths_now

FileTree = Mapping[str, TreeEntry]
"""A repository's files, by their paths."""

# One person's settings and keys, which are the team's only once they are added to git.
_PERSONAL = re.compile(r"(.*/)?([^/]*\.local\.\w+|auth\.json|[^/]*cred(ential)?s\.json)")


class _LazyTree(FileTree):
    def __init__(self, paths: Iterable[str], read: Callable[[str], TreeEntry]) -> None:
        self._paths = dict.fromkeys(paths)
        self._read = functools.cache(read)

    def __getitem__(self, path: str) -> TreeEntry:
        if path not in self._paths:
            raise KeyError(path)
        return self._read(path)

    def __contains__(self, path: object) -> bool:
        return path in self._paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)


def work_tree(folder: Path) -> FileTree:
    """Return the folder's files that git tracks, and any others that the team would share."""
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder")
    folder = folder.resolve()
    tracked, untracked = paths_now(folder)
    shared = [path for path in untracked if _is_shared(folder, path)]
    present = [path for path in [*tracked, *shared] if _is_present(f"{folder}/{path}")]
    return _LazyTree(present, functools.partial(entry_now, folder))


def amend_tree(tree: FileTree, changes: Mapping[str, TreeEntry | None]) -> FileTree:
    """Return the tree with some files put in or, for None, taken out."""
    paths = [path for path in tree if path not in changes]
    paths += [path for path in changes if changes[path]]
    return _LazyTree(paths, lambda path: changes.get(path) or tree[path])


def _is_present(file: str) -> bool:
    return os.path.isfile(file) or os.path.islink(file)


def _is_shared(folder: Path, path: str) -> bool:
    file = f"{folder}/{path}"
    if os.path.islink(file) and not Path(os.path.realpath(file)).is_relative_to(folder):
        return False
    is_installed = "/site-packages/" in path  # in a virtual environment that is not ignored
    return not is_installed and not _PERSONAL.fullmatch(path)
