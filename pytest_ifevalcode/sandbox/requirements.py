"""Hashes what a manifest means to an installer, so that other changes to it need no new setup."""

import json
import posixpath
import tomllib
from typing import Any

from ..core.hashing import digest
from ..core.snapshots import Snapshot

# The settings of tools that install nothing, and what only a registry's page shows.
_NO_PART_OF_NODE = (
    "description keywords funding author contributors homepage bugs "
    "eslintConfig prettier xo jest ava mocha nyc c8 tap lint-staged size-limit"
)
_NO_PART_OF_PYTHON = (
    "ruff black isort mypy pyright pylint ty coverage pytest codespell towncrier cibuildwheel"
)


def requirements_hash(snapshot: Snapshot, path: str, *, is_built: bool) -> str:
    """`is_built` says that the setup made something of the project, which may bear its version."""
    content = snapshot.read(path) or b""
    try:
        return digest(json.dumps(_for_installers(path, content, is_built), default=str))
    except (ValueError, AttributeError, TypeError, RecursionError):
        return snapshot.entries[path].content


def _for_installers(path: str, content: bytes, is_built: bool) -> Any:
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
    return manifest
