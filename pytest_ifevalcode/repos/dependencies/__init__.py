"""Finds the packages that an edit adds to a repository's manifests. A test run installs them.

The manifests are untrusted. Only names and versions are taken from them, so an entry that names a
URL, a git repository or a path outside the repository is left out, and so is a manifest that cannot
be read.
"""

import re
from collections.abc import Mapping

from ...core.jobs import Additions
from ...core.snapshots import Snapshot
from ...data.text import decode_text
from . import node, python
from .python import REQUIREMENTS_FILE

__all__ = ["REQUIREMENTS_FILE", "additions_of"]

# No test needs the packages of these folders' manifests.
_ASIDE = re.compile(
    r"(^|/)(docs?|examples?|(__)?fixtures?(__)?|test_?data|templates?|vendor|node_modules)/"
    r"|(^|/)(__)?tests?(__)?/(?!.*requirements)",
    re.IGNORECASE,
)


def additions_of(files: Mapping[str, str | bytes | None], snapshot: Snapshot) -> Additions:
    """Return what `files` require, and the snapshot's manifests do not."""
    edited = {}
    for path in filter(_is_manifest, files):
        content = files[path]
        edited[path] = content if isinstance(content, str) else decode_text(content)
    if not edited:
        return Additions()
    before = {}
    for path in filter(_is_manifest, snapshot.paths):
        before[path] = decode_text(snapshot.read(path))
    requirements, indexes = python.added_requirements(before, edited)
    node_before = node.requirements_in(before)
    node_after = node.requirements_in(before | edited)
    return Additions(
        python=tuple(sorted(requirements)),
        node=tuple(sorted(node_after.packages - node_before.packages)),
        links=tuple(sorted(node_after.links - node_before.links)),
        indexes=tuple(dict.fromkeys(indexes)),
        neighbours=tuple(sorted(python.added_neighbours(before, edited))),
    )


def _is_manifest(path: str) -> bool:
    return (python.is_manifest(path) or node.is_manifest(path)) and not _ASIDE.search(path)
