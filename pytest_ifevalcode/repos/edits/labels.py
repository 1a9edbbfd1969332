"""Finds the file that a part of a reply is for, from its fence and the prose before it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from .text import nonblank
from .working_copy import WorkingCopy

_LONGEST_LINE = 400
_MOST_LINES_READ = 12
_MOST_WORDS_IN_A_NAME = 6

# What may stand before a path: a heading's, list's or comment's marks, and a word like "File:".
_MARKUP_BEFORE = re.compile(
    r"(?:[\s#>*`\"'/;-]*\s|[*`\"']*|<!--\s*)(?:\d+[.)]\s+)?[*`\"']*"
    r"(?P<keyword>(?:(?:new|updated|modified) )?(?:file ?name|file ?path|file|path|title"
    r"|文件\w{0,2})\**\s*[:=\uff1a])?[\s*`\"']*",
    re.IGNORECASE,
)
# What may follow it: a remark in brackets, a comment's end, quotes and a colon. This is matched
# against the reversed line, as a search for a line's end takes quadratic time.
_MARKUP_AFTER = re.compile(r"(?:\)[\w ,-]+\(\s|>--|/\*|[\s*`\"':])*")
_FILE_NAME = re.compile(
    r"""(?:\S*[/\\])?(?:
        [^\s/:]*\.[A-Za-z]\w*       # calc.py
        | \.[A-Za-z][\w.-]*         # .python-version
        | [a-z_-]{2,}\.\d           # calc.1
        | [A-Z][A-Za-z]+file        # Makefile
    ) | \S+/[\w-]+                  # bin/status
    """,
    re.VERBOSE,
)
# What models put before a path from the repository's root.
_ROOT = re.compile(r"[ab]/|path/to/|/(?:work/|repo/)?")
_CAPITALS = re.compile(r"[A-Z][A-Z_-]{2,}[A-Z\d]")
_LOWER_CASE_WORD = re.compile(r"[a-z][a-z\d_-]+")
_NAME_WITH_SPACES = re.compile(r"[\w./()&+' -]+\.[A-Za-z]\w*")
_WORD = re.compile(r"[\w./\\@+\[\]$-]+")
_QUOTED = re.compile(r"`([^`]+)`")
_CREATES = re.compile(r"\b(?:creat\w+|new|add\w*|save|put|write)\b", re.IGNORECASE)
# As in "a file named `x`" and "the `x` file".
_CALLED_A_FILE = re.compile(
    r"\b(?:file|script)(?: named| called)?,? `([\w.-]+)`|`([\w.-]+)` file\b"
)
# What a heading or a sentence starts with, and a file's name does not.
_PROSE_WORD = re.compile(
    r"""a | add(ed)? | after | also | an | and | answer | bash | becomes? | before | by | cat
    | changed? | changes | code | command | created? | diff | edit(ed)? | error | examples?
    | expected | explanation | file | final(ly)? | first | fix(ed)? | for | from | full | gives
    | here('s)? | i | important | in | input | inside | instead | into | is | json | modif(y|ied)
    | new | next | node | note | now | old | open | or | original | output | patch | prints
    | pytest | python3? | replace | results? | run | save | see | sh | solution | step | summary
    | tests? | text | the | then | this | to | updated? | usage | use | warning | with | yaml""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True)
class FileLabel:
    """What the text around a block says about its file."""

    path: str | None = None
    """The path that stands right above the block or on its fence, as the prompt asks."""
    heading: str | None = None
    """A path on a line of its own, with sentences between it and the block."""
    mentioned: Sequence[str] = ()
    """The files that the prose before the block names, the nearest first."""

    @property
    def candidates(self) -> list[str]:
        """The files that the block may be for, the likeliest first."""
        if self.path:
            return [self.path]
        return [self.heading, *self.mentioned] if self.heading else list(self.mentioned)


def read_label(info: str, prose: Sequence[str], files: WorkingCopy) -> FileLabel:
    """Read a block's file from the `info` after its fence, and from the `prose` before it."""
    lines = nonblank(prose)[-_MOST_LINES_READ:]
    tag, *attributes = re.split(r"[\s:]+", info, maxsplit=1)
    path = path_in(attributes[0], files) if attributes else None
    if lines and not path:
        path = path_in(lines[-1], files) or _plain_word(lines[-1], tag)
    if not path and re.search(r"[./]", tag):
        path = path_in(tag, files)
    if path:
        return FileLabel(path)

    # Only the nearest sentence can bring in a new file. Further up, a name may be an aside.
    mentioned = _files_named(lines[-1], files, may_be_new=True) if lines else []
    for line in reversed(lines[:-1]):
        mentioned += _files_named(line, files, may_be_new=False)
    if _FILE_NAME.fullmatch(tag):  # Dockerfile is both a language and a file
        mentioned.append(tag)
    return FileLabel(heading=_heading(lines, files), mentioned=list(dict.fromkeys(mentioned)))


