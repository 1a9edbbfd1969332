"""The files that a repository sample names: the repository itself, hidden tests and references."""

import contextlib
import functools
import json
import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from ...config.settings import SampleSettings
from ...core.errors import InputError
from ...core.guidance import Guidance
from ...core.row import Row
from ...core.snapshots import Snapshot, is_inside
from ...data.rows import DOCUMENT_SUFFIXES, is_results_line, read_rows
from ...data.storage import real_path
from ...data.text import decode_text
from ...guidance import GuidanceChooser
from ...repos.checkouts import LastTakes, take, take_plain
from ...repos.edits import EditError, apply_patch
from ..fields import folder_of, path_beside

_DATA_SUFFIXES = (*DOCUMENT_SUFFIXES, ".json", ".jsonl")
_NAMES_A_REPOSITORY = re.compile(rb"""\brepo["']?\s*[:=]""", re.IGNORECASE)


def _path(row: Row, field: str) -> Path:
    return path_beside(row, row.text(field).strip())


class Repositories:
    """Reads each repository once for a data set, however many samples name it."""

    def __init__(self, settings: SampleSettings) -> None:
        self._settings = settings
        self._snapshots: dict[tuple[Path, str, Path | None], Snapshot] = {}
        self._last_takes: LastTakes = {}
        self._chooser = GuidanceChooser(settings.guidance)
        self._chooser_at_ref = self._chooser
        if settings.copy and settings.has_guidance_of_copy and settings.guidance.source == "now":
            at_ref = replace(settings.guidance, source=f"git:{settings.copy.commit}")
            self._chooser_at_ref = GuidanceChooser(at_ref)
        self._secrets: dict[Path, list[Path]] = {}

    def snapshot(self, row: Row) -> Snapshot:
        commit = "" if row.get("commit") is None else row.identifier("commit")
        root = self._real_root(row)
        commit = commit or self._commit_of_ref(row)
        key = (root, commit, row.path)
        if key not in self._snapshots:
            try:
                _require_a_project(root, row)
                whole = take(root, commit or None, last_takes=self._last_takes)
                secrets = dict.fromkeys(self._secrets_among(whole.paths, row))
                self._snapshots[key] = whole.with_files(secrets) if secrets else whole
            except InputError as error:
                raise row.error(error, commit or "repo") from None
        return self._snapshots[key]

    def guidance(self, row: Row, commit: Snapshot, task_files: Collection[str]) -> Guidance:
        secrets = functools.partial(self._secrets_among, row=row)
        chooser = self._chooser_at_ref if self._commit_of_ref(row) else self._chooser
        return chooser.for_commit(self._real_root(row), commit, task_files, secrets)

    def _real_root(self, row: Row) -> Path:
        """Return the real repository, with its history, even for a sample from a copy of REF."""
        root = _path(row, "repo")
        copy = self._settings.copy
        if copy and (copy.real(root).is_dir() or not root.is_dir()):
            return copy.real(root)
        return root

    def _commit_of_ref(self, row: Row) -> str:
        """Return REF's commit for REF's samples, so that a change cannot edit their tests."""
        copy = self._settings.copy
        return copy.commit if copy and copy.has_folder(_path(row, "repo")) else ""

    def _secrets_among(self, paths: Collection[str], row: Row) -> list[str]:
        """List the samples' own files in the repository, as they would give the answers away."""
        root = self._real_root(row)
        if self._settings.copy and self._commit_of_ref(row):
            root = self._settings.copy.path_in_copy(root)
        prefixes = []
        for file in set(self._evaluation_files(paths, root, row)):
            resolved = file.resolve()
            if root in resolved.parents:
                prefixes.append(resolved.relative_to(root).as_posix() + "/")
        secret_prefixes = tuple(prefixes)
        if not secret_prefixes:
            return []
        return [path for path in paths if f"{path}/".startswith(secret_prefixes)]

    def _evaluation_files(self, paths: Collection[str], root: Path, row: Row) -> Iterator[Path]:
        yield from map(real_path, self._settings.run_files)
        data_files = {root / path for path in paths if path.lower().endswith(_DATA_SUFFIXES)}
        if row.path:
            yield row.path
            data_files.add(row.path.resolve())
        for file in data_files:
            if file not in self._secrets:
                self._secrets[file] = _secrets_of(file)
            yield from self._secrets[file]
            if file.stem == "rules" and file.parent == folder_of(row) and file.parent != root:
                yield file


def _secrets_of(file: Path) -> list[Path]:
    """Return the file if it holds results or samples, with their hidden tests and references."""
    if _starts_as_results(file):
        return [file]
    sample_paths = _named_by_samples(file, ("hidden", "reference"))
    return [] if sample_paths is None else [file, *sample_paths]


