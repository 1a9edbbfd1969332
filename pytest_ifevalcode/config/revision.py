"""Makes a team's own files part of the label under which replies are cached."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..core.errors import InputError
from ..core.hashing import digest
from .settings import Settings


def with_files_in_revision(settings: Settings, root: Path) -> Settings:
    """Names count from `root`, so that every checkout gets the same label."""
    if not settings.revision_from:
        return settings
    files = {}
    for pattern in settings.revision_from:
        found = [path for path in _matches(pattern) if not _is_made_by_runs(path, settings)]
        if not found:  # a mistyped pattern would keep the old replies for ever
            raise InputError(f"no file matches {os.path.relpath(pattern)}")
        for path in found:
            try:
                files[os.path.relpath(path, root)] = digest(path.read_bytes())
            except OSError as error:
                raise InputError(f"cannot read {path}: {error.strerror}") from None
    return replace(settings, revision=f"{settings.revision} files {digest(files)[:12]}".lstrip())


def _matches(pattern: str) -> Iterator[Path]:
    """A folder stands for all that is in it."""
    for each in (pattern, os.path.join(pattern, "**")):
        yield from filter(Path.is_file, map(Path, glob.iglob(each, recursive=True)))


def _is_made_by_runs(path: Path, settings: Settings) -> bool:
    """With these in the label, no run would find the replies of the one before."""
    outputs = (
        settings.cache_dir,
        settings.save,
        settings.compare,
        settings.html,
        settings.markdown,
    )
    return "__pycache__" in path.parts or any(
        each and path.resolve().is_relative_to(each.resolve()) for each in outputs
    )