def path_in(line: str, files: WorkingCopy) -> str | None:
    """Return the path if the line holds nothing else, but for markup and a word like "File:"."""
    if len(line) > _LONGEST_LINE:
        return None
    files.spend(len(line))
    before = _MARKUP_BEFORE.match(line)
    after = _MARKUP_AFTER.match(line[::-1])
    assert before and after  # all their parts are optional
    name = line[before.end() : len(line) - after.end()].replace("\\_", "_")
    if files.exists(name) or _is_file_name(name):
        return _without_root(name, files)
    if before["keyword"] and _WORD.fullmatch(name):
        return name
    is_quoted = bool(before["keyword"]) or f"`{name}`" in line or f'"{name}"' in line
    return name if _is_name_with_spaces(name, files, is_quoted=is_quoted) else None


def _without_root(name: str, files: WorkingCopy) -> str:
    root = _ROOT.match(name)
    if root is None or files.is_folder(root[0].rstrip("/")):
        return name
    rest = name[root.end() :]
    return rest if files.exists(rest) else name


def _is_file_name(word: str) -> bool:
    if _CAPITALS.fullmatch(word):  # VERSION, LICENSE
        return not _PROSE_WORD.fullmatch(word)
    return bool(_FILE_NAME.fullmatch(word)) and "://" not in word


def _plain_word(line: str, tag: str) -> str | None:
    """Take a line of one bare word, such as `configure`, for the name of a file."""
    word = line.strip()
    if _LOWER_CASE_WORD.fullmatch(word) and not _PROSE_WORD.fullmatch(word) and word != tag:
        return word
    return None


def _is_name_with_spaces(name: str, files: WorkingCopy, *, is_quoted: bool) -> bool:
    """Tell "notes/first steps.md" from "Now update cart.py"."""
    words = name.split()
    if not _NAME_WITH_SPACES.fullmatch(name) or not 1 < len(words) <= _MOST_WORDS_IN_A_NAME:
        return False
    if any(re.search(r"\.[A-Za-z]\w*$", word) for word in words[:-1]):
        return False
    if "/" in words[0]:
        return True
    if files.find(words[-1]):
        return False
    if is_quoted:
        return not _PROSE_WORD.fullmatch(words[0]) or "/" not in name
    return not any(_PROSE_WORD.fullmatch(word) for word in words)


def _heading(lines: Sequence[str], files: WorkingCopy) -> str | None:
    """Return the last path on a line of its own, unless a list or a later section rules it out."""
    for index in reversed(range(len(lines))):
        path = path_in(lines[index], files)
        if path:
            is_in_a_list = index > 0 and path_in(lines[index - 1], files)
            return None if is_in_a_list else path
        if re.match(r"#{1,3} ", lines[index]):
            return None
    return None


def _files_named(sentence: str, files: WorkingCopy, *, may_be_new: bool) -> list[str]:
    sentence = sentence[-_LONGEST_LINE:]
    quoted = _QUOTED.findall(sentence)
    names = []
    for name in quoted:
        if " " in name and path_in(f"`{name}`", files):
            names.append(name)
            sentence = sentence.replace(name, "")
    for word in _WORD.findall(sentence):
        names.append(word.rstrip("."))

    creates = bool(_CREATES.search(sentence))
    called_files = {before or after for before, after in _CALLED_A_FILE.findall(sentence)}
    existing = []
    new = []
    for name in names:
        is_file_name = " " in name or _is_file_name(name) or name in called_files
        path = files.find(name) if is_file_name or name in quoted else None
        if path:
            existing.append(path)
        elif is_file_name and "/" in name and "." in name:
            new.append(name)
        elif is_file_name and creates and name in quoted:
            # In "Add `MAX_SIZE` to `cart.py`", the word in capitals is no file.
            is_in_doubt = _CAPITALS.fullmatch(name) and name not in called_files
            if not is_in_doubt or re.search(rf"[Cc]reate `{name}`", sentence):
                new.append(name)
    return existing + new if may_be_new else existing
