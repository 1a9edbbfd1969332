"""Makes a job's folder hold a snapshot, as a git repository, and finds what the job changed."""

import os
import re
import stat
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from .files import (
    TOOLS_FOLDERS,
    Writer,
    encode,
    folders_of,
    lstat_within,
    parents,
    read,
    read_entry,
    walk,
)
from .limits import MOST_CHANGED_BYTES, MOST_CHANGED_FILES

Shell = Callable[[str, Sequence[str], bytes], bytes]
"""Runs a script as the job would be run, with arguments and an input, and gives its output."""
Marks = dict[str, "Mark"]

_GIT = """
    export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
    git() { "$GIT" -c core.hooksPath=/dev/null -c 'safe.directory=*' "$@"; }
"""
# An earlier commit's objects are removed, as it may have been a later one in the history.
# `git prune` would look up every file's object, which on a new overlay is slow.
_COMMIT = """
    set -o pipefail
    export GIT_{AUTHOR,COMMITTER}_DATE=2026-01-01T00:00:00Z
    if [ ! -e .git ]; then
        git init -q --template= --initial-branch=main
        printf '%s\\n' '[core]' checkStat=minimal trustctime=false logAllRefUpdates=false \\
            compression=1 fsync=none createObject=rename '[gc]' auto=0 \\
            '[user]' name=ifevalcode email=ifevalcode@localhost >> .git/config
    fi
    git update-index --add --remove --replace -z --stdin
    tree=$(git write-tree --missing-ok)
    commit=$(git commit-tree -m Start "$tree")
    rm -rf .git/{refs,packed-refs,logs}
    mkdir -p .git/refs/{tags,heads}
    echo "$commit" > .git/refs/heads/main
    echo 'ref: refs/heads/main' > .git/HEAD
    [ -z "$1" ] || git tag -a -m "$1" -- "$1"
    ! compgen -G '.git/objects/pack/*.pack' > /dev/null || git repack -adq
    [ -e .git/held ] || exit 0
    export LC_ALL=C
    { git rev-parse "$tree" --all && git ls-tree -rt --object-only "$tree"; } |
        sort | comm -13 - .git/held | sed 's#^..#.git/objects/&/#' | xargs rm -f .git/held
"""
# Git lists them sorted.
_NOTE_OBJECTS = """
    [ -d .git ] || exit 0
    git cat-file --batch-all-objects --batch-check='%(objectname)' > .git/held
"""
# With a new git folder, as the job may have done anything to its own.
_UNIGNORED = """
    export GIT_DIR=$(mktemp -d) GIT_WORK_TREE=$PWD
    git init -q --template=
    git check-ignore --no-index --non-matching --verbose -z --stdin || [ $? = 1 ]
"""
_INDEXED = """
    [ -f .git/index ] || exit 0
    export GIT_DIR=$(mktemp -d) GIT_WORK_TREE=$PWD
    git init -q --template=
    GIT_INDEX_FILE=$PWD/.git/index git ls-files -z || true
"""
_BUILD_FOLDER_MARKS = ("CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt")


class Mark(NamedTuple):
    """What shows whether a file has been touched."""

    mode: int
    size: int
    modified: int
    changed: int


