"""Takes a snapshot of a user's folder. It writes nothing there, and runs nothing from there."""

import os
import re
import stat
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..core.contents import Kind
from ..core.errors import InputError
from ..core.objects import Objects
from ..core.snapshots import Snapshot, TreeEntry, is_inside, resolve_links

MOST_FILES = 50_000
MOST_BYTES = 500 * 2**20
MOST_BYTES_IN_A_FILE = 64 * 2**20

_KINDS: dict[str, Kind] = {"120000": "link", "100755": "executable"}
_SUBMODULE = "160000"
_ABSENT = "000000"
_PLAIN_MODES = {_ABSENT, "100644", "100755"}
_DIFFERENCES = "diff-tree -r -z --relative --no-renames --ignore-submodules=none"
# Of a folder that git does not track: keys, and what a run of its tests or of ours leaves there.
_NEVER_TAKEN = re.compile(
    r"\.(git|env(rc|\..*)?|venv|tox|nox|hypothesis|coverage|DS_Store|\w+[_-]cache)"
    r"|__pycache__|node_modules|.*\.egg-info"
)
# A repository's own settings could otherwise name a program, to watch files or to fetch objects.
_GIT = ("git", "-c", "core.fsmonitor=false", "--no-optional-locks", "--no-replace-objects")
_NO_FETCHING = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}


class _File(NamedTuple):
    path: str
    kind: Kind
    size: int
    blob: str = ""
    repository: Path | None = None
    """The one to read the blob from. None if it is stored, and for a file as it is now."""


class _CommitSnapshot(NamedTuple):
    commit: str
    snapshot: Snapshot
    sizes: dict[str, int]
    """The size of each of its files."""


LastTakes = dict[Path, _CommitSnapshot]
"""The commit that was last taken of each folder. Of the next, only what differs is read."""


def take(
    folder: Path,
    commit: str | None = None,
    *,
    tracked: bool = True,
    last_takes: LastTakes | None = None,
) -> Snapshot:
    """Snapshot the tracked files, at a commit or as they are now.

    Of a folder that git tracks nothing of, it takes the plain files.
    """
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder")
    folder = folder.resolve()
    is_bare = bool(commit) and (folder / "HEAD").is_file()
    in_git = tracked and (is_bare or _is_in_git(folder))
    if commit and not in_git:
        raise InputError(f"{folder}: it is not in a git repository, so it has no commit {commit}")
    if in_git and not commit:
        in_git = (folder / ".git").exists() or bool(git(folder, "ls-files"))
    last_takes = {} if last_takes is None else last_takes
    try:
        if commit:
            commit = _commit_named(folder, commit)
            quick_take = _take_by_differences(last_takes.get(folder), folder, commit)
            last_takes[folder] = quick_take or _take_in_full(folder, commit)
            snapshot = last_takes[folder].snapshot
        else:
            paths = _tracked_paths(folder) if in_git else _plain_paths(folder)
            files = _within_limits(folder, _files_on_disk(folder, paths))
            snapshot = _snapshot_of(folder, files)
    except OSError as error:
        raise InputError(f"{folder}: cannot read it: {error}") from None
    tag = _nearest_tag(folder, commit or "HEAD") if in_git else ""
    return Snapshot(snapshot.digest, tag)


def _snapshot_of(folder: Path, files: list[_File]) -> Snapshot:
    entries = _store(folder, files)
    for path, entry in entries.items():
        if not is_inside(path) or (entry.kind == "link" and resolve_links(path, entries) is None):
            raise InputError(f"{folder}: {path} leads outside the repository")
    return Snapshot.of(entries)


def _take_in_full(folder: Path, commit: str) -> _CommitSnapshot:
    files = _within_limits(folder, _files_at_commit(folder, commit))
    sizes = {file.path: file.size for file in files}
    return _CommitSnapshot(commit, _snapshot_of(folder, files), sizes)


