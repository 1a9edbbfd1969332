"""Reads a sample's files as they are before an answer, with it, and with the reference."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ...core.snapshots import Snapshot
from ...core.verifier import FileChange
from .declarations import text_of


@dataclass(frozen=True)
class FileTexts:
    snapshot: Snapshot
    changes: Mapping[str, FileChange]
    hidden: Snapshot
    reference: Mapping[str, FileChange]
    _decoded: dict[str, str] = field(default_factory=dict)

    def old(self, path: str) -> str:
        """Return a file's text from before the answer or, for a new file, its new text."""
        if path in self.snapshot.entries:
            return self._stored(path)
        change = self.reference.get(path) or self.changes.get(path)
        return text_of(change.after) if change else ""

    def new(self, path: str) -> str:
        if path in self.changes and path not in self.hidden.entries:
            return text_of(self.changes[path].after)
        return self.trusted(path)

    def trusted(self, path: str) -> str:
        """Return a file's text with the reference applied, whatever the answer has made of it."""
        if path in self.hidden.entries:
            return text_of(self.hidden.read(path))
        change = self.reference.get(path)
        return text_of(change.after) if change else self._stored(path)

    def _stored(self, path: str) -> str:
        if path not in self._decoded:
            self._decoded[path] = text_of(self.snapshot.read(path))
        return self._decoded[path]
