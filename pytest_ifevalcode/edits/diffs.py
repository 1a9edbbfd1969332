"""Unified diffs, as git and as models write them. A hunk is placed by its text, not its numbers."""

from __future__ import annotations

import codecs
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from .draft import Draft, EditError, Text, safe

_GIT = re.compile(r'diff --git ("?a/.*?"?) ("?b/.*)|diff --git (\S+) (\S+)')
_MOVE = re.compile(r"(?:(rename|copy) (from|to)|\*\*\* Move to:) (.*)")
# The headers of OpenAI's patch tool, which its models also write unasked.
_STARRED = re.compile(r"\*\*\* (Add|Update|Delete) File: (.*)")
_NUMBERS = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? ")
_NOWHERE = "/dev/null"


@dataclass
class _Hunk:
    header: str
    lines: list[str] = field(default_factory=list)

    @property
    def old(self) -> list[str]:
        return [line[1:] for line in self.lines if line[0] in " -"]


@dataclass
class _FileDiff:
    old: str
    new: str
    hunks: list[_Hunk] = field(default_factory=list)
    renames: bool = False
    copies: bool = False


def is_diff(lines: Sequence[str], path: str | None) -> bool:
    if path and path.endswith((".diff", ".patch")):
        return False
    if path:  # a file may quote a diff
        lines = [line for line in lines if line.strip()][:3]
        if lines and lines[0].startswith("@@"):
            return True
    return any(
        _GIT.fullmatch(line) or _STARRED.fullmatch(line) or _is_header(lines, n)
        for n, line in enumerate(lines)
    )


def apply_diff(lines: Sequence[str], path: str | None, draft: Draft, *, amid_prose: bool) -> None:
    for diff in list(_file_diffs(lines, path, amid_prose)):
        old, new = _without_prefixes(diff.old, diff.new, draft)
        if new == _NOWHERE:
            draft.write(draft.existing(old), None)
            continue
        only_adds = diff.hunks and not any(hunk.old for hunk in diff.hunks)
        if old == _NOWHERE or (only_adds and not draft.meant(old)):
            draft.write(new, _patched(new, Text([]), diff.hunks, draft))
            continue
        if not diff.renames and not diff.copies and draft.exists(new):
            old = new  # such as a.py.orig and a.py
        source = draft.existing(old)
        target = source if old == new else safe(new)
        content = _patched(source, draft.text(source), diff.hunks, draft)
        if target != source and not diff.copies:
            draft.write(source, None)
        draft.write(target, content)


def _is_header(lines: Sequence[str], n: int) -> bool:
    """A removed line may start with "-- ", so it takes both names, and then a hunk or the end."""
    old, new, after = [*lines[n : n + 3], "", ""][:3]
    if not (old.startswith("--- ") and new.startswith("+++ ")):
        return False
    return after.startswith("@@") or _NOWHERE in (old[4:], new[4:]) or old[:6] == "--- a/"


def _name(written: str) -> str:
    name = written.partition("\t")[0].strip()
    if len(name) > 1 and name[0] == name[-1] == '"':  # git writes other bytes as C does
        try:
            return codecs.decode(name[1:-1].encode(), "unicode_escape").encode("latin-1").decode()
        except UnicodeError:
            raise EditError(f"the name {name[:200]} cannot be read") from None
    return name


def _without_prefixes(old: str, new: str, draft: Draft) -> tuple[str, str]:
    if old == new and draft.exists(old):
        return old, new
    return old.removeprefix("a/"), new.removeprefix("a/" if old == new else "b/")


def _file_diffs(lines: Sequence[str], path: str | None, amid_prose: bool) -> Iterator[_FileDiff]:
    diff: _FileDiff | None = None
    hunk: _Hunk | None = None
    after_git = False
    for n, line in enumerate(lines):
        if n and _is_header(lines, n - 1):
            continue
        begun: _FileDiff | None = None
        if git := _GIT.fullmatch(line):
            old, new = (_name(each) for each in git.groups() if each)
            begun = _FileDiff(old, new)
        elif _is_header(lines, n):
            names = _name(line[4:]), _name(lines[n + 1][4:])
            if diff and after_git and not diff.hunks:
                diff.old, diff.new = names
            else:
                begun = _FileDiff(*names)
        elif starred := _STARRED.fullmatch(line):
            action, name = starred[1], starred[2].strip()
            old, new = (_NOWHERE if action == each else name for each in ("Add", "Delete"))
            begun = _FileDiff(old, new)
        elif line.startswith("@@"):
            if not (diff := diff or (_FileDiff(path, path) if path else None)):
                raise EditError("a hunk of the diff names no file")
            diff.hunks.append(hunk := _Hunk(line))
        elif diff and hunk is None and not diff.hunks and _read_header(line, diff):
            pass
        elif diff and not diff.hunks and line[:1] in (" ", "+", "-"):  # with no @@ before it
            diff.hunks.append(hunk := _Hunk("", [line]))
        elif hunk and _continues(line, hunk, amid_prose):
            hunk.lines.append(line if line[:1] in (" ", "+", "-", "\\") else f" {line}")
        else:
            hunk = None
        if begun:
            if diff:
                yield diff
            diff, hunk, after_git = begun, None, bool(git)
    if diff:
        yield diff


