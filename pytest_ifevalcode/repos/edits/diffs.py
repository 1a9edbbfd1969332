"""Applies a diff to a draft: new, changed, moved and deleted files, with their modes."""

from collections.abc import Sequence

from ...core.contents import Link, mark_of, marked
from .blocks import ReplyBlock
from .diff_reader import NO_FILE, DiffReader, FileDiff, starts_file_diff
from .draft import WorkingCopy, safe_path
from .errors import EditError
from .hunks import Hunk, Patcher
from .labels import FileLabel, read_label
from .text import FileText

_DIFF_TAGS = ("diff", "patch", "udiff")
_LONGEST_LINK_TARGET = 1024


def is_diff(block: ReplyBlock, label: FileLabel) -> bool:
    if label.path and label.path.endswith((".diff", ".patch")):
        return False
    if block.is_fenced and block.first_line.startswith("@@ "):
        return True
    if block.tag in _DIFF_TAGS and any(line.startswith(("+", "-")) for line in block.lines):
        return True
    lines = block.lines
    if label.path:  # further down, a whole file may quote a diff
        lines = [line for line in lines if line.strip()][:3]
    return any(starts_file_diff(lines, index) for index in range(len(lines)))


def apply_diff(block: ReplyBlock, label: FileLabel, draft: WorkingCopy) -> None:
    reader = DiffReader(block.lines, amid_prose=not block.is_fenced)
    for line in reader.stray_lines[:1]:
        draft.note(line, "it stands outside the diff's hunks")
    diffs = []
    for diff in reader.diffs:
        if diff.old_name:
            _remove_prefixes(diff, draft)
            diffs.append(diff)
        elif _name_from_label(diff, block, label, draft):
            diffs.append(diff)

    # As in git, a file is moved or copied as it was before the diff, and may free its place.
    sources = {}
    for diff in diffs:
        if (diff.renames or diff.copies) and draft.meant(diff.old_name):
            diff.old_name = draft.existing(diff.old_name)
            sources[diff.old_name] = draft.content(diff.old_name)
    created: set[str] = set()
    remaining = []
    for diff in diffs:
        if diff.renames and diff.old_name in sources:
            draft.delete(diff.old_name)
        if diff.new_name == NO_FILE and diff.old_name not in created:
            draft.delete(draft.existing(diff.old_name))
        else:
            created.add(diff.new_name)
            remaining.append(diff)
    for diff in remaining:
        is_moved = diff.renames or diff.copies
        _apply_file_diff(diff, sources.get(diff.old_name) if is_moved else None, draft)


def _remove_prefixes(diff: FileDiff, draft: WorkingCopy) -> None:
    """Take off git's a/ and b/, unless a folder has that name."""
    is_one_name = diff.old_name == diff.new_name
    if is_one_name and draft.exists(diff.old_name):
        return
    if not diff.is_openai:
        diff.old_name = diff.old_name.removeprefix("a/")
    if not diff.is_openai or diff.renames:
        diff.new_name = diff.new_name.removeprefix("a/" if is_one_name else "b/")


def _name_from_label(
    diff: FileDiff, block: ReplyBlock, label: FileLabel, draft: WorkingCopy
) -> bool:
    """Give hunks that have no header the file that their label names. False if there is none."""
    if not any(hunk.old != hunk.new for hunk in diff.hunks):
        return False
    path = label.path or read_label("", block.lines[:1], draft).path
    if path is None:
        candidates = [*label.candidates, *list(draft.changes)[-1:]]
        path = next((path for path in candidates if _fits(diff.hunks, path, draft)), None)
    if path is not None:
        diff.old_name = diff.new_name = path
        return True
    if draft.changes or label.candidates or not block.first_line.startswith("@@"):
        # It may only show again what the reply does elsewhere.
        draft.note(block.first_line, "its hunks name no file, and fit none that is named nearby")
        return False
    raise EditError("a hunk of the diff names no file")


def _fits(hunks: Sequence[Hunk], written: str, draft: WorkingCopy) -> bool:
    path = draft.meant(written)
    if path is None:
        return not any(hunk.old for hunk in hunks)
    text = draft.text(path)
    if path in draft.changes and _is_already_applied(hunks, text):
        return False
    first_lines = "\n".join(hunks[0].old).rstrip().split("\n")
    return bool(text.places(first_lines))


def _is_already_applied(hunks: Sequence[Hunk], text: FileText) -> bool:
    return all(hunk.new and text.places(hunk.new) for hunk in hunks)


def _apply_file_diff(diff: FileDiff, moved_content: bytes | None, draft: WorkingCopy) -> None:
    only_adds = diff.hunks and not any("".join(hunk.old) for hunk in diff.hunks)
    if diff.new_name == NO_FILE:
        draft.delete(draft.existing(diff.old_name))
    elif moved_content is not None:
        draft.write(diff.new_name, _patched(diff, diff.old_name, moved_content, draft))
    elif diff.old_name == NO_FILE or (only_adds and not draft.meant(diff.old_name)):
        for hunk in diff.hunks:
            _add_every_line(hunk)
        draft.write(diff.new_name, _patched(diff, diff.new_name, b"", draft))
    else:
        _change_existing_file(diff, draft)


def _add_every_line(hunk: Hunk) -> None:
    """Mark each line of a new file as added: one without a plus has only lost it."""
    while hunk.lines and not hunk.lines[-1].strip():
        hunk.lines.pop()
    hunk.lines = [f"+{line[1:]}" if line[0] == " " else line for line in hunk.lines]


def _change_existing_file(diff: FileDiff, draft: WorkingCopy) -> None:
    is_moved = diff.renames or diff.copies
    if not is_moved and draft.exists(diff.new_name):
        diff.old_name = diff.new_name  # such as a.py.orig and a.py
    source = draft.existing(diff.old_name)
    if diff.old_name != diff.new_name:
        content = _patched(diff, source, draft.content(source), draft)
        if not diff.copies:
            draft.delete(source)
        draft.write(safe_path(diff.new_name), content)
        return
    if not diff.hunks and not diff.kind:
        draft.note(source, "the diff of this file has no hunk")
        return
    if diff.kind != "link":
        source = draft.followed(source)
    try:
        draft.write(source, _patched(diff, source, draft.content(source), draft))
    except EditError:
        # A reply may give the whole file, and then the same change as a diff.
        if source not in draft.changes or not _is_already_applied(diff.hunks, draft.text(source)):
            raise


def _patched(diff: FileDiff, path: str, content: bytes, draft: WorkingCopy) -> bytes:
    """Return the content with the hunks applied, marked with the kind that it then has."""
    text = FileText.of(content)
    patcher = Patcher(text)
    for number, hunk in enumerate(diff.hunks, 1):
        draft.count_edit()
        draft.spend(len(text.lines) * (1 + len(hunk.anchors)))
        try:
            patcher.add(hunk)
        except EditError as error:
            raise EditError(f"{path}: hunk {number} does not apply: {error}") from None
    patched = patcher.content()
    kind = diff.kind or mark_of(content)
    if kind != "link":
        return marked(patched, kind)
    target = patched.removesuffix(b"\n")
    if not target or b"\0" in target or len(target) > _LONGEST_LINK_TARGET:
        raise EditError(f"{path}: no link can lead to {target[:200]!r}")
    return Link(target)
