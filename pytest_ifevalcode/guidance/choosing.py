"""Makes each sample's guidance, from the place that the user's options name."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from ..config.options import as_flag
from ..config.settings import GuidanceSettings
from ..core.errors import InputError
from ..core.guidance import Guidance
from ..core.hashing import digest
from ..core.objects import Objects
from ..core.snapshots import Snapshot, TreeEntry
from ..data.text import read_text
from ..repos.checkouts import take
from .finding import Finder, is_document, is_prose, with_references
from .work_tree import FileTree, amend_tree, work_tree

Secrets = Callable[[Collection[str]], Collection[str]]
"""Picks from a repository's paths those that no model may see, such as hidden tests."""

_AGENTS_MD = "AGENTS.md"
# A guide may import these, but a project keeps them without it, and its build may need them.
_PROJECT_DOCUMENT = re.compile(r"(.*/)?(README|LICEN[CS]E|CHANGELOG|CONTRIBUTING|VERSION)[^/]*")


@dataclass(frozen=True)
class _Source:
    """A place that guidance is taken from."""

    tree: FileTree
    guidance: Snapshot


class GuidanceChooser:
    """Reads each place once for a data set. Its methods raise `InputError`."""

    def __init__(self, settings: GuidanceSettings) -> None:
        self._origin = settings.source
        self._finder = Finder(settings.files)
        self._swapped = _swapped_guide(settings)
        self._sources: dict[Path, _Source] = {}

    def for_commit(
        self, repository: Path, commit: Snapshot, task_files: Collection[str], secrets: Secrets
    ) -> Guidance:
        """Choose the guidance of a sample that starts from `commit` and writes `task_files`."""
        if self._origin == "commit":
            source = self._source_from(commit.entries)
        else:
            if repository not in self._sources:
                tree = self._tree_of(repository)
                self._sources[repository] = self._source_from(tree, secrets(tree))
            source = self._sources[repository]
        task_own = {path for path in task_files if self._belongs_to_the_task(path)}
        files = source.guidance
        withheld = task_own & files.entries.keys()
        if withheld:
            files = files.with_files(dict.fromkeys(withheld))
        return Guidance(files, frozenset(self._outdated_paths(commit.entries, source) - task_own))

    def for_empty_folder(self) -> Guidance | None:
        """Return the guidance, if the options bring any, for a task that has no repository."""
        if isinstance(self._origin, Path):
            return Guidance(self._source_from(self._folder(self._origin)).guidance)
        if self._origin == "none" or self._swapped:
            return Guidance(self._source_from({}).guidance)
        return None

    def _tree_of(self, repository: Path) -> FileTree:
        if isinstance(self._origin, Path):
            return self._folder(self._origin)
        if self._origin == "none":
            return {}
        if self._origin == "now":
            return work_tree(repository)
        try:
            return take(repository, self._origin.removeprefix("git:")).entries
        except InputError as error:
            raise InputError(f"{as_flag('guidance')}: {error}") from None

    def _folder(self, folder: Path) -> FileTree:
        try:
            tree = work_tree(folder)
        except InputError as error:
            raise InputError(f"{as_flag('guidance')}: {error}") from None
        if not self._finder.named_in(tree):
            raise InputError(
                f"{as_flag('guidance')}: {folder} holds no guidance, such as an {_AGENTS_MD}. "
                f"Name its files with {as_flag('guidance_files')}, or give 'none'."
            )
        return tree

    def _source_from(self, whole: FileTree, secret: Collection[str] = ()) -> _Source:
        """Find the guidance in a tree, without its secret files and with any guide swapped in."""
        tree = amend_tree(whole, dict.fromkeys(secret) | self._swapped)
        paths = with_references(self._finder.named_in(tree), tree)
        entries = {path: tree[path] for path in paths}
        return _Source(tree, Snapshot.of(entries))

    def _belongs_to_the_task(self, path: str) -> bool:
        """Tell whether a file that the solution writes keeps its old form, to give nothing away.

        A guide or a settings file is laid all the same, as a commit only updates it in passing.
        """
        return not (self._finder.is_named(path) and is_document(path))

    def _outdated_paths(self, commit: FileTree, source: _Source) -> set[str]:
        """The commit's guidance, but for the files that are still of use without it."""
        by_name = self._finder.named_in(commit)
        present = source.guidance.entries
        referred_to = with_references(by_name, commit)
        referred_to |= with_references(present, amend_tree(commit, present))
        deleted = {path for path in referred_to if path not in source.tree and is_prose(path)}
        return by_name | {path for path in deleted if not _PROJECT_DOCUMENT.fullmatch(path)}


def given_options(settings: GuidanceSettings) -> list[str]:
    """The flags by which the user has asked for other guidance than the default."""
    is_given = {
        "guidance": settings.source != GuidanceSettings.source,
        "guidance_files": settings.files,
        "agents_md": settings.agents_md,
        "no_agents_md": settings.no_agents_md,
    }
    return [as_flag(name) for name in is_given if is_given[name]]


def describe_options(settings: GuidanceSettings) -> dict[str, str]:
    """What a comparison should name, if it has changed."""
    described = {}
    if isinstance(settings.source, Path):
        described["guidance"] = f"{settings.source.resolve().name}/"
    elif settings.source != GuidanceSettings.source:
        described["guidance"] = settings.source
    if settings.no_agents_md:
        described["agents_md"] = "removed"
    elif settings.agents_md:
        content = {_AGENTS_MD: read_text(settings.agents_md).encode()}
        described["agents_md"] = f"{settings.agents_md.name} ({digest(content)[:8]})"
    return described


def _swapped_guide(settings: GuidanceSettings) -> dict[str, TreeEntry | None]:
    if settings.agents_md and settings.no_agents_md:
        raise InputError("give only one of --ifevalcode-agents-md and --ifevalcode-no-agents-md")
    if settings.agents_md:
        content = read_text(settings.agents_md).encode()
        return {_AGENTS_MD: TreeEntry("file", Objects().put(content))}
    return {_AGENTS_MD: None} if settings.no_agents_md else {}
