"""Hashes what a manifest means to an installer, so that other changes to it need no new setup."""

import json
import posixpath
import re
import tomllib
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
_NO_PART_OF_PYTHON = (
    "ruff black isort mypy pyright pylint ty coverage pytest codespell towncrier cibuildwheel"
)


def requirements_hash(snapshot: Snapshot, path: str, setup: str, *, is_built: bool) -> str:
    """`is_built` says that the setup made something of the project, which may bear its version."""
    content = snapshot.read(path) or b""
    try:
        manifest = _for_installers(path, content, setup, is_built=is_built)
        return digest(json.dumps(manifest, default=str))
    except (ValueError, AttributeError, TypeError, RecursionError):
        return snapshot.entries[path].content


def _for_installers(path: str, content: bytes, setup: str, *, is_built: bool) -> Any:
    name = posixpath.basename(path)
    if name == "pyproject.toml":
        manifest = tomllib.loads(content.decode())
        tools = manifest.setdefault("tool", {})
        for tool in _NO_PART_OF_PYTHON.split():
            tools.pop(tool, None)
        return manifest
    if name not in ("package.json", "package-lock.json"):
        raise ValueError("all of it counts")
    manifest = json.loads(content)
    for key in _NO_PART_OF_NODE.split():
        manifest.pop(key, None)
    if path == name and not is_built:  # a member's version decides whether it is linked
        manifest.pop("version", None)
        manifest.get("packages", {}).get("", {}).pop("version", None)
        if _runs_no_script(setup, manifest):
            for key in _FOR_NODE_SCRIPTS.split():
                manifest.pop(key, None)
    return manifest


def _runs_no_script(setup: str, manifest: dict[str, Any]) -> bool:
    words = set(re.findall(r"[\w:.-]+", setup))
    named = words.intersection(manifest.get("scripts", ())) - {"ci", "install"}
    if named or "run" in words:
        return False
    return "--ignore-scripts" in words or "skip-build" in words
