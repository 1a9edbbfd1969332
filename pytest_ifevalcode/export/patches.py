"""Writes patches that `git apply` takes.

The diffs in a results file are made to be read. They lack some of git's headers, and they leave
out what is binary, is not UTF-8 or is very long.
"""

import base64
import re
import string
import zlib
from collections.abc import Mapping

from ..core.contents import GIT_MODES, Link
from ..core.objects import name_of
from ..core.verifier import FileChange
from ..repos.edits.rendering import as_diff

# What `as_diff` writes for a binary file, of lines left out, or of bytes that are not UTF-8.
_LOSS = re.compile(r"^Binary files differ$|^\[\.\.\.\]$|[\ufffd\ud800-\udfff]", re.MULTILINE)
# Each matches a file's first line, by the lines that follow it.
_NEW_SCRIPT = re.compile(r"^diff --git .*\n(?=--- /dev/null\n.*\n@@.*\n\+#!)", re.MULTILINE)
_NEW_FILE = re.compile(r"^diff --git .*\n(?=--- /dev/null\n)", re.MULTILINE)
_DELETED_FILE = re.compile(r"^diff --git .*\n(?=--- .*\n\+\+\+ /dev/null\n)", re.MULTILINE)
_NO_BLOB = "0" * 40
# In a binary patch, a letter gives the number of bytes in its line.
_LENGTHS = string.ascii_uppercase + string.ascii_lowercase


def is_whole(diff: str) -> bool:
    """Tell whether a diff that `as_diff` wrote holds every byte of its change."""
    return not _LOSS.search(diff)


def with_git_headers(diff: str) -> str:
    """Add the modes by which git knows a new or a deleted file."""
    diff = _NEW_SCRIPT.sub(rf"\g<0>new file mode {GIT_MODES['executable']}\n", diff)
    diff = _NEW_FILE.sub(rf"\g<0>new file mode {GIT_MODES['file']}\n", diff)
    return _DELETED_FILE.sub(rf"\g<0>deleted file mode {GIT_MODES['file']}\n", diff)


def as_patch(files: Mapping[str, FileChange]) -> str:
    return "".join(_file_patch(path, files[path]) for path in sorted(files))


def _file_patch(path: str, change: FileChange) -> str:
    before = change.before
    after = change.after
    is_modified = before is not None and after is not None
    if is_modified and isinstance(before, Link) != isinstance(after, Link):
        removal = _file_patch(path, FileChange(before, None))
        return removal + _file_patch(path, FileChange(None, after))

    diff = with_git_headers(as_diff({path: change}))
    if is_whole(diff):
        return diff
    header, _, _ = diff.partition("\n--- ")
    old_blob = _NO_BLOB if before is None else name_of(before)
    new_blob = _NO_BLOB if after is None else name_of(after)
    return f"{header}\nindex {old_blob}..{new_blob}\nGIT binary patch\n{_literal(after or b'')}\n"


def _literal(content: bytes) -> str:
    packed = zlib.compress(content)
    lines = [f"literal {len(content)}\n"]
    for start in range(0, len(packed), len(_LENGTHS)):
        part = packed[start : start + len(_LENGTHS)]
        lines.append(f"{_LENGTHS[len(part) - 1]}{base64.b85encode(part, pad=True).decode()}\n")
    return "".join(lines)
