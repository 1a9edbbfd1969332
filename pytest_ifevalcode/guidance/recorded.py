"""What a results file keeps of the guidance, so that a later run can show how its own differs."""

import math

from ..core.snapshots import Snapshot
from ..data.text import decode_text
from .guides import is_guide
from .skills import is_skill

_BYTES_IN_A_TOKEN = 4
_MOST_CHARACTERS = 1_000_000
# Settings, hooks and scripts are left out, as any of them may hold a key.
_KEPT_ENDINGS = (".md", ".mdc", ".mdx", ".markdown", ".txt", ".rst", ".adoc", ".cursorrules")


def texts_to_keep(files: Snapshot) -> dict[str, str]:
    """Return the prose by its paths. If there is too much, guides and skills come first."""
    guides_and_skills = token_counts(files)
    remaining_paths = [path for path in _regular(files) if path not in guides_and_skills]
    texts = {}
    room = _MOST_CHARACTERS
    for path in [*guides_and_skills, *remaining_paths]:
        if not path.lower().endswith(_KEPT_ENDINGS):
            continue
        text = decode_text(files.read(path))
        if len(text) <= room:
            texts[path] = text
            room -= len(text)
    return texts


def token_counts(files: Snapshot) -> dict[str, int]:
    """Estimate the size of each guide and skill. Every model has a tokenizer of its own."""
    counts = {}
    for path in _regular(files):
        if is_guide(path) or is_skill(path):
            counts[path] = estimate_tokens(decode_text(files.read(path)))
    return counts


def estimate_tokens(text: str) -> int:
    return math.ceil(len(text.encode()) / _BYTES_IN_A_TOKEN)


def _regular(files: Snapshot) -> list[str]:
    return sorted(path for path, entry in files.entries.items() if entry.kind != "link")