def _take_by_differences(
    earlier: _CommitSnapshot | None, folder: Path, commit: str
) -> _CommitSnapshot | None:
    """Take a commit by its differences from an earlier one.

    Returns None if it must be checked as a whole: where a link or a submodule has changed, or
    where it may have to be refused.
    """
    if earlier is None:
        return None
    rows = _rows(git(folder, *_DIFFERENCES.split(), earlier.commit, commit))
    sizes = dict(earlier.sizes)
    changed_blobs = []
    changes: dict[str, TreeEntry | None] = {}
    for fields_text, path in zip(rows[::2], rows[1::2], strict=True):
        old_mode, mode, _, blob, _ = fields_text.removeprefix(":").split()
        if not _PLAIN_MODES.issuperset([old_mode, mode]) or not is_inside(path):
            return None
        sizes.pop(path, None)
        changes[path] = None
        if mode != _ABSENT:
            changed_blobs.append((mode, blob, path))
    files = list(_files_of_blobs(folder, commit, changed_blobs))
    sizes.update({file.path: file.size for file in files})
    has_large_file = any(file.size > MOST_BYTES_IN_A_FILE for file in files)
    if has_large_file or len(sizes) > MOST_FILES or sum(sizes.values()) > MOST_BYTES:
        return None
    changes.update(_store(folder, files))
    return _CommitSnapshot(commit, earlier.snapshot.with_entries(changes), sizes)


def _is_in_git(folder: Path) -> bool:
    return any((parent / ".git").exists() for parent in (folder, *folder.parents))


def _is_never_taken(path: str) -> bool:
    return any(_NEVER_TAKEN.fullmatch(name) for name in path.split("/"))


def take_plain(folder: Path) -> Snapshot:
    """A folder's plain files, whether or not git tracks them."""
    return take(folder, tracked=False)


def paths_now(folder: Path) -> tuple[list[str], list[str]]:
    """The files that git tracks, and those that are neither tracked nor ignored.

    All the plain files of a folder that git tracks nothing of are among the second.
    """
    try:
        tracked = list(_tracked_paths(folder)) if _is_in_git(folder) else []
        if not tracked and not (folder / ".git").exists():
            return [], list(_plain_paths(folder))
    except OSError as error:
        raise InputError(f"{folder}: cannot read it: {error}") from None
    untracked = _rows(git(folder, "ls-files", "-z", "--others", "--exclude-standard"))
    return tracked, [path for path in untracked if not _is_never_taken(path)]


def entry_now(folder: Path, path: str) -> TreeEntry:
    """Store one of the files that `paths_now` has listed."""
    try:
        return _store(folder, _within_limits(folder, _files_on_disk(folder, iter([path]))))[path]
    except (OSError, KeyError) as error:
        raise InputError(f"{folder}: cannot read {path}: {error}") from None


