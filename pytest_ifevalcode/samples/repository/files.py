"""The files that a repository sample names: the repository itself, hidden tests and references."""

from __future__ import annotations

import contextlib
import functools
import os
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path, PurePosixPath

from ...config.settings import SampleSettings
from ...core.errors import InputError
from ...core.guidance import Guidance
from ...core.row import Row
from ...core.snapshots import Snapshot, is_inside
from ...data.rows import DOCUMENT_SUFFIXES, read_rows
from ...guidance import GuidanceChooser
from ...repos.checkouts import Seen, take, take_plain
from ...repos.edits import EditError, apply_patch

_DATA_SUFFIXES = (*DOCUMENT_SUFFIXES, ".json", ".jsonl")
_NAMES_A_REPOSITORY = re.compile(rb"""\brepo["']?\s*[:=]""", re.IGNORECASE)
_RESULTS = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{(?:"format_version"|.*"check_hash")')


def folder_of(row: Row) -> Path:
    return (row.path.parent if row.path else Path.cwd()).resolve()


def _path(row: Row, field: str) -> Path:
    return (folder_of(row) / row.text(field).strip().replace("\\", "/")).resolve()


class Repositories:
    """Reads each repository once for a data set, however many samples name it."""

    def __init__(self, settings: SampleSettings) -> None:
        self._settings = settings
        self._taken: dict[tuple[Path, str, Path | None], Snapshot] = {}
        self._seen: Seen = {}
        self._chooser = GuidanceChooser(settings.guidance)
        self._secrets: dict[Path, list[Path]] = {}

    def snapshot(self, row: Row) -> Snapshot:
        commit = row.identifier("commit") if row.get("commit") is not None else ""
        key = _path(row, "repo"), commit, row.path
        if key not in self._taken:
            try:
                _require_a_project(key[0], row)
                whole = take(key[0], commit or None, seen=self._seen)
                secrets = dict.fromkeys(self._secrets_among(whole.paths, row))
                self._taken[key] = whole.with_files(secrets) if secrets else whole
            except InputError as error:
                raise row.error(error, commit or "repo") from None
        return self._taken[key]

    def guidance(self, row: Row, commit: Snapshot, task_files: Collection[str]) -> Guidance:
        secrets = functools.partial(self._secrets_among, row=row)
        return self._chooser.for_commit(_path(row, "repo"), commit, task_files, secrets)

    def _secrets_among(self, paths: Collection[str], row: Row) -> list[str]:
        """Samples may be kept in the repository, and would show a model its tests and solutions."""
        root = _path(row, "repo")
        secret = tuple(
            f"{path.resolve().relative_to(root).as_posix()}/"
            for path in self._evaluation_files(paths, root, row)
            if root in path.resolve().parents
        )
        return [path for path in paths if f"{path}/".startswith(secret)]

    def _evaluation_files(self, paths: Collection[str], root: Path, row: Row) -> Iterator[Path]:
        yield from self._settings.run_files
        if row.path:
            yield row.path
        tracked = {root / path for path in paths if path.lower().endswith(_DATA_SUFFIXES)}
        for file in tracked | ({row.path.resolve()} if row.path else set()):
            if file not in self._secrets:
                self._secrets[file] = _secrets_of(file)
            yield from self._secrets[file]
            if file.stem == "rules" and file.parent == folder_of(row) != root:
                yield file


def _secrets_of(file: Path) -> list[Path]:
    """The file itself if it holds results or samples, with their hidden tests and references."""
    with contextlib.suppress(OSError), file.open("rb") as opened:
        if _RESULTS.match(opened.read(4096)):
            return [file]
    named = _named_by_samples(file, ("hidden", "reference"))
    return [] if named is None else [file, *named]


def _named_by_samples(file: Path, fields: Sequence[str]) -> list[Path] | None:
    """None unless it holds repository samples. Whoever loads it reports its faults."""
    named = None
    with contextlib.suppress(OSError, InputError):
        if file.suffix.lower() in _DATA_SUFFIXES and not _NAMES_A_REPOSITORY.search(
            file.read_bytes()
        ):
            return None
        for row in read_rows(file):
            if row.get("repo") is not None and row.get("prompt") is not None:
                named = named or []
                turns = listed if isinstance(listed := row.get("turns"), list) else []
                for part in (row, *(row.part(each) for each in turns if isinstance(each, dict))):
                    written = (name for name in fields if isinstance(part.get(name), str))
                    named += [_path(part, name) for name in written if part.text(name).strip()]
    return named


def outside_named_folders(files: Sequence[Path]) -> list[Path]:
    """The data files of a repository, of hidden tests or of a reference are no samples."""
    folders: set[Path] = set()
    for file in sorted(files, key=lambda each: len(each.parts)):
        if folders.isdisjoint(parents := file.resolve().parents):
            folders |= {*(_named_by_samples(file, ("repo", "hidden", "reference")) or ())} - {
                *parents
            }
    return [file for file in files if folders.isdisjoint(file.resolve().parents)]


def _require_a_project(root: Path, row: Row) -> None:
    """A data set is untrusted, and what it names is shown to a model and to a setup."""
    if any((each / ".git").exists() for each in (root, *root.parents)):
        return
    way = Path(os.path.relpath(root, folder_of(row))).parts
    if Path.home().is_relative_to(root) or any(re.match(r"\.[^.]", part) for part in way):
        raise InputError(f"{root}: a home or hidden folder is taken only if it is in git")


def _beside(row: Row, field: str, sample: Row) -> Path:
    """A data set is untrusted, so it may not have just any of the host's files read."""
    path, name = _path(row, field), row.text(field).strip()
    for root in (folder_of(row), _path(sample, "repo")):
        if root in path.parents and ".git" not in path.relative_to(root).parts:
            if not path.exists():
                raise row.error(f"{field}: there is no {name} beside this file", name)
            return path
    raise row.error(f"{field}: {name} leads outside this file's folder and the repository", name)


def hidden_in(row: Row, sample: Row) -> Snapshot:
    path = _beside(row, "hidden", sample)
    if not path.is_dir() or not (snapshot := _plain(row, path)).paths:
        raise row.error("hidden: it must be a folder with files in it", "hidden")
    return snapshot


def with_reference(row: Row, sample: Row, before: Snapshot) -> Snapshot:
    path = _beside(row, "reference", sample)
    if path.is_dir():
        return before.with_files(_laid_over(_plain(row, path)))
    try:
        patch = path.read_text("utf-8-sig", "surrogateescape")
        return before.with_files(apply_patch(patch, before.content, before.paths))
    except (EditError, OSError) as error:
        raise row.error(f"reference: {path.name}: {error}", "reference") from None


def _laid_over(folder: Snapshot) -> dict[str, bytes | None]:
    """A file that is not executable says nothing of its mode, as a copy often loses that."""
    files = {}
    for path, entry in folder.entries.items():
        files[path] = folder.read(path) if entry.kind == "file" else folder.content(path)
    return files


def _plain(row: Row, folder: Path) -> Snapshot:
    try:
        return take_plain(folder)
    except InputError as error:
        raise row.error(error) from None


def inside(row: Row, field: str, written: str) -> str:
    path = str(PurePosixPath(written.strip().replace("\\", "/")))
    if path != "." and not is_inside(path):
        raise row.error(f"{field}: {written} leads outside the repository", written, field)
    return path
