"""A repository's files at one moment."""

from __future__ import annotations

import functools
import json
import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

import cachetools

from .contents import Kind, kind_when_written, marked
from .objects import Objects

_MOST_LINKS_IN_A_ROW = 40
_MOST_PATHS_HELD = 1_000_000  # a path counts once for each folder above it
_NO_NAMES = frozenset({"", ".", "..", ".git"})


class Entry(NamedTuple):
    kind: Kind
    content: str
    """Its name among the `Objects`. A link's content is its target."""


@dataclass(frozen=True)
class Snapshot:
    """A set of files. It only names what is on disk, so it is cheap to hold and to pickle."""

    digest: str = ""
    """A hash of the paths, kinds and contents. It is empty if there are no files."""
    tag: str = ""
    """The nearest tag in its history, for a package that takes its version from git."""

    @classmethod
    def of(cls, entries: Mapping[str, Entry], tag: str = "") -> Snapshot:
        return cls(_changed("", entries, Objects()), tag)

    @property
    def entries(self) -> Mapping[str, Entry]:
        return _entries(self.digest) if self.digest else {}

    @property
    def paths(self) -> Sequence[str]:
        return list(self.entries)

    def read(self, path: str) -> bytes | None:
        """Return a file's content, following links, or None if there is no such file."""
        entry = self.entries.get(path)
        if entry is None or entry.kind == "link":
            entry = self.entries.get(resolved(path, self.entries) or "")
        return Objects().get(entry.content) if entry else None

    def content(self, path: str) -> bytes | None:
        """Return what is at the path, marked with its kind. A link is not followed."""
        entry = self.entries.get(path)
        if entry is None:
            return None
        return marked(Objects().get(entry.content), entry.kind)

    def kind(self, path: str) -> Kind | None:
        entry = self.entries.get(path)
        return entry.kind if entry else None

    def without_needless_mark(self, path: str, content: bytes) -> bytes:
        """Return plain bytes if they would make the same file, so that equal changes are equal."""
        plain = bytes(content)
        replaced = self.kind(path)
        if kind_when_written(plain, replaced) == kind_when_written(content, replaced):
            return plain
        return content

    def with_files(self, files: Mapping[str, bytes | None]) -> Snapshot:
        """Return a snapshot with these changes made. None takes a file out."""
        objects = Objects()
        changes: dict[str, Entry | None] = dict.fromkeys(files)
        for path, content in files.items():
            if content is not None:
                kind = kind_when_written(content, self.kind(path))
                changes[path] = Entry(kind, objects.put(content))
        return self.with_entries(changes)

    def with_entries(self, changes: Mapping[str, Entry | None]) -> Snapshot:
        """Return a snapshot with these changes, whose contents are stored already."""
        return Snapshot(_changed(self.digest, changes, Objects()), self.tag)


def is_inside(path: str) -> bool:
    """Whether a workspace can have a file of this name: a plain relative one, not in .git."""
    return "\0" not in path and _NO_NAMES.isdisjoint(path.lower().split("/"))


def resolved(path: str, entries: Mapping[str, Entry]) -> str | None:
    """Where the path leads by way of links. None if that is outside, or nowhere."""
    done: list[str] = []
    ahead = path.split("/")
    links = 0
    while ahead:
        name = ahead.pop(0)
        entry = entries.get("/".join([*done, name]))
        if entry and entry.kind == "link":
            target = Objects().get(entry.content).decode(errors="surrogateescape")
            links += 1
            if target.startswith("/") or links > _MOST_LINKS_IN_A_ROW:
                return None
            ahead[:0] = target.split("/")
        elif name == "..":
            if not done:
                return None
            done.pop()
        elif name not in ("", "."):
            done.append(name)
    return "/".join(done)


def _changed(folder: str, changes: Mapping[str, Entry | None], objects: Objects) -> str:
    """Store a folder with these changes made, and return its name. An empty folder has none.

    Each folder is an object, so that snapshots share those that are the same.
    """
    before = json.loads(objects.get(folder)) if folder else {}
    folders: dict[str, str] = {}
    files: dict[str, Entry | None] = {}
    for name, (kind, content) in before.items():
        if kind == "folder":
            folders[name] = content
        else:
            files[name] = Entry(kind, content)
    changes_within: dict[str, dict[str, Entry | None]] = defaultdict(dict)
    for path, entry in changes.items():
        name, _, rest = path.partition("/")
        if rest:
            changes_within[name][rest] = entry
        else:
            files[name] = entry
    for name, inner in changes_within.items():
        folders[name] = _changed(folders.get(name, ""), inner, objects)
    after: dict[str, tuple[str, str]] = {name: entry for name, entry in files.items() if entry}
    for name, content in folders.items():
        if content and not changes.get(name):  # a new file takes the place of a folder
            after[name] = ("folder", content)
    if not after:
        return ""
    return objects.put(json.dumps(after, sort_keys=True).encode())


def _children(folder: str) -> dict[str, list[str]]:
    """Read a stored folder: the kind and the content of each name in it."""
    return dict(json.loads(Objects().get(folder))) if folder else {}


def _fetch_folders(top: str) -> None:
    """Get the folders that a worker lacks, a level at a time, so that it asks only a few times."""
    objects = Objects()
    lacking = objects.lacking([top])
    while lacking:
        objects.require(lacking)
        below = []
        for folder in lacking:
            below += [content for kind, content in _children(folder).values() if kind == "folder"]
        lacking = objects.lacking(below)


# A data set's commits share most of their folders.
@cachetools.cached(cachetools.LRUCache(_MOST_PATHS_HELD, len), lock=threading.Lock())
def _files_under(prefix: str, folder: str) -> dict[str, Entry]:
    """List the files in a folder and in all those below it, in the order of their paths."""
    children = []
    for name, (kind, content) in _children(folder).items():
        path = f"{prefix}{name}/" if kind == "folder" else prefix + name
        children.append((path, kind, content))
    files: dict[str, Entry] = {}
    for path, kind, content in sorted(children):
        if kind == "folder":
            files.update(_files_under(path, content))
        else:
            files[path] = Entry(cast(Kind, kind), content)
    return files


@functools.lru_cache(maxsize=16)  # callers look up one path at a time, so this must be quick
def _entries(digest: str) -> dict[str, Entry]:
    _fetch_folders(digest)
    return _files_under("", digest)
