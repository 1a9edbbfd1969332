"""Applies a diff to a working copy: new, changed, moved and deleted files, with their modes."""

from collections.abc import Sequence

from ...core.contents import Link, mark_as, mark_of
from .blocks import ReplyBlock
from .diff_reader import NO_FILE, DiffReader, FileDiff, starts_file_diff
from .errors import EditError
from .hunks import Hunk, Patcher
from .labels import FileLabel, read_label
from .text import FileText, nonblank, strip_trailing_blanks
from .working_copy import WorkingCopy, safe_path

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
        lines = nonblank(lines)[:3]
    return any(starts_file_diff(lines, index) for index in range(len(lines)))


def apply_diff(block: ReplyBlock, label: FileLabel, files: WorkingCopy) -> None:
    reader = DiffReader(block.lines, amid_prose=not block.is_fenced)
    if reader.stray_lines:
        files.note(reader.stray_lines[0], "it stands outside the diff's hunks")
    diffs = []
    for diff in reader.diffs:
        if diff.old_name:
            _remove_prefixes(diff, files)
            diffs.append(diff)
        elif _name_from_label(diff, block, label, files):
            diffs.append(diff)

    # As in git, a file is moved or copied as it was before the diff, and may free its path.
    sources = {}
    for diff in diffs:
        if diff.has_source and files.find(diff.old_name):
            diff.old_name = files.require(diff.old_name)
            sources[diff.old_name] = files.content(diff.old_name)
    created: set[str] = set()
    remaining = []
    for diff in diffs:
        if diff.renames and diff.old_name in sources:
            files.delete(diff.old_name)
        if diff.new_name == NO_FILE and diff.old_name not in created:
            files.delete(files.require(diff.old_name))
        else:
            created.add(diff.new_name)
            remaining.append(diff)
    for diff in remaining:
        source = sources.get(diff.old_name) if diff.has_source else None
        _apply_file_diff(diff, source, files)


def _remove_prefixes(diff: FileDiff, files: WorkingCopy) -> None:
    """Take off git's a/ and b/, unless a folder has that name."""
    is_one_name = diff.old_name == diff.new_name
    if is_one_name and files.exists(diff.old_name):
        return
    if not diff.is_openai:
        diff.old_name = diff.old_name.removeprefix("a/")
    if not diff.is_openai or diff.renames:
        diff.new_name = diff.new_name.removeprefix("a/" if is_one_name else "b/")


def _name_from_label(
    diff: FileDiff, block: ReplyBlock, label: FileLabel, files: WorkingCopy
) -> bool:
    """Give hunks that have no header the file that their label names. False if there is none."""
    if not any(hunk.old != hunk.new for hunk in diff.hunks):
        return False
    path = label.path or read_label("", block.lines[:1], files).path
    if path is None:
        candidates = [*label.candidates, *list(files.changes)[-1:]]
        path = next((path for path in candidates if _fits(diff.hunks, path, files)), None)
    if path is not None:
        diff.old_name = diff.new_name = path
        return True
    if files.changes or label.candidates or not block.first_line.startswith("@@"):
        # The block may only show again what the reply does elsewhere.
        files.note(block.first_line, "its hunks name no file, and fit none that is named nearby")
        return False
    raise EditError("a hunk of the diff names no file")


def _fits(hunks: Sequence[Hunk], raw_path: str, files: WorkingCopy) -> bool:
    path = files.find(raw_path)
    if path is None:
        return not any(hunk.old for hunk in hunks)
    text = files.text(path)
    if path in files.changes and _is_already_applied(hunks, text):
        return False
    first_lines = "\n".join(hunks[0].old).rstrip().split("\n")
    return bool(text.occurrences(first_lines))


def _is_already_applied(hunks: Sequence[Hunk], text: FileText) -> bool:
    return all(hunk.new and text.occurrences(hunk.new) for hunk in hunks)


def _apply_file_diff(diff: FileDiff, moved_content: bytes | None, files: WorkingCopy) -> None:
    only_adds = diff.hunks and not any("".join(hunk.old) for hunk in diff.hunks)
    if diff.new_name == NO_FILE:
        files.delete(files.require(diff.old_name))
    elif moved_content is not None:
        files.write(diff.new_name, _patched_content(diff, diff.old_name, moved_content, files))
    elif diff.old_name == NO_FILE or (only_adds and not files.find(diff.old_name)):
        for hunk in diff.hunks:
            _add_every_line(hunk)
        files.write(diff.new_name, _patched_content(diff, diff.new_name, b"", files))
    else:
        _change_existing_file(diff, files)


def _add_every_line(hunk: Hunk) -> None:
    """Mark each line of a new file as added: one without a plus has only lost it."""
    strip_trailing_blanks(hunk.lines)
    hunk.lines = [f"+{line[1:]}" if line[0] == " " else line for line in hunk.lines]


def _change_existing_file(diff: FileDiff, files: WorkingCopy) -> None:
    if not diff.has_source and files.exists(diff.new_name):
        diff.old_name = diff.new_name  # such as a.py.orig and a.py
    source = files.require(diff.old_name)
    if diff.old_name != diff.new_name:
        content = _patched_content(diff, source, files.content(source), files)
        if not diff.copies:
            files.delete(source)
        files.write(safe_path(diff.new_name), content)
        return
    if not diff.hunks and not diff.kind:
        files.note(source, "the diff of this file has no hunk")
        return
    if diff.kind != "link":
        source = files.follow_links(source)
    try:
        files.write(source, _patched_content(diff, source, files.content(source), files))
    except EditError:
        # A reply may give the whole file, and then the same change as a diff.
        if source not in files.changes or not _is_already_applied(diff.hunks, files.text(source)):
            raise


def _patched_content(diff: FileDiff, path: str, content: bytes, files: WorkingCopy) -> bytes:
    """Return the content with the hunks applied, marked with the kind that it then has."""
    text = FileText.of(content)
    patcher = Patcher(text)
    for number, hunk in enumerate(diff.hunks, 1):
        files.count_edit()
        files.spend(len(text.lines) * (1 + len(hunk.anchors)))
        try:
            patcher.add(hunk)
        except EditError as error:
            raise EditError(f"{path}: hunk {number} does not apply: {error}") from None
    patched = patcher.content()
    kind = diff.kind or mark_of(content)
    if kind != "link":
        return mark_as(patched, kind)
    target = patched.removesuffix(b"\n")
    if not target or b"\0" in target or len(target) > _LONGEST_LINK_TARGET:
        raise EditError(f"{path}: no link can lead to {target[:200]!r}")
    return Link(target)
