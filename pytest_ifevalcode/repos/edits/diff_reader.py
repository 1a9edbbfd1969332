"""Reads unified diffs as git and models write them, and the patches of OpenAI's tool."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from posixpath import basename

from ...core.contents import Kind
from .errors import EditError
from .hunks import Hunk
from .text import first_nonblank

NO_FILE = "/dev/null"
# Names may hold spaces, so the surest way to split the two is tried first.
_GIT_HEADERS = (
    re.compile(r"diff --git (?P<old>a/(?P<path>.*)) (?P<new>b/(?P=path))"),
    re.compile(r'diff --git (?P<old>"?a/.*?"?) (?P<new>"?b/.*)'),
    re.compile(r"diff --git (?P<old>\S+) (?P<new>\S+)"),
)
_OPENAI_HEADER = re.compile(r"\*\*\* (?P<action>Add|Update|Delete) File: (?P<name>.*)")
_MOVE = re.compile(r"(?:(?P<how>rename|copy) (?P<side>from|to)|\*\*\* Move to:) (?P<name>.*)")
_MODE = re.compile(r"(?P<what>new file mode|new mode|index \S+) (?P<mode>[0-7]{3,6})\s*")
_HERE_DOCUMENT = re.compile(r"""^\w[^<]*<<-? ?['"]?(?P<end>\w+)""")
_SIGNS = (" ", "+", "-", "\\")
# A line of a hunk, as opposed to an item of a list or a header.
_ADDED_OR_REMOVED = re.compile(r"\+(?![+ ] ?\S)|\+ {2}|-(?![- ])|- {2}")
_LONGEST_HEADER = 2200


@dataclass
class FileDiff:
    """One file's part of a diff. Its names are as written, and empty if it has no header."""

    old_name: str
    new_name: str
    hunks: list[Hunk] = field(default_factory=list)
    renames: bool = False
    copies: bool = False
    kind: Kind | None = None
    """What the new file is, if the diff says."""
    is_openai: bool = False

    @property
    def has_source(self) -> bool:
        """Whether the new file starts as another one."""
        return self.renames or self.copies


def starts_file_diff(lines: Sequence[str], index: int) -> bool:
    line = lines[index]
    return bool(_git_names(line) or _OPENAI_HEADER.fullmatch(line) or _has_names(lines, index))


class DiffReader:
    """Reads the lines of one block. Amid prose, a line with no sign ends a hunk."""

    def __init__(self, lines: Sequence[str], *, amid_prose: bool) -> None:
        self.diffs: list[FileDiff] = []
        self.stray_lines: list[str] = []
        """Lines that seem to add or remove something, but belong to no hunk."""
        self._amid_prose = amid_prose
        self._has_end_marker = any(line.startswith("*** End Patch") for line in lines)
        here_document = _HERE_DOCUMENT.search(first_nonblank(lines))
        self._here_document_end = here_document["end"] if here_document else None
        self._hunk: Hunk | None = None
        self._awaits_names = False
        self._is_open = not amid_prose
        """Whether a line with a sign would start a hunk, though no @@ line has come."""
        index = 0
        while index < len(lines):
            if _has_names(lines, index):
                self._read_names(lines[index], lines[index + 1])
                index += 2
            else:
                self._read_line(lines[index])
                index += 1

    def _start(self, diff: FileDiff) -> None:
        self.diffs.append(diff)
        self._hunk = None
        self._awaits_names = False
        self._is_open = True

    def _read_names(self, old_line: str, new_line: str) -> None:
        old_name = _unquote_name(old_line.removeprefix("--- "))
        new_name = _unquote_name(new_line.removeprefix("+++ "))
        if self._awaits_names and _may_describe(self.diffs[-1], old_name, new_name):
            self.diffs[-1].old_name = old_name
            self.diffs[-1].new_name = new_name
            self._awaits_names = False
            self._is_open = True
        else:
            self._start(FileDiff(old_name, new_name))

    def _read_line(self, line: str) -> None:
        git_names = _git_names(line)
        openai_header = _OPENAI_HEADER.fullmatch(line)
        if git_names:
            self._start(FileDiff(*git_names))
            self._awaits_names = True
        elif openai_header:
            action = openai_header["action"]
            name = openai_header["name"].strip()
            old_name = NO_FILE if action == "Add" else name
            new_name = NO_FILE if action == "Delete" else name
            self._start(FileDiff(old_name, new_name, is_openai=True))
        elif line.startswith("@@"):
            hunk = self._hunk
            if hunk is None or hunk.lines:  # several @@ lines in a row lead to one hunk
                hunk = self._start_hunk()
            hunk.read_header(line)
        elif self._hunk:
            self._read_in_hunk(line, self._hunk)
        elif not self._read_extended_header(line):
            self._read_outside_hunks(line)

    def _start_hunk(self) -> Hunk:
        if not self.diffs:
            self._start(FileDiff("", ""))
        diff = self.diffs[-1]
        self._hunk = Hunk(takes_first_match=diff.is_openai)
        self._awaits_names = False
        self._is_open = False
        diff.hunks.append(self._hunk)
        return self._hunk

    def _read_in_hunk(self, line: str, hunk: Hunk) -> None:
        if line.startswith("*** End of File"):
            hunk.is_at_end = True
        if line == "...":  # the model leaves out a stretch of context
            self._start_hunk()
        elif self._continues(line, hunk):
            # Context may have lost its leading space.
            hunk.lines.append(line if line.startswith(_SIGNS) else f" {line}")
        else:
            self._hunk = None

    def _continues(self, line: str, hunk: Hunk) -> bool:
        if line.startswith(("*** End ", "diff -", "Index: ")) or line == self._here_document_end:
            return False
        is_delimited = not self._amid_prose or (self.diffs[-1].is_openai and self._has_end_marker)
        if is_delimited or not line:
            return True
        is_list_item = line.startswith("- ") and hunk.lines[-1:] == [" "]
        if line == "-- " or is_list_item:
            # Once the hunk has its stated length, this is a mail's signature or a list in prose.
            return hunk.stated_count is None or len(hunk.old) < hunk.stated_count
        return line.startswith(_SIGNS)

    def _read_extended_header(self, line: str) -> bool:
        """Return whether the line is one of those between a file's first line and its hunks."""
        if not self.diffs or self.diffs[-1].hunks:
            return False
        diff = self.diffs[-1]
        if line.startswith(("GIT binary patch", "Binary files ")):
            raise EditError(f"{diff.new_name}: a change to a binary file cannot be applied")
        mode = _MODE.fullmatch(line)
        move = _MOVE.fullmatch(line)
        if mode:
            kind = _kind_of(mode["mode"], diff.new_name)
            # The mode on an index line is the old one. It matters only in that it shows a link.
            if kind == "link" or not mode["what"].startswith("index"):
                diff.kind = kind
        if line.startswith("new file"):
            diff.old_name = NO_FILE
        elif line.startswith("deleted file"):
            diff.new_name = NO_FILE
        elif move:
            diff.copies = move["how"] == "copy"
            diff.renames = not diff.copies
            if move["side"] == "from":
                diff.old_name = f"a/{_unquote_name(move['name'])}"
            else:
                diff.new_name = f"b/{_unquote_name(move['name'])}"
        return bool(mode or move) or line.startswith(("new file", "deleted file"))

    def _read_outside_hunks(self, line: str) -> None:
        if self._amid_prose and line in ("", "-- "):
            self._is_open = False
        elif self._is_open and line.startswith((" ", "+", "-")):
            self._start_hunk().lines.append(line)
        elif self.diffs and _ADDED_OR_REMOVED.match(line):
            self.stray_lines.append(line)


def _git_names(line: str) -> tuple[str, str] | None:
    if not line.startswith("diff --git ") or len(line) > _LONGEST_HEADER:
        return None
    for pattern in _GIT_HEADERS:
        match = pattern.fullmatch(line)
        if match:
            return _unquote_name(match["old"]), _unquote_name(match["new"])
    return None


def _has_names(lines: Sequence[str], index: int) -> bool:
    """Tell whether a `---` and `+++` header starts here, and not a removed line of dashes."""
    old, new, following = [*lines[index : index + 3], "", ""][:3]
    if not old.startswith("--- ") or not new.startswith("+++ "):
        return False
    if following.startswith("@@") or old.startswith(("--- a/", '--- "a/')):
        return True
    old_name = old.removeprefix("--- ")
    new_name = new.removeprefix("+++ ")
    return old_name == new_name or NO_FILE in (old_name, new_name)


def _may_describe(diff: FileDiff, old_name: str, new_name: str) -> bool:
    """Whether the two names may belong to this diff.

    After a header with no hunks, such as a change of mode, the names may start another file.
    """
    paths = (diff.old_name, diff.new_name)
    if not (diff.kind or diff.has_source or NO_FILE in paths):
        return True
    file_names = {basename(path) for path in paths if path != NO_FILE}
    return basename(old_name) in file_names or basename(new_name) in file_names


def _unquote_name(raw_name: str) -> str:
    """Read a file's name, less any date after a tab, and undo git's C-style quoting."""
    name = raw_name.partition("\t")[0].strip()
    if len(name) < 2 or not name.startswith('"') or not name.endswith('"'):
        return name
    try:
        return codecs.decode(name[1:-1].encode(), "unicode_escape").encode("latin-1").decode()
    except UnicodeError:
        raise EditError(f"the name {name[:200]} cannot be read") from None


def _kind_of(mode: str, name: str) -> Kind:
    if mode == "160000":
        raise EditError(f"{name}: a change to a submodule cannot be applied")
    if mode == "120000":
        return "link"
    return "executable" if int(mode, 8) & 0o100 else "file"
