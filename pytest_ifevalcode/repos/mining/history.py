"""Reads a repository's commits, and tells what part each changed file plays."""

import contextlib
import datetime
import os
import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...core.errors import InputError
from ...core.workspaces import MANIFEST
from ..checkouts import git
from ..dependencies import REQUIREMENTS_FILE
from ..testing.declarations import TEST_FILE, is_named_like_test, may_be_test

MINED = ".mined"
"""Test runners, and our own loader, pass over a folder whose name starts with a dot."""

_SUFFIXES = {
    "python": "py",
    "javascript": "js jsx mjs cjs",
    "typescript": "ts tsx mts cts",
    "go": "go",
    "rust": "rs",
    "java": "java",
    "kotlin": "kt",
    "scala": "scala",
    "csharp": "cs",
    "c": "c",
    "cpp": "cpp cc cxx hpp h",
    "php": "php",
    "ruby": "rb",
    "swift": "swift",
    "elixir": "ex exs",
    "shell": "sh bash bats",
}
# Prose, the settings of other tools, and lock files: no part of a task.
_BESIDE_THE_TASK = re.compile(
    r"(?i:docs?/.*|.*\.(md|mdx|rst|adoc))|(README|CHANGE|HISTORY|NEWS|AUTHORS|LICEN)[^/]*"
    r"|(.*/)?(\.[^/].*|[^/]*[.-]lock(\.json|\.yaml|b)?|go\.sum)"
)
RECORDED_OUTPUT = re.compile(r"(.*/)?(_*|__\w+_|tap-)snapshots_*/.*|.*\.(snap|ambr|golden)")
_SUPPORT = re.compile(
    r"(.*/)?((conftest|__init__)\.py|mod\.rs|(_*(fixtures?|mocks)_*|(test)?data)/.*)"
    rf"|{RECORDED_OUTPUT.pattern}"
)
# Only a type checker reads these.
_TYPE_TESTS = re.compile(r"(.*[./])?((test|spec)-d[./].*|(d|tst)\.[cm]?tsx?)|.*\.flow")


@dataclass(frozen=True)
class Commit:
    hash: str
    parent: str
    message: str
    paths: Sequence[str]
    date: datetime.date | None = None

    @property
    def subject(self) -> str:
        return self.message.strip().partition("\n")[0]

    @property
    def id(self) -> str:
        """The id of the sample that is made of it."""
        words = re.findall(r"[a-z][a-z0-9]{0,15}", self.subject.lower())
        return "-".join([self.hash[:8], *words[:4]])

    @property
    def possible_tests(self) -> list[str]:
        """The files whose names leave room for that, but not such as .github/workflows/test.yml."""
        possible = []
        for path in self.paths:
            by_name = may_be_test(path) and not _is_prose(path)
            if by_name and not path.startswith(".") and not lists_test_packages(path):
                possible.append(path)
        return possible

    def others(self, tests: Collection[str]) -> list[str]:
        """Return what the task has to change."""
        non_test_paths = [path for path in self.paths if path not in tests]
        return [path for path in non_test_paths if not _BESIDE_THE_TASK.fullmatch(path)]

    def sources(self, tests: Collection[str]) -> list[str]:
        return [path for path in self.others(tests) if not MANIFEST.fullmatch(path)]


def lists_test_packages(path: str) -> bool:
    """Whether it is a file such as requirements/tests.txt, which is named like a test."""
    is_a_list = bool(REQUIREMENTS_FILE.fullmatch(path)) and not _SUPPORT.fullmatch(path)
    return is_a_list and may_be_test(path)


def _is_prose(path: str) -> bool:
    return bool(_BESIDE_THE_TASK.fullmatch(path)) and not is_named_like_test(path)


def language_of(path: str) -> str | None:
    suffix = posixpath.splitext(path)[1].removeprefix(".")
    for language, suffixes in _SUFFIXES.items():
        if suffix in suffixes.split():
            return language
    return None


def runnable_tests(tests: Sequence[str]) -> list[str]:
    """The test files that a runner can be given, without their data and their helpers."""
    candidates = [
        path for path in tests if not (_SUPPORT.fullmatch(path) or _TYPE_TESTS.fullmatch(path))
    ]
    code = [path for path in candidates if language_of(path)]
    named_like_tests = [path for path in candidates if TEST_FILE.fullmatch(path)]
    return [path for path in code if path in named_like_tests] or code or named_like_tests


def hashes_in(folder: Path) -> list[str]:
    """The commits that touch this folder, from HEAD back, without merges."""
    if not folder.is_dir():
        hint = "clone it first" if folder.exists() else "there is no such folder"
        raise InputError(f"{folder}: it must be a folder of a git repository: {hint}")
    git(folder, "rev-parse", "--git-dir")  # its complaint is about the repository
    output = git(folder, "rev-list", "--no-merges", "--ignore-missing", "HEAD", "--", ".")
    return output.decode().split()


def is_shallow(folder: Path) -> bool:
    return git(folder, "rev-parse", "--is-shallow-repository").strip() == b"true"


def commits(folder: Path, hashes: Sequence[str]) -> Iterator[Commit]:
    options = "--stdin --always -r -z --raw --no-renames --relative --encoding=UTF-8"
    lines = "".join(f"{commit_hash}\n" for commit_hash in hashes).encode()
    listing = git(folder, "diff-tree", *options.split(), "--format=%H %cs %P%n%B", stdin=lines)
    changed: dict[str, list[str]] = {}
    paths: list[str] = []
    fields = iter(listing.split(b"\0")[:-1])
    for field in fields:
        if field.lstrip().startswith(b":"):  # the modes of a file, whose path comes next
            path = os.fsdecode(next(fields))
            if MINED not in path.split("/"):
                paths.append(path)
        else:
            paths = []
            changed[field.decode(errors="replace")] = paths
    for header, paths in changed.items():
        names, _, message = header.lstrip().partition("\n")
        commit_hash, day, parent = names.split(" ", 2)
        date = None
        with contextlib.suppress(ValueError):  # git accepts years that no calendar has
            date = datetime.date.fromisoformat(day)
        yield Commit(commit_hash, parent, message, paths, date)
