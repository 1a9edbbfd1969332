"""Makes a team's own files part of the label under which replies are cached."""

import glob
import os
from collections.abc import Sequence
from pathlib import Path

from ..core.errors import InputError
from ..core.hashing import digest
from .settings import Settings

_FLAG = "--ifevalcode-revision-from"


def with_files_in_revision(settings: Settings, root: Path) -> Settings:
    """Names count from `root`, so that every checkout gets the same label."""
    if not settings.model.revision_from:
        return settings
    # With what a run writes in the label, no run would find the replies of the one before.
    outputs = [settings.cache.folder, *settings.output.files]
    if settings.gate.compare:
        outputs.append(settings.gate.compare)
    hashes = {}
    for pattern in settings.model.revision_from:
        paths = [path for path in _files_matching(pattern) if not _is_output(path, outputs)]
        if not paths:  # a mistyped pattern would keep the old replies for ever
            raise InputError(f"{_FLAG}: no file matches {os.path.relpath(pattern)}")
        for path in paths:
            try:
                hashes[os.path.relpath(path, root)] = digest(path.read_bytes())
            except OSError as error:
                raise InputError(f"{_FLAG}: cannot read {path}: {error.strerror}") from None
    revision = f"{settings.model.revision} files {digest(hashes)[:12]}"
    return settings.with_options(revision=revision.lstrip())


def _files_matching(pattern: str) -> list[Path]:
    """List the files that a pattern matches. A folder stands for all that is in it."""
    names = glob.glob(pattern, recursive=True)
    names += glob.glob(os.path.join(pattern, "**"), recursive=True)
    return [Path(name) for name in names if os.path.isfile(name)]


def _is_output(path: Path, outputs: Sequence[Path]) -> bool:
    if "__pycache__" in path.parts:
        return True
    return any(path.resolve().is_relative_to(output.resolve()) for output in outputs)
