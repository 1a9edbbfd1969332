"""Finds the path that a fenced block stands under."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from .blocks import Block
    from .draft import Draft

_LONGEST_LINE = 400
_WORD = re.compile(r"[\w./\\@+\[\]$-]+")
_FILE_NAME = re.compile(r"(?:\S*[/\\])?(?:[^\s/:]*\.[A-Za-z]\w*|[A-Z][a-z]+file)|\S+/[\w-]+")
_BEFORE = re.compile(
    r"(?:[\s#>*`\"'/;-]*\s|[*`\"']*|<!--\s*)(?:\d+[.)]\s+)?[*`\"']*"
    r"(?:(?:(?:new|updated|modified) )?(?:file ?name|file ?path|file|path|title)\**\s*[:=])?"
    r"[\s*`\"']*",
    re.IGNORECASE,
)
_AFTER = re.compile(r"(?:[\s*`\"':]|\s\([\w ]+\)|-->|\*/)*$")
# Under a sentence that names a file, these show how to run it, or what it prints.
_SESSIONS = {"sh", "bash", "shell", "zsh", "console", "text", "output", "pycon"}


class Label(NamedTuple):
    path: str
    content: list[str]
    stands_alone: bool
    """The line holds the path and no sentence."""


def path_in(line: str, draft: Draft) -> str | None:
    """If the line is a path, but for markup and a word such as "File:"."""
    if len(line) > _LONGEST_LINE:
        return None
    before = _BEFORE.match(line)
    path = _AFTER.sub("", line[before.end() if before else 0 :])
    path = path.replace("\\_", "_")
    return path if draft.exists(path) or _FILE_NAME.fullmatch(path) else None


def label_of(block: Block, draft: Draft) -> Label | None:
    if not block.fenced:
        return None
    tag, *rest = re.split(r"[\s:]+", block.info, maxsplit=1)
    for line in (*rest, tag, block.above):
        if path := path_in(line, draft):
            return Label(path, block.lines, True)
    first = block.lines[0] if block.lines else ""
    if (path := path_in(first, draft)) and draft.exists(path):  # such as "# src/a.py"
        is_own = draft.text(path).places([first])[:1] == [0]
        return Label(path, block.lines if is_own else block.lines[1:], True)
    path = _mentioned(block.above[:_LONGEST_LINE], draft)
    if path and (tag.lower() not in _SESSIONS or path.endswith((".sh", ".txt"))):
        return Label(path, block.lines, False)
    return None


def _mentioned(sentence: str, draft: Draft) -> str | None:
    words = [word.rstrip(".") for word in _WORD.findall(sentence)]
    names = {word for word in words if _FILE_NAME.fullmatch(word)}
    known = {path for name in names if (path := draft.meant(name))}
    new = {name for name in names if "/" in name and "." in name and not draft.meant(name)}
    if not known and not new and re.search(r"\b(?:create|new|add)\b", sentence, re.IGNORECASE):
        new = {name for name in names if f"`{name}`" in sentence}
    found = known | new
    return found.pop() if len(found) == 1 else None
