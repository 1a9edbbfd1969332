"""Turns a chat model's reply, or a patch, into changes to a repository's files."""

from __future__ import annotations

from collections.abc import Collection

from .blocks import blocks_of
from .diffs import apply_diff, is_diff
from .draft import Draft, EditError, NoEdit, Read
from .labels import label_of
from .replacements import apply_replacements, has_replacements

__all__ = ["EditError", "NoEdit", "apply_patch", "apply_reply"]

MAX_CHARACTERS = 2_000_000


def apply_reply(text: str, read: Read, paths: Collection[str]) -> dict[str, bytes | None]:
    """The new content of each file that the reply edits, or None for one that it deletes."""
    if len(text) > MAX_CHARACTERS:
        raise EditError(f"a reply may have {MAX_CHARACTERS:,} characters")
    draft = Draft(read, paths)
    mentioned: dict[str, list[str]] = {}
    patched = False
    for block in blocks_of(text.encode(errors="replace").decode().replace("\r\n", "\n")):
        label = label_of(block, draft)
        path = label.path if label else None
        if has_replacements(block.lines):
            apply_replacements(block.lines, path, draft)
            patched = True
        elif is_diff(block.lines, path):
            apply_diff(block.lines, path, draft, amid_prose=not block.fenced)
            patched = True
        elif label and label.stands_alone:
            draft.write_lines(label.path, label.content)
        elif label:
            mentioned.setdefault(label.path, label.content)
    # A block under a sentence may be a mere excerpt or example, so any plainer edit counts over it.
    for path, lines in mentioned.items():
        if path not in draft.changes and not (patched and draft.exists(path)):
            draft.write_lines(path, lines)
    if not draft.changes:
        raise NoEdit("the reply holds no diff, no file under its path and no search and replace")
    return draft.changes


def apply_patch(text: str, read: Read, paths: Collection[str]) -> dict[str, bytes | None]:
    """As `apply_reply`, for the text of a patch file."""
    draft = Draft(read, paths)
    lines = text.replace("\r\n", "\n").split("\n")
    apply_diff(lines, None, draft, amid_prose=True)
    if not draft.changes:
        raise NoEdit("it holds no diff")
    return draft.changes
