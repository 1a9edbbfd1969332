"""A repository's files at one moment."""

from __future__ import annotations

import functools
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

from .contents import Kind, kind_when_written, mark_as
from .errors import Fault
from .objects import Objects

_MOST_LINKS_IN_A_ROW = 40
_EMPTY_FOLDER = ["folder", ""]
_FORBIDDEN_NAMES = frozenset({"", ".", "..", ".git"})


class TreeEntry(NamedTuple):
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
    def of(cls, entries: Mapping[str, TreeEntry], tag: str = "") -> Snapshot:
        return cls(_store_folder("", entries, Objects()), tag)

    @property
    def entries(self) -> Mapping[str, TreeEntry]:
        return _entries(self.digest) if self.digest else {}

    @property
    def paths(self) -> Sequence[str]:
        return list(self.entries)

    def read(self, path: str) -> bytes | None:
        """Return a file's content, following links, or None if there is no such file."""
        entry = self.entries.get(path)
        if entry is None or entry.kind == "link":
            entry = self.entries.get(resolve_links(path, self.entries) or "")
        return Objects().get(entry.content) if entry else None

    def content(self, path: str) -> bytes | None:
        """Return what is at the path, marked with its kind. A link is not followed."""
        entry = self.entries.get(path)
        if entry is None:
            return None
        return mark_as(Objects().get(entry.content), entry.kind)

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
        changes: dict[str, TreeEntry | None] = dict.fromkeys(files)
        for path, content in files.items():
            if content is not None:
                kind = kind_when_written(content, self.kind(path))
                changes[path] = TreeEntry(kind, objects.put(content))
        return self.with_entries(changes)

    def with_entries(self, changes: Mapping[str, TreeEntry | None]) -> Snapshot:
        """Return a snapshot with these changes, whose contents are stored already."""
        return Snapshot(_store_folder(self.digest, changes, Objects()), self.tag)


def differences(before: Snapshot, after: Snapshot) -> list[str]:
    """Return the paths that were added, changed or removed, in their order."""
    _fetch_folders(before.digest)
    _fetch_folders(after.digest)
    return sorted(path for path, _ in _changes_under("", before.digest, after.digest))


def is_inside(path: str) -> bool:
    """Whether a workspace can have a file of this name: a plain relative one, not in .git."""
    return "\0" not in path and _FORBIDDEN_NAMES.isdisjoint(path.lower().split("/"))


def resolve_links(path: str, entries: Mapping[str, TreeEntry]) -> str | None:
    """Where the path leads by way of links. None if that is outside, or nowhere."""
    resolved: list[str] = []
    remaining = path.split("/")
    links = 0
    while remaining:
        name = remaining.pop(0)
        entry = entries.get("/".join([*resolved, name]))
        if entry and entry.kind == "link":
            target = Objects().get(entry.content).decode(errors="surrogateescape")
            links += 1
            if target.startswith("/") or links > _MOST_LINKS_IN_A_ROW:
                return None
            remaining[:0] = target.split("/")
        elif name == "..":
            if not resolved:
                return None
            resolved.pop()
        elif name not in ("", "."):
            resolved.append(name)
    return "/".join(resolved)


def _store_folder(folder: str, changes: Mapping[str, TreeEntry | None], objects: Objects) -> str:
    """Store a folder with these changes made, and return its name. An empty folder has none.

    Each folder is an object, so that snapshots share those that are the same.
    """
    before = _children(folder)
    folders: dict[str, str] = {}
    files: dict[str, TreeEntry | None] = {}
    for name, (kind, content) in before.items():
        if kind == "folder":
            folders[name] = content
        else:
            files[name] = TreeEntry(cast(Kind, kind), content)
    changes_within: dict[str, dict[str, TreeEntry | None]] = defaultdict(dict)
    for path, entry in changes.items():
        name, _, rest = path.partition("/")
        if rest:
            changes_within[name][rest] = entry
        else:
            files[name] = entry
    for name, inner in changes_within.items():
        folders[name] = _store_folder(folders.get(name, ""), inner, objects)
    after: dict[str, tuple[str, str]] = {name: entry for name, entry in files.items() if entry}
    for name, content in folders.items():
        if content and not changes.get(name):  # a new file takes the place of a folder
            after[name] = ("folder", content)
    if not after:
        return ""
    return objects.put(json.dumps(after, sort_keys=True).encode())


@functools.lru_cache(maxsize=32)
def _children(folder: str) -> Mapping[str, list[str]]:
    """Read a stored folder: the kind and the content of each name in it."""
    return dict(json.loads(Objects().get(folder))) if folder else {}


def _fetch_folders(top: str) -> None:
    """Get the folders that a worker lacks, a level at a time, so that it asks only a few times."""
    objects = Objects()
    lacking = objects.find_missing([top] if top else [])
    while lacking:
        objects.require(lacking)
        below = []
        for folder in lacking:
            children = _children(folder).values()
            below += [content for kind, content in children if kind == "folder"]
        lacking = objects.find_missing(below)


def _changes_under(prefix: str, before: str, after: str) -> Iterator[tuple[str, TreeEntry | None]]:
    """Yield what turns one stored folder into another. Nothing that they share is read."""
    if before == after:
        return
    old = _children(before)
    new = _children(after)
    for name in old.keys() | new.keys():
        if old.get(name) == new.get(name):
            continue
        old_kind, old_content = old.get(name, _EMPTY_FOLDER)
        kind, content = new.get(name, _EMPTY_FOLDER)
        if kind != "folder":
            yield prefix + name, TreeEntry(cast(Kind, kind), content)
        elif old_kind != "folder":
            yield prefix + name, None
        old_folder = old_content if old_kind == "folder" else ""
        new_folder = content if kind == "folder" else ""
        yield from _changes_under(f"{prefix}{name}/", old_folder, new_folder)


class _Lister:
    """Lists the snapshots of one repository, each by its differences from the one before."""

    def __init__(self) -> None:
        self._latest: tuple[str, dict[str, TreeEntry]] = ("", {})

    def entries(self, digest: str) -> dict[str, TreeEntry]:
        earlier_digest, earlier = self._latest
        try:
            changes = dict(_changes_under("", earlier_digest, digest))
        except Fault:  # the earlier one may have gone from the cache since
            earlier = {}
            changes = dict(_changes_under("", "", digest))
        entries = earlier.copy()
        for path, entry in changes.items():
            if entry:
                entries[path] = entry
            else:
                del entries[path]
        if not changes.keys() <= earlier.keys():
            entries = dict(sorted(entries.items()))
        self._latest = (digest, entries)
        return entries


@functools.lru_cache(maxsize=16)
def _lister_for(top_names: frozenset[str]) -> _Lister:
    """Snapshots with the same names at the top are likely to share most of their folders."""
    return _Lister()


@functools.lru_cache(maxsize=16)  # callers look up one path at a time, so this must be quick
def _entries(digest: str) -> dict[str, TreeEntry]:
    _fetch_folders(digest)
    top_names = frozenset(_children(digest))
    return _lister_for(top_names).entries(digest)