class Checkout(Writer):
    """A job's working folder. Git runs through `shell`, so it is confined as the job is."""

    def __init__(self, top: str, give: Callable[[str], None], shell: Shell) -> None:
        super().__init__(top, give)
        self._shell = shell

    def commit(self, files: Mapping[str, object], tag: str) -> None:
        """Replace the only commit with one in which these files are as they are now."""
        gone_first = sorted(files, key=lambda path: files[path] is not None)
        self._shell(_GIT + _COMMIT, [tag], _join_with_nul(gone_first))

    def note_objects(self) -> None:
        """List git's objects, for a later `commit` to remove those that it does not need."""
        self._shell(_GIT + _NOTE_OBJECTS, [], b"")

    def marks_matching(self, patterns: Sequence[str]) -> Marks:
        """Return the marks of the files that these names and globs stand for."""
        marks = {}
        for raw_pattern in patterns:
            pattern = os.path.normpath(raw_pattern)
            exact_match = lstat_within(self._top, pattern)
            if exact_match:
                marks[pattern] = _mark(exact_match)
            elif re.search(r"[*?]", pattern):
                for path, status in self._glob(pattern).items():
                    marks[path] = _mark(status)
        return marks

    def _glob(self, pattern: str) -> dict[str, os.stat_result]:
        words = {"**/": "(.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
        parts = re.split(r"(\*\*/?|[*?])", pattern)
        fixed_start = parts[0]
        whole = re.compile("".join(words.get(part, re.escape(part)) for part in parts))

        def enter(folder: str) -> bool:
            if fixed_start.startswith(f"{folder}/"):
                return True
            within = "**" in pattern or folder.count("/") < pattern.count("/")
            return within and folder.startswith(fixed_start) and _may_be_an_answer(folder)

        return {path: status for path, status in walk(self._top, enter) if whole.fullmatch(path)}

    def marks(self, tracked: Collection[str], setup_paths: Collection[str]) -> Marks:
        """Return the marks of the tracked files, and of all others that no setup or build made."""
        with_sources = folders_of(tracked)

        def enter(folder: str) -> bool:
            if folder in with_sources:
                return True
            return folder not in setup_paths and not self.is_build_folder(folder)

        marks = {}
        for path, status in walk(self._top, enter):
            if path in tracked or path not in setup_paths:
                marks[path] = _mark(status)
        return marks

    def is_build_folder(self, folder: str) -> bool:
        """Whether its name, or a file that a tool leaves there, shows that a tool made it."""
        if not _may_be_an_answer(folder):
            return True
        return any(os.path.lexists(f"{self._top}/{folder}/{name}") for name in _BUILD_FOLDER_MARKS)

    def indexed_paths(self) -> set[str]:
        """Return the paths in git's index. There are none if the job has destroyed it."""
        listing = self._shell(_GIT + _INDEXED, [], b"")
        return set(os.fsdecode(listing).split("\0")[:-1])

    def drop_ignored(self, paths: Collection[str]) -> list[str]:
        if not paths:
            return []
        # With ./ before it, no name is taken for one of git's patterns.
        answer = self._shell(_GIT + _UNIGNORED, [], _join_with_nul([f"./{path}" for path in paths]))
        rules = answer.split(b"\0")[2::4]  # git gives a source, a line, a rule and a path for each
        return [path for path, rule in zip(paths, rules, strict=True) if rule[:1] in (b"", b"!")]

    def read(self, path: str) -> bytes | None:
        return read(self._top, path)

    def read_entry(self, path: str) -> tuple[str, bytes] | None:
        return read_entry(self._top, path)

    def status(self, path: str) -> os.stat_result | None:
        return lstat_within(self._top, path)


class Changes:
    """Notes a checkout's state before an agent's job, to report afterwards what the job changed.

    The report holds what `git add --all` would then stage, less what a setup or a build made.
    """

    def __init__(
        self, checkout: Checkout, tracked: Collection[str], setup_paths: Collection[str]
    ) -> None:
        self._checkout = checkout
        self._tracked = set(tracked)
        self._setup_paths = set(setup_paths)
        self._started = time.time_ns()
        self._marks_before = checkout.marks(self._tracked, self._setup_paths)
        self._index_before = checkout.indexed_paths()

    def report(self) -> dict[str, object]:
        """Return each touched path's kind and content, or their sizes if there are too many."""
        before = self._marks_before
        after = self._checkout.marks(self._tracked, self._setup_paths)
        index = self._checkout.indexed_paths()
        added = self._added_to_git(index)
        after.update(added)
        for path in self._removed_from_git(index, after):
            del after[path]

        touched = {path for path, _ in before.items() ^ after.items()}
        in_git = touched & (self._tracked | self._index_before | added.keys())
        paths = sorted([*in_git, *self._checkout.drop_ignored(sorted(touched - in_git))])
        sizes = {path: after[path].size for path in paths if path in after}
        if len(paths) > MOST_CHANGED_FILES or sum(sizes.values()) > MOST_CHANGED_BYTES:
            return {"too_many_changes": sizes}

        changes: dict[str, tuple[str, str] | None] = {}
        for path in paths:
            entry = self._checkout.read_entry(path) if path in after else None
            if entry is not None:
                kind, content = entry
                changes[path] = (kind, encode(content))
            elif path in before:
                changes[path] = None
        return {"changes": changes}

    def _added_to_git(self, index: set[str]) -> Marks:
        """Return the files that the job made git track, wherever they are."""
        new_in_index = {}
        for path in index - self._index_before:
            status = self._checkout.status(path)
            if status and not stat.S_ISDIR(status.st_mode):
                new_in_index[path] = status
        unignored = set(self._checkout.drop_ignored(list(new_in_index)))
        added = {}
        for path, status in new_in_index.items():
            # Only an ignored file was added on purpose. `git add .` sweeps up builds too.
            if path not in unignored or self._is_jobs_own(path, status):
                added[path] = _mark(status)
        return added

    def _is_jobs_own(self, path: str, status: os.stat_result) -> bool:
        in_a_build = any(self._checkout.is_build_folder(folder) for folder in parents(path))
        return status.st_ctime_ns >= self._started and not in_a_build

    def _removed_from_git(self, index: set[str], present: Collection[str]) -> set[str]:
        """Return the files that are still there, but that git has stopped tracking and ignores."""
        if not index:
            return set()
        removed = {path for path in self._index_before - index if path in present}
        return removed - set(self._checkout.drop_ignored(sorted(removed)))


def _mark(status: os.stat_result) -> Mark:
    return Mark(status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def _may_be_an_answer(folder: str) -> bool:
    return os.path.basename(folder) not in TOOLS_FOLDERS


def _join_with_nul(paths: Sequence[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)
