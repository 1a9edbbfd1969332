"""Guidance: the files that steer a coding agent. They are under test, so no commit owns them."""

from dataclasses import dataclass, field

from .hashing import digest
from .snapshots import Snapshot, TreeEntry


@dataclass(frozen=True)
class Guidance:
    """The files that a case's model is given. The package `guidance` finds them."""

    files: Snapshot = field(default_factory=Snapshot)
    replaced: frozenset[str] = frozenset()
    """The paths of the sample's own guidance, which give way to `files`."""

    def laid_on(self, snapshot: Snapshot) -> Snapshot:
        """The repository as the model finds it. Its answer is judged without this."""
        changes: dict[str, TreeEntry | None] = dict.fromkeys(self.replaced)
        changes.update(self.files.entries)
        return snapshot.with_entries(changes) if changes else snapshot

    @property
    def hashes(self) -> dict[str, str]:
        """A hash of each file's content and mode, for the results file."""
        return {path: digest(entry)[:12] for path, entry in self.files.entries.items()}
