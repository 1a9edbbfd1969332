"""Turns a chat model's reply, or a patch, into changes to a repository's files.

`blocks` cuts a reply up, and `labels` finds the file that each part is for. The part is then read
by `diffs`, `replacements` or `whole_files`, which all write to one `WorkingCopy`.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from .blocks import ReplyBlock, blocks_of
from .diffs import apply_diff, is_diff
from .errors import EditError, NoEdit
from .labels import FileLabel, path_in, read_label
from .prose import note_edits_in_prose, note_unfenced_files
from .replacements import SEARCH, apply_replacements, has_replacements
from .whole_files import WholeFiles
from .working_copy import Read, WorkingCopy

__all__ = ["AppliedReply", "EditError", "NoEdit", "apply_patch", "apply_reply"]

MAX_CHARACTERS = 2_000_000
MAX_LINES = 50_000
_MOST_NOTES = 10


class AppliedReply(NamedTuple):
    changes: dict[str, bytes | None]
    """The new content of each file that the reply edits, or None for one that it deletes."""
    notes: list[str]
    """A sentence for the verdict on each part that looks like an edit, and was not applied."""


def apply_reply(text: str, read: Read, paths: Collection[str]) -> AppliedReply:
    """Apply a reply's edits. Raises `EditError` if one does not fit, or `NoEdit` if it has none."""
    if len(text) > MAX_CHARACTERS:
        raise EditError(f"a reply may have {MAX_CHARACTERS:,} characters")
    if text.count("\n") > MAX_LINES:
        raise EditError(f"a reply may have {MAX_LINES:,} lines")
    text = text.encode(errors="replace").decode()  # JSON can hold half of a surrogate pair
    files = WorkingCopy(read, paths)
    whole_files = WholeFiles(files)
    for block in blocks_of(_lines(text), files):
        _apply_block(block, files, whole_files)
    whole_files.finish()

    notes = files.notes[:_MOST_NOTES]
    if len(files.notes) > _MOST_NOTES:
        notes.append(f"{len(files.notes) - _MOST_NOTES} more parts were not applied.")
    if files.changes:
        return AppliedReply(files.changes, notes)
    raise NoEdit("the reply holds no diff, no file under its path and no search and replace", notes)


def apply_patch(text: str, read: Read, paths: Collection[str]) -> dict[str, bytes | None]:
    """Return the changes that a patch file makes, such as a sample's reference."""
    files = WorkingCopy(read, paths, is_limited=False)
    apply_diff(ReplyBlock(_lines(text)), FileLabel(), files)
    if not files.changes:
        raise NoEdit("it holds no diff")
    return files.changes


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").split("\n")


def _apply_block(block: ReplyBlock, files: WorkingCopy, whole_files: WholeFiles) -> None:
    label = read_label(block.info, block.prose, files)
    if block.is_an_alternative and _is_for_an_edited_file(block, label, files, whole_files):
        files.note(block.first_line, "it is given as an alternative")
    elif has_replacements(block.lines) and not _is_new_file(block, label, files):
        other_lines = apply_replacements(block.lines, label, files)
        rest = replace(block, lines=other_lines, is_fenced=False)
        if is_diff(rest, FileLabel()):
            apply_diff(rest, label, files)
        else:
            note_edits_in_prose(other_lines, files)
    elif is_diff(block, label):
        apply_diff(block, label, files)
        if not block.is_fenced:
            note_unfenced_files(block.lines, files)
    elif block.is_fenced:
        whole_files.add(block, label)
    else:
        note_edits_in_prose(block.lines, files)


def _is_for_an_edited_file(
    block: ReplyBlock, label: FileLabel, files: WorkingCopy, whole_files: WholeFiles
) -> bool:
    """Tell whether the block names a file that the reply has already edited.

    The prose may weigh an alternative, and then go on to the edit of another file.
    """
    edited = {*files.changes, *whole_files.waiting_paths}
    names = list(label.candidates)
    for line in block.lines[:3]:
        name = path_in(line.removeprefix("--- "), files)
        if name and " " not in name:
            names = [name]
    if not names:
        return bool(edited)
    return files.find(names[0]) in edited


def _is_new_file(block: ReplyBlock, label: FileLabel, files: WorkingCopy) -> bool:
    """Whether the block is a whole new file, which only quotes the search-and-replace markers."""
    if label.path is None or files.find(label.path):
        return False
    return not SEARCH.fullmatch(block.first_line) and not path_in(block.first_line, files)