def _starts_as_results(file: Path) -> bool:
    """Whether the file holds results. It may be large, so only its first line is read."""
    try:
        with file.open("rb") as opened:
            lines = (line for line in opened if decode_text(line).strip())
            first = json.loads(next(lines, b""))
    except (OSError, ValueError, RecursionError):
        return False
    return isinstance(first, dict) and is_results_line(first)


def _named_by_samples(file: Path, fields: Sequence[str]) -> list[Path] | None:
    """List the paths in these fields of a file's repository samples. None if it has no samples."""
    has_samples = False
    paths: list[Path] = []
    with contextlib.suppress(OSError, InputError):  # whoever loads the file reports its faults
        is_text = file.suffix.lower() in _DATA_SUFFIXES
        if is_text and not _NAMES_A_REPOSITORY.search(file.read_bytes()):
            return None
        for row in read_rows(file):
            if row.get("repo") is not None and row.get("prompt") is not None:
                has_samples = True
                paths += _paths_in(row, fields)
    return paths if has_samples else None


def _paths_in(sample: Row, fields: Sequence[str]) -> Iterator[Path]:
    rows = [sample]
    turns = sample.get("turns")
    if isinstance(turns, list):
        rows += [sample.part(turn) for turn in turns if isinstance(turn, dict)]
    for row in rows:
        for field in fields:
            if isinstance(row.get(field), str) and row.text(field).strip():
                yield _path(row, field)


def outside_named_folders(files: Sequence[Path]) -> list[Path]:
    """Drop the data files of a repository, of hidden tests or of a reference: none is a sample."""
    folders: set[Path] = set()
    for file in sorted(files, key=lambda path: len(path.parts)):
        parents = set(real_path(file).parents)
        if folders.isdisjoint(parents):
            sample_paths = _named_by_samples(file, ("repo", "hidden", "reference")) or []
            folders.update(set(sample_paths) - parents)
    return [file for file in files if folders.isdisjoint(real_path(file).parents)]


def _require_a_project(root: Path, row: Row) -> None:
    """Refuse a home or hidden folder outside git, which an untrusted data set could expose."""
    if any((folder / ".git").exists() for folder in (root, *root.parents)):
        return
    steps = Path(os.path.relpath(root, folder_of(row))).parts
    if Path.home().is_relative_to(root) or any(re.match(r"\.[^.]", part) for part in steps):
        raise InputError(f"{root}: a home or hidden folder is taken only if it is in git")


def _confined_path(row: Row, field: str, sample: Row) -> Path:
    """Resolve a field's path. A data set is untrusted, so it must be by the file or the repo."""
    path = _path(row, field)
    name = row.text(field).strip()
    for root in (folder_of(row), _path(sample, "repo")):
        if root in path.parents and ".git" not in path.relative_to(root).parts:
            if not path.exists():
                raise row.error(f"{field}: there is no {name} beside this file", name)
            return path
    raise row.error(f"{field}: {name} leads outside this file's folder and the repository", name)


def hidden_in(row: Row, sample: Row) -> Snapshot:
    path = _confined_path(row, "hidden", sample)
    snapshot = _snapshot_of_folder(row, path) if path.is_dir() else Snapshot()
    if not snapshot.paths:
        raise row.error("hidden: it must be a folder with files in it", "hidden")
    return snapshot


def with_reference(row: Row, sample: Row, before: Snapshot) -> Snapshot:
    path = _confined_path(row, "reference", sample)
    if path.is_dir():
        return before.with_files(_laid_over(_snapshot_of_folder(row, path)))
    try:
        patch = path.read_text("utf-8-sig", "surrogateescape")
        return before.with_files(apply_patch(patch, before.content, before.paths))
    except (EditError, OSError) as error:
        raise row.error(f"reference: {path.name}: {error}", "reference") from None


def _laid_over(folder: Snapshot) -> dict[str, bytes | None]:
    """Return a folder's files. Plain ones leave the mode as it is, as a copy often loses it."""
    files = {}
    for path, entry in folder.entries.items():
        files[path] = folder.read(path) if entry.kind == "file" else folder.content(path)
    return files


def _snapshot_of_folder(row: Row, folder: Path) -> Snapshot:
    try:
        return take_plain(folder)
    except InputError as error:
        raise row.error(error) from None


def inside(row: Row, field: str, raw_path: str) -> str:
    path = str(PurePosixPath(raw_path.strip().replace("\\", "/")))
    if path != "." and not is_inside(path):
        raise row.error(f"{field}: {raw_path} leads outside the repository", raw_path, field)
    return path
