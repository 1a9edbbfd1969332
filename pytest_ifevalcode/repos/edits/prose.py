"""Notes, for the verdict, what looks like an edit but stands outside any fence."""

import re
from collections.abc import Sequence

from .labels import path_in, read_label
from .text import nonblank
from .working_copy import WorkingCopy

# A tool call that was written out as text, or a hunk that has lost its file.
_OTHER_FORM_OF_EDIT = re.compile(
    r"\s*(?:<\w+ (?:path|file|file_?name|file_?path)=|<(?:path|old_str|old_string)>|@@ -\d)"
)
# A line that starts as code does: a definition, an import, an assignment, or a block's opening.
_CODE = re.compile(
    r"""(?:async[ ])?def[ ]\w+\( | class[ ]\w+[(:] | from[ ][\w.]+[ ]import[ ] | \#include | \#!/
    | (?:import|package)[ ][\w.]+$ | (?:(?:export|const|let|var)[ ])*[\w.]+[ ]?=[ ]?\S
    | (?:\w.*)?\{$ | (?:import|export|use|package)[ ].*;$""",
    re.VERBOSE,
)
_LINES_LOOKED_BACK = 12


def note_edits_in_prose(lines: Sequence[str], files: WorkingCopy) -> None:
    other_forms = [line for line in lines if _OTHER_FORM_OF_EDIT.match(line)]
    for line in other_forms:
        files.note(line, "it is in none of the forms that an edit may have")
    if not other_forms:
        note_unfenced_files(lines, files)


def note_unfenced_files(lines: Sequence[str], files: WorkingCopy) -> None:
    """Note each file that the reply gives without a fence.

    Such a file is not written, as nothing tells where it ends and the prose goes on.
    """
    after_code = 0
    is_in_patch = False
    for index, line in enumerate(lines):
        if line.startswith(("*** Begin Patch", "*** End Patch")):
            is_in_patch = line.startswith("*** Begin")
        if is_in_patch:
            continue
        path = _file_of(line, lines[max(index - _LINES_LOOKED_BACK, after_code) : index], files)
        if path or _CODE.match(line):
            after_code = index + 1
        if path:
            files.note(line, f"it seems to be for {path}, but is in no code block")


def _file_of(line: str, above: Sequence[str], files: WorkingCopy) -> str | None:
    """Return the file named above, if the line is code or is the first line of that file."""
    if _CODE.match(line):
        candidates = read_label("", above, files).candidates
        return candidates[0] if candidates else None
    above = nonblank(above)
    path = path_in(above[-1], files) if above and line.strip() else None
    if path and files.exists(path) and files.text(path).lines[:1] == [line]:
        return path
    return None