def git(folder: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    """Run git, with nothing in the environment or the repository that could start a program."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        process = subprocess.run(
            [*_GIT, *arguments],
            cwd=folder,
            env=environment | _NO_FETCHING,
            input=stdin,
            capture_output=True,
        )
    except OSError as error:
        raise InputError(f"{folder}: reading a repository takes git: {error}") from None
    if process.returncode:
        raise InputError(f"{folder}: {process.stderr.decode(errors='replace').strip()}")
    return process.stdout


def _commit_named(folder: Path, name: str) -> str:
    try:
        commit = git(folder, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
    except InputError:
        git(folder, "rev-parse", "--git-dir")  # its complaint is about the repository
        raise InputError(
            f"{folder}: it has no commit {name}. If it is a shallow clone, as in most CI jobs, "
            "fetch the whole history."
        ) from None
    return commit.decode().strip()


def _nearest_tag(folder: Path, commit: str) -> str:
    try:
        tag = git(folder, "describe", "--tags", "--abbrev=0", "--match=*[0-9]*", commit)
    except InputError:
        return ""
    return os.fsdecode(tag).strip()


def _rows(listing: bytes) -> list[str]:
    return os.fsdecode(listing).split("\0")[:-1]


def _fields(row: str) -> list[str]:
    fields_text, _, path = row.partition("\t")
    return [*fields_text.split(), path]


def _files_at_commit(folder: Path, commit: str, prefix: str = "") -> Iterator[_File]:
    files = []
    for row in _rows(git(folder, "ls-tree", "-rz", commit)):
        mode, _, blob, path = _fields(row)
        if mode != _SUBMODULE:
            files.append((mode, blob, prefix + path))
        elif is_inside(path) and (folder / path / ".git").exists():
            yield from _files_at_commit(folder / path, blob, f"{prefix}{path}/")
    yield from _files_of_blobs(folder, commit, files)


def _files_of_blobs(
    folder: Path, commit: str, files: list[tuple[str, str, str]]
) -> Iterator[_File]:
    """Find the size of each (mode, blob, path), and whether it has yet to be stored."""
    objects = Objects()
    stored = {blob: objects.size(blob) for _, blob, _ in files}
    # Git has to open a blob to tell its size, and most are those of a commit that we have read.
    new = _sizes(folder, [blob for blob, size in stored.items() if size is None])
    for mode, blob, path in files:
        kind = _KINDS.get(mode, "file")
        stored_size = stored[blob]
        if blob in new:
            yield _File(path, kind, new[blob], blob, folder)
        elif stored_size is not None:
            yield _File(path, kind, stored_size, blob)
        else:
            raise InputError(f"{folder}: this clone lacks {path} of {commit}: make a full one")


def _sizes(folder: Path, blobs: list[str]) -> dict[str, int]:
    """The sizes of those blobs that the repository has."""
    if not blobs:
        return {}
    listing = git(folder, "cat-file", "--batch-check", stdin="\n".join(blobs).encode()).decode()
    return {blob: int(size) for blob, size in re.findall(r"(\w+) blob (\d+)", listing)}


def _tracked_paths(folder: Path) -> Iterator[str]:
    modes = {}  # a file with a conflict is listed several times
    for row in _rows(git(folder, "ls-files", "-sz")):
        mode, _, _, path = _fields(row)
        modes[path] = mode
    for path, mode in modes.items():
        if mode != _SUBMODULE:
            yield path
        elif (folder / path / ".git").exists():
            for inner_path in _tracked_paths(folder / path):
                yield f"{path}/{inner_path}"


def _plain_paths(folder: Path, prefix: str = "") -> Iterator[str]:
    for child in sorted(folder.iterdir()):
        is_made = os.path.exists(child / "CACHEDIR.TAG") or os.path.exists(child / "pyvenv.cfg")
        if is_made or _is_never_taken(child.name):
            continue
        if child.is_dir() and not child.is_symlink():
            yield from _plain_paths(child, f"{prefix}{child.name}/")
        else:
            yield prefix + child.name


def _files_on_disk(folder: Path, paths: Iterator[str]) -> Iterator[_File]:
    checked = {""}
    for path in paths:
        parent = os.path.dirname(path)
        if parent not in checked:
            if not (folder / parent).resolve().is_relative_to(folder):
                raise InputError(f"{folder}: {parent} leads outside the repository")
            checked.add(parent)
        try:
            status = os.lstat(f"{folder}/{path}")
        except (FileNotFoundError, NotADirectoryError):  # deleted, and not yet committed
            continue
        if stat.S_ISLNK(status.st_mode):
            yield _File(path, "link", status.st_size)
        elif stat.S_ISREG(status.st_mode):
            kind: Kind = "executable" if status.st_mode & stat.S_IXUSR else "file"
            yield _File(path, kind, status.st_size)


def _within_limits(folder: Path, candidates: Iterator[_File]) -> list[_File]:
    """Refuse a folder that is too large, before any of its files is read."""
    files = []
    size = 0
    for file in candidates:
        files.append(file)
        size += file.size
        if file.size > MOST_BYTES_IN_A_FILE:
            excess = f"{file.path} is larger than {MOST_BYTES_IN_A_FILE >> 20} MB"
        elif size > MOST_BYTES:
            excess = f"its files are larger than {MOST_BYTES >> 20} MB in all"
        elif len(files) > MOST_FILES:
            excess = f"it has more than {MOST_FILES:,} files"
        else:
            continue
        raise InputError(f"{folder}: {excess}, which is the limit. Name a smaller folder of it.")
    return files


def _store(folder: Path, files: list[_File]) -> dict[str, TreeEntry]:
    objects = Objects()
    renamed: dict[str, str] = {}  # in a repository that uses SHA-256
    for repository in {file.repository for file in files if file.repository}:
        blobs = dict.fromkeys(file.blob for file in files if file.repository is repository)
        contents = git(repository, "cat-file", "--batch", stdin="\n".join(blobs).encode())
        end = -1
        for blob in blobs:
            start = contents.index(b"\n", end + 1) + 1
            end = start + int(contents[end + 1 : start].split()[2])
            renamed[blob] = objects.put(contents[start:end])

    def content(file: _File) -> str:
        if file.blob:
            return renamed.get(file.blob, file.blob)
        path = folder / file.path
        return objects.put(os.readlink(bytes(path)) if file.kind == "link" else path.read_bytes())

    return {file.path: TreeEntry(file.kind, content(file)) for file in files}