def _read_header(line: str, diff: _FileDiff) -> bool:
    if line.startswith(("GIT binary patch", "Binary files ")):
        raise EditError(f"{diff.new}: a change to a binary file cannot be applied")
    if line.startswith("new file mode"):
        diff.old = _NOWHERE
    elif line.startswith("deleted file mode"):
        diff.new = _NOWHERE
    elif move := _MOVE.fullmatch(line):
        diff.renames, diff.copies = move[1] != "copy", move[1] == "copy"
        if move[2] == "from":
            diff.old = f"a/{_name(move[3])}"
        else:
            diff.new = f"b/{_name(move[3])}"
    else:
        return False
    return True


def _continues(line: str, hunk: _Hunk, amid_prose: bool) -> bool:
    if line.startswith(("*** End ", "diff -", "Index: ")):
        return False
    if not amid_prose or not line:
        return True  # context may have lost its leading space
    if line == "-- " or (line.startswith("- ") and hunk.lines[-1:] == [" "]):
        # A mail's signature, or a list in the prose, if the hunk is as long as it said.
        numbers = _NUMBERS.match(hunk.header)
        return not numbers or len(hunk.old) < int(numbers[2] or 1)
    return line[0] in " +-\\"


def _patched(path: str, text: Text, hunks: Sequence[_Hunk], draft: Draft) -> bytes:
    removed: set[int] = set()
    added: dict[int, list[str]] = defaultdict(list)
    shift = reached = 0
    for number, hunk in enumerate(hunks, 1):
        draft.count_edit()
        while (
            hunk.lines and not hunk.lines[-1].strip() and not (hunk.old and text.places(hunk.old))
        ):
            hunk.lines.pop()  # blank lines that only part it from what follows
        if not hunk.lines:
            continue
        try:
            position, shift = _place(text, hunk, shift, reached)
        except EditError as error:
            raise EditError(f"{path}: hunk {number} does not apply: {error}") from None
        for previous, line in zip([" ", *hunk.lines], hunk.lines, strict=False):
            if line[0] == "\\":
                text.ends_in_newline = previous[0] == "-"
            elif line[0] == "+":
                added[position].append(line[1:])
            else:
                if line[0] == "-":
                    if position in removed:
                        raise EditError(f"{path}: two hunks change line {position + 1}")
                    removed.add(position)
                position += 1
        reached = position
    lines = []
    for position in range(len(text.lines) + 1):
        lines += text.as_own(added.get(position, ()))
        lines += [] if position in removed else text.lines[position : position + 1]
    text.lines = lines
    return text.content()


def _place(text: Text, hunk: _Hunk, shift: int, reached: int) -> tuple[int, int]:
    """Where the hunk starts, and how far that is from where it says."""
    numbers = _NUMBERS.match(hunk.header)
    if not hunk.old:
        if text.lines and not (numbers and int(numbers[1]) <= len(text.lines)):
            raise EditError("it has no context, and names no line of the file")
        return int(numbers[1]) if numbers and text.lines else 0, shift
    places = text.places(hunk.old)
    if not places:
        raise EditError(text.first_absent(hunk.old))
    stated = int(numbers[1]) - 1 if numbers else -1
    anchor = "" if numbers else hunk.header.strip("@ .")
    under = next((n for n, line in enumerate(text.lines) if anchor and anchor in line), None)
    for candidates in (
        places,
        [each for each in places if numbers and each == stated + shift],
        [each for each in places if under is not None and each >= under][:1],
        [each for each in places if reached and each >= reached],
    ):
        if len(candidates) == 1:
            return candidates[0], candidates[0] - stated if numbers else shift
    raise EditError(f"its context is in {len(places)} places, and not at the line that it names")
