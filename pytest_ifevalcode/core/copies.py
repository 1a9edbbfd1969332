"""Where the files of another commit stand, while a run reads its samples from them."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class CommitCopy:
    """A commit's files in a scratch folder. `repos.copies` makes one.

    The copy has the repository's own absolute path below `scratch`, so that any relative path in
    its files can be traced to the real place, even one that leaves the repository.
    """

    repository: Path
    commit: str
    scratch: Path

    def path_in_copy(self, path: Path) -> Path:
        """Where a file of the repository is in the copy. Any other file stays where it is."""
        resolved = path.resolve()
        if not resolved.is_relative_to(self.repository):
            return path
        return self.scratch / resolved.relative_to(resolved.anchor)

    def real(self, path: Path) -> Path:
        """The reverse of `path_in_copy`."""
        resolved = path.resolve()
        if not resolved.is_relative_to(self.scratch):
            return path
        return self.repository.anchor / resolved.relative_to(self.scratch)

    def has_folder(self, folder: Path) -> bool:
        """Whether the commit has files in this folder. It has none in a submodule or a clone."""
        copied = self.path_in_copy(self.real(folder))
        return copied.is_relative_to(self.scratch) and copied.is_dir() and any(copied.iterdir())
