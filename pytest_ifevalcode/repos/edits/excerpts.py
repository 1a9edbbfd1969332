"""Tells a new version of a whole file from an excerpt of it. `WholeFiles` calls these.

Throughout, `old` is the file's lines and `new` is the block's.
"""

import re
from collections.abc import Sequence

from .text import find_lines, first_nonblank, indentation

COMMENT = re.compile(r"\s*(?:#|//|/\*|\{/\*|<!--|--)\s")
# What a comment says in place of code that is left out.
_OMISSION = re.compile(
    r"^\W*(?:\.\.\.|…)|\brest of (?:the |your )?(?:file|code|class|module)"
    r"|\bexisting (?:code|imports|methods|functions)\W*(?:$|here|unchanged)"
    r"|\b(?:remains?|stays?) (?:the same|unchanged)\W*$",
    re.IGNORECASE,
)
SAYS_QUOTED = re.compile(
    r"\b(?:unchanged|no changes?|nothing|already|current(?:ly)?|original|excerpt|for reference"
    r"|as it is|as is|before|the (?:bug|problem|issue))\b",
    re.IGNORECASE,
)
SAYS_WHOLE = re.compile(
    r"\b(?:full|whole|complete|entire|rewritten|overwrite|new contents?|the contents? of)\b"
    r"(?! (?:function|method|class))|\breplace `?[\w./-]+\.\w+`? with",
    re.IGNORECASE,
)
_SAYS_ADDITION = re.compile(r"\b(?:add|append|insert)\b", re.IGNORECASE)
_DEFINITION = re.compile(
    r"\b(?:def|class|function|func|fn|struct|interface|enum) (?P<definition>\w+)"
    r"|^(?:export )?(?:const |let |var )?(?P<variable>\w+) ="
)
_IMPORT = re.compile(r"(?:import|from|use|using|#include)\s")


def bare_lines(lines: Sequence[str]) -> list[str]:
    """Return the lines that are not blank, without their indentation."""
    return [line.strip() for line in lines if line.strip()]


def share_kept(old: Sequence[str], new: Sequence[str]) -> float:
    old_lines = set(bare_lines(old))
    return len(old_lines.intersection(bare_lines(new))) / max(len(old_lines), 1)


def is_quotation(old: Sequence[str], new: Sequence[str]) -> bool:
    """Whether the block is a stretch of the file as it is, and not all of it."""
    old_lines = bare_lines(old)
    new_lines = bare_lines(new)
    return 0 < len(new_lines) < len(old_lines) and bool(find_lines(new_lines, old_lines))


def is_start_or_end(old: Sequence[str], new: Sequence[str]) -> bool:
    """Whether the block is the file's first or last lines, and could be a file by itself."""
    old_lines = [line.rstrip() for line in old if line.strip()]
    new_lines = [line.rstrip() for line in new if line.strip()]
    if is_plainly_a_part(old, new_lines):
        return False
    return new_lines in (old_lines[: len(new_lines)], old_lines[-len(new_lines) :])


def is_plainly_a_part(old: Sequence[str], new: Sequence[str]) -> bool:
    """Whether the block starts inside something, or has a comment in place of what it omits."""
    old_lines = bare_lines(old)
    omitted = set(old_lines).difference(bare_lines(new))
    if len(omitted) < 2 and len(bare_lines(new)) >= len(old_lines):
        return False
    if indentation(first_nonblank(new)) and not indentation(first_nonblank(old)):
        return len(bare_lines(new)) < len(old_lines)
    comments = {line.strip() for line in new if COMMENT.match(line)}.difference(old_lines)
    return share_kept(old, new) < 0.8 and any(_OMISSION.search(line[:400]) for line in comments)


def is_whole(old: Sequence[str], new: Sequence[str], sentence: str) -> bool:
    """Whether a block that is only near a file's name is a new version of all of it."""
    old_lines = bare_lines(old)
    new_lines = bare_lines(new)
    if not old_lines:
        return True
    if not new_lines or is_plainly_a_part(old, new):
        return False
    if SAYS_WHOLE.search(sentence):
        return True
    if _lacks_imports(old, new):
        return False
    size = len(new_lines) / len(old_lines)
    definitions = _definitions(old)
    if definitions and definitions <= _definitions(new):
        return size >= 0.25
    if (new_lines[0], new_lines[-1]) == (old_lines[0], old_lines[-1]):
        return size >= 0.5
    if share_kept(old, new) >= 1 / 3:
        return size >= 0.8
    is_tiny = len(old_lines) <= 3 and not definitions
    return is_tiny and size >= 0.8 and not _SAYS_ADDITION.search(sentence)


def _definitions(lines: Sequence[str]) -> set[str]:
    names = set()
    for line in lines:
        match = None if COMMENT.match(line) else _DEFINITION.search(line)
        if match:
            names.add(match["definition"] or match["variable"])
    return names


def _lacks_imports(old: Sequence[str], new: Sequence[str]) -> bool:
    """Whether the block has no import, though it uses a name that the file imports."""
    if any(_IMPORT.match(line) for line in new):
        return False
    imported = set()
    for line in old:
        if _IMPORT.match(line):
            imported.update(re.findall(r"\w+", line.rpartition("import ")[2]))
    return not imported.isdisjoint(re.findall(r"\w+", "\n".join(new)))
