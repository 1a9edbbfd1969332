"""A repository's files at one moment."""

from __future__ import annotations

import functools
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from .objects import Objects

Kind = Literal["file", "executable", "link"]
_MOST_LINKS_IN_A_ROW = 40


class Entry(NamedTuple):
    kind: Kind
    content: str
    """Its name among the `Objects`. A link's content is its target."""


@dataclass(frozen=True)
class Snapshot:
    """Only a name for files that are on disk, so it is cheap to hold and to pickle."""

    digest: str = ""
    """Of the paths, kinds and contents. It is empty if there are no files."""
    tag: str = ""
    """The nearest tag in its history, for a package that takes its version from git."""

    @classmethod
    def of(cls, entries: Mapping[str, Entry], tag: str = "") -> Snapshot:
        top: dict[str, Any] = {}
        for path, entry in entries.items():
            *parents, name = path.split("/")
            functools.reduce(lambda at, each: at.setdefault(each, {}), parents, top)[name] = entry
        return cls(_store(top, Objects()) if top else "", tag)

    @property
    def entries(self) -> Mapping[str, Entry]:
        return _entries(self.digest) if self.digest else {}

    @property
    def paths(self) -> Sequence[str]:
        return list(self.entries)

    def read(self, path: str) -> bytes | None:
        """None if it is no file. Links are followed."""
        entry = self.entries.get(path)
        if entry is None or entry.kind == "link":
            entry = self.entries.get(resolved(path, self.entries) or "")
        return Objects().get(entry.content) if entry else None

    def with_files(self, files: Mapping[str, bytes | None]) -> Snapshot:
        """None takes a file out."""
        entries, objects = dict(self.entries), Objects()
        for path, content in files.items():
            before = entries.pop(path, None)
            if content is not None:
                kind = before.kind if before and before.kind != "link" else "file"
                entries[path] = Entry(kind, objects.put(content))
        return Snapshot.of(entries, self.tag)


def is_inside(path: str) -> bool:
    """Whether a workspace can have a file of this name: a plain relative one, not in .git."""
    return "\0" not in path and not {"", ".", "..", ".git"} & set(path.lower().split("/"))


def resolved(path: str, entries: Mapping[str, Entry]) -> str | None:
    """Where the path leads by way of links. None if that is outside, or nowhere."""
    done: list[str] = []
    ahead, links = path.split("/"), 0
    while ahead:
        name = ahead.pop(0)
        entry = entries.get("/".join([*done, name]))
        if entry and entry.kind == "link":
            target = Objects().get(entry.content).decode(errors="surrogateescape")
            if target.startswith("/") or (links := links + 1) > _MOST_LINKS_IN_A_ROW:
                return None
            ahead[:0] = target.split("/")
        elif name == "..":
            if not done:
                return None
            done.pop()
        elif name not in ("", "."):
            done.append(name)
    return "/".join(done)


def _store(folder: Mapping[str, Any], objects: Objects) -> str:
    """Each folder is an object, so that snapshots share those that are the same."""
    listing = {
        name: ("folder", _store(each, objects)) if isinstance(each, dict) else each
        for name, each in folder.items()
    }
    return objects.put(json.dumps(listing, sort_keys=True).encode())


@functools.lru_cache(maxsize=16)
def _entries(digest: str) -> dict[str, Entry]:
    entries, level, objects = {}, {"": digest}, Objects()
    while folders := level:
        objects.require(folders.values())
        level = {}
        for prefix, listing in folders.items():
            for name, (kind, content) in json.loads(objects.get(listing)).items():
                if kind == "folder":
                    level[f"{prefix}{name}/"] = content
                else:
                    entries[prefix + name] = Entry(kind, content)
    return dict(sorted(entries.items()))
