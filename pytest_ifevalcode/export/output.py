"""What the formats share: safe names, output that never replaces anything, and the report."""

import contextlib
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..core.errors import InputError
from ..core.hashing import digest
from ..runs.run import ConversationKey, Run

_LONGEST_NAME = 80


@dataclass
class Exported:
    """What the user is told of an export."""

    lines: list[str] = field(default_factory=list)
    """What was written, and what the format has no place for."""
    gaps: list[str] = field(default_factory=list)
    """What should have been written and was not, with the cause."""


def safe_name(text: str) -> str:
    """Turn an untrusted id into a name for a file or an image, which no other id has.

    It is in lower case, since Docker asks for that and some file systems ignore case.
    """
    words = re.findall(r"[a-z0-9]+(?:(?:__|[._-])[a-z0-9]+)*", text.lower())
    name = "-".join(words)
    if name == text and 0 < len(name) <= _LONGEST_NAME:
        return name
    start = name[:_LONGEST_NAME].rstrip("._-") or "sample"
    return f"{start}-{digest(text)[:8]}"


def draw_suffix(variant: str, epoch: int) -> str:
    """Return what tells one conversation about a sample from the others, as part of a name."""
    suffix = f".{safe_name(variant)}" if variant else ""
    return f"{suffix}.epoch{epoch}" if epoch > 1 else suffix


def describe_key(key: ConversationKey) -> str:
    sample, variant, epoch = key
    name = f"{sample} ({variant})" if variant else sample
    return f"{name}, epoch {epoch}" if epoch > 1 else name


def describe_gaps(run: Run) -> list[str]:
    """Say what a run lacks altogether. An item with an error may still have a reply to export."""
    gaps = list(run.unfinished)
    if len(run.records) < run.selected:
        gaps.append(f"the run has only {len(run.records):,} of its {run.selected:,} items")
    return gaps


def require_new(path: Path) -> None:
    if os.path.lexists(path):
        raise InputError(f"{path}: it exists already; remove it, or save to another place")


@contextlib.contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a folder whose contents move to `path` once they are complete."""
    is_empty_folder = path.is_dir() and not any(path.iterdir())
    if not is_empty_folder:
        require_new(path)
    draft = path.resolve().with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        draft.mkdir(parents=True)
        yield draft
        path.mkdir(exist_ok=True)
        for child in draft.iterdir():
            child.rename(path / child.name)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
