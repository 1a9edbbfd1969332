"""Finds where in a repository a project is: at the root, or in a folder such as backend/."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Sequence

from ...core.workspaces import MANIFEST
from .base import Project

# A manifest in one of these folders is not that of the project to install and test.
_ASIDE = re.compile(
    r"[._].*|docs?|examples?|samples?|demos?|tests?|fixtures?|test_?data|templates?|vendor"
    r"|third[-_]party|node_modules|requirements",
    re.IGNORECASE,
)
_LOCK_FILE = r"[^/]*[.-]lock(\.json|\.yaml|b)?"


def folders_to_try(repository: Project, signs: str, tests: Sequence[str]) -> list[str]:
    """Return the folders from which an ecosystem may run these tests, the likeliest first.

    They are the root (""), and the folder with a manifest of its own that holds most of the tests.
    """
    manifests = [path for path in repository.paths if MANIFEST.fullmatch(path)]
    folders = _outermost_folders(manifests, signs)
    root = [""] if repository.paths_matching(signs) else []
    if not folders:
        return root
    all_folders = _outermost_folders(manifests, ".*")
    counts = Counter(_holder_of(test, folders) or _holder_of(test, all_folders) for test in tests)
    folder = max(sorted(folders), key=lambda folder: counts[folder])
    if root and not counts[folder]:
        return root
    if counts[""] >= counts[folder] or _is_a_member(repository, folder, signs):
        return [*root, folder]
    return [folder, *root]


def _outermost_folders(manifests: Sequence[str], signs: str) -> set[str]:
    """Return the folders below the root that have such a manifest, but none inside another."""
    folders: set[str] = set()
    for path in manifests:
        folder, name = posixpath.split(path)
        is_aside = any(_ASIDE.fullmatch(part) for part in folder.split("/"))
        if folder and not is_aside and re.fullmatch(signs, name):
            folders.add(folder)
    return {folder for folder in folders if not _holder_of(folder, folders)}


def _holder_of(path: str, folders: Collection[str]) -> str:
    folder = posixpath.dirname(path)
    while folder and folder not in folders:
        folder = posixpath.dirname(folder)
    return folder


def _is_a_member(repository: Project, folder: str, signs: str) -> bool:
    """A workspace's root names the folder of its members, and keeps the lock file for them."""
    if repository.inside(folder).paths_matching(_LOCK_FILE):
        return False
    manifests = repository.text(*repository.paths_matching(signs), "pnpm-workspace.yaml")
    top = re.escape(folder.partition("/")[0])
    return bool(re.search(rf"""(?<![\w-]){top}(?![\w-])|["']\*\*?["']""", manifests))
