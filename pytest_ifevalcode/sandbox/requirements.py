"""Hashes what a manifest means to an installer, so that other changes to it need no new setup."""

import contextlib
import functools
import json
import posixpath
import re
import tomllib
from pathlib import PurePosixPath
from typing import Any

from ..core.hashing import digest
from ..core.snapshots import Snapshot

# The settings of tools that install nothing, and what only a registry's page shows.
_NO_PART_OF_NODE = (
    "description keywords funding author contributors homepage bugs "
    "eslintConfig prettier xo jest ava mocha nyc c8 tap lint-staged size-limit"
)
# What only a script, or those who install the project, would read.
_FOR_NODE_SCRIPTS = (
    "scripts main module browser types typings exports imports files sideEffects "
    "repository license release publishConfig"
)
_FOLLOWS_A_LOCK = re.compile(r"--frozen-lockfile|\bnpm ci\b|skip-build|workspaces focus")
# An entry of a package.json whose value is not a protocol's, such as `workspace:`, or any version.
_BY_RANGE = re.compile(rb'"(?P<name>[^"]+)"\s*:\s*"(?!workspace:|link:|file:|\*")')
_FOR_PYPIS_PAGE = "description keywords authors maintainers classifiers urls"
_NO_PART_OF_PYTHON = (
    "ruff black isort mypy pyright pylint ty coverage pytest codespell towncrier cibuildwheel"
)


def requirements_hash(snapshot: Snapshot, path: str, setup: str, *, is_built: bool) -> str:
    """Hash the part of a manifest that a build depends on.

    `is_built` says that the setup made something of the package, which may bear its version.
    """
    content = snapshot.read(path) or b""
    name = posixpath.basename(path)
    with contextlib.suppress(ValueError, AttributeError, TypeError, RecursionError):
        if name == "pyproject.toml":
            return digest(json.dumps(_for_python(content), default=str))
        if name in ("package.json", "package-lock.json"):
            keeps_version = is_built or _may_be_unlinked(snapshot, path, setup)
            manifest = _for_node(content, setup, keeps_version=keeps_version)
            return digest(json.dumps(manifest))
    return snapshot.entries[path].content


def is_member(snapshot: Snapshot, path: str) -> bool:
    """Tell whether a manifest lies in a folder of another Node package."""
    outer_folders = PurePosixPath(path).parent.parents
    return any(str(folder / "package.json") in snapshot.entries for folder in outer_folders)


def _may_be_unlinked(snapshot: Snapshot, path: str, setup: str) -> bool:
    """Tell whether a member's version decides if it is linked, or fetched from a registry."""
    if not is_member(snapshot, path):
        return False
    if not _FOLLOWS_A_LOCK.search(setup):
        return True
    if "yarn" not in setup:
        return False
    # Yarn compares the version with its siblings' ranges, whatever its lock file says.
    name = json.loads(snapshot.read(path) or b"").get("name", "")
    return name.encode() in _required_by_range(snapshot)


@functools.lru_cache(maxsize=4)
def _required_by_range(snapshot: Snapshot) -> set[bytes]:
    names = set()
    for path in snapshot.paths:
        if posixpath.basename(path) == "package.json":
            names.update(_BY_RANGE.findall(snapshot.read(path) or b""))
    return names


def _for_python(content: bytes) -> dict[str, Any]:
    manifest = tomllib.loads(content.decode())
    tools = manifest.setdefault("tool", {})
    for tool in _NO_PART_OF_PYTHON.split():
        tools.pop(tool, None)
    for key in _FOR_PYPIS_PAGE.split():
        manifest.get("project", {}).pop(key, None)
    return manifest


def _for_node(content: bytes, setup: str, *, keeps_version: bool) -> dict[str, Any]:
    manifest: dict[str, Any] = json.loads(content)
    for key in _NO_PART_OF_NODE.split():
        manifest.pop(key, None)
    if keeps_version:
        return manifest
    manifest.pop("version", None)
    manifest.get("packages", {}).get("", {}).pop("version", None)
    if _runs_no_script(setup, manifest):
        for key in _FOR_NODE_SCRIPTS.split():
            manifest.pop(key, None)
    return manifest


def _runs_no_script(setup: str, manifest: dict[str, Any]) -> bool:
    words = set(re.findall(r"[\w:.-]+", setup))
    script_names = words.intersection(manifest.get("scripts", ())) - {"ci", "install"}
    if script_names or "run" in words:
        return False
    return "--ignore-scripts" in words or "skip-build" in words
