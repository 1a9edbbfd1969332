"""Cuts a reply into its fenced blocks and the prose between them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .labels import path_in, read_label
from .replacements import REPLACE, SEARCH
from .text import first_nonblank, nonblank
from .working_copy import WorkingCopy

_FENCE = re.compile(r"(?P<indent>[ \t]*)(?P<marks>`{3,}+|~{3,}+)(?P<info>[^`]*)")
_QUOTED = re.compile(r"""'[^']*'|"[^"]*" """, re.VERBOSE)
# As in "Use ```x```", where the last marks close a span and not the block.
_OPENS_SPAN = re.compile(r"(?:^\W?|\s\(?)(?:```|~~~)\S")
_DIFF_START = ("diff ", "--- ", "@@", "*** ")
_DOCUMENT_TAGS = ("markdown", "md", "mdx")
_DOCUMENT_SUFFIXES = (".md", ".mdx", ".mdc", ".markdown", ".rst", ".txt", "README")
_SUFFIXES_WITH_LONG_STRINGS = (".py", ".pyi", ".toml", ".java", ".kt", ".swift", ".cs", ".sh")
# Triple quotes, the start of a here-document, a short string, or a comment.
_STRING_OR_COMMENT = re.compile(
    r"""(?P<quotes>\"{3}|'{3}) | <<-?[ ]?['"]?(?P<word>[A-Z]{3,})['"]?(?=\s*(?:$|[>|]))
    | "(?:\\.|[^"\\])*"? | '(?:\\.|[^'\\])*'? | \#.*""",
    re.VERBOSE,
)
# These open a sentence. In "Add an alternative constructor", the word tells nothing.
_OFFERS_ALTERNATIVE = re.compile(
    r"(?:^|[.!?] )[#*_> (]*(?:alternatively|as an alternative|alternative\W*$"
    r"|(?:here is |here's )?(?:an |another |one )?alternative (?:is|would|approach|solution|fix))",
    re.IGNORECASE,
)
_LONGEST_LINE_SCANNED = 2000
_STEPS_FOR_A_LINE = 10


@dataclass(frozen=True)
class ReplyBlock:
    lines: list[str]
    is_fenced: bool = False
    info: str = ""
    """What follows the opening fence."""
    prose: Sequence[str] = ()
    """For a fenced block, the lines between it and the one before."""

    @property
    def tag(self) -> str:
        """The language that the fence names, in lower case."""
        return re.split(r"[\s:]", self.info)[0].lower()

    @property
    def first_line(self) -> str:
        return first_nonblank(self.lines)

    @property
    def is_an_alternative(self) -> bool:
        """Whether the prose just above offers it in place of an earlier edit."""
        above = nonblank(self.prose)[-2:]
        return any(_OFFERS_ALTERNATIVE.search(line[:_LONGEST_LINE_SCANNED]) for line in above)


def blocks_of(
    lines: Sequence[str], files: WorkingCopy, *, may_unwrap: bool = True
) -> Iterator[ReplyBlock]:
    """Yield the prose and the fenced blocks in turn. `files` tells which words are paths."""
    prose: list[str] = []
    position = 0
    in_replacement = False
    in_patch = False
    while position < len(lines):
        line = lines[position]
        in_replacement = _is_in_replacement(line, in_replacement)
        in_patch = _is_in_patch(line, in_patch)
        opening = None if in_replacement or in_patch else _FENCE.fullmatch(line)
        if opening is None:
            prose.append(line)
            position += 1
            continue
        files.count_block()
        yield ReplyBlock(prose)
        end = _Fence(lines, position, opening, prose, files).end()
        inside = list(lines[position + 1 : end])
        last_line = _before_glued_fence(lines[end], opening["marks"]) if end < len(lines) else ""
        if last_line:
            inside.append(last_line)
        inside = [line.removeprefix(opening["indent"]) for line in inside]
        block = ReplyBlock(inside, is_fenced=True, info=opening["info"].strip(), prose=prose)
        position = end + 1
        prose = []
        if _is_next_blocks_path(block, lines[position : position + 2], files):
            prose = inside
        elif may_unwrap and _is_wrapper(block, files):
            yield from blocks_of([*_path_above(block, files), *inside], files, may_unwrap=False)
        else:
            yield block
    yield ReplyBlock(prose)


def _before_glued_fence(line: str, marks: str) -> str:
    """Return the code of a line such as "return x```", or "" if the line is not of that kind."""
    code, fence, rest = line.rpartition(marks)
    if not fence or rest.strip() or _OPENS_SPAN.search(_QUOTED.sub("", code)):
        return ""
    # Behind a diff's sign or a comment's mark alone, a fence belongs to the file.
    return code.rstrip() if code.strip(" \t`~+-#/*>!") else ""


def _path_above(block: ReplyBlock, files: WorkingCopy) -> list[str]:
    path = read_label(block.info, block.prose, files).path
    return [f"File: {path}"] if path else []


def _is_next_blocks_path(block: ReplyBlock, following: Sequence[str], files: WorkingCopy) -> bool:
    """Whether the block holds only the next block's path, as some models write it."""
    if len(block.lines) != 1 or not _FENCE.fullmatch(first_nonblank(following)):
        return False
    return bool(path_in(block.lines[0], files)) and not _path_above(block, files)


def _is_wrapper(block: ReplyBlock, files: WorkingCopy) -> bool:
    """Whether the fence is a second one, around a file's own or around the whole reply."""
    holds_fence = any(_FENCE.fullmatch(line) for line in block.lines)
    if block.tag not in ("", *_DOCUMENT_TAGS) or not holds_fence:
        return False
    label = read_label(block.info, block.prose, files)
    if any(path.endswith(_DOCUMENT_SUFFIXES) for path in label.candidates):
        return False
    if label.path:
        return bool(_FENCE.fullmatch(block.first_line))
    return bool(block.tag) or bool(path_in(block.first_line, files))


def _is_in_replacement(line: str, was_in_replacement: bool) -> bool:
    """Follow whether a line is in a search-and-replace block, where a fence is only text."""
    if was_in_replacement:
        return not REPLACE.fullmatch(line)
    return bool(SEARCH.fullmatch(line))


def _is_in_patch(line: str, was_in_patch: bool) -> bool:
    """Whether the line belongs to an unfenced diff, where a line of context may be a fence."""
    if was_in_patch:
        return line[:1] in (" ", "+", "-", "@", "\\")
    return line.startswith(("@@", "*** Update File:"))


class _Fence:
    """Finds where a fenced block ends, which is hard when the file in it has fences too."""

    def __init__(
        self,
        lines: Sequence[str],
        start: int,
        opening: re.Match[str],
        prose: Sequence[str],
        files: WorkingCopy,
    ) -> None:
        self._lines = lines
        self._start = start
        self._opening = opening
        self._files = files
        info = opening["info"].strip()
        candidates = read_label(info, prose, files).candidates
        path = candidates[0] if candidates else ""
        first_line = first_nonblank(lines[start + 1 : start + 4])
        is_diff = info == "diff" or first_line.startswith(_DIFF_START)
        # A longer fence was chosen so that nothing inside could be taken for its end.
        is_ambiguous = opening["marks"] == "```" and not is_diff
        is_document = info in _DOCUMENT_TAGS or path.endswith(_DOCUMENT_SUFFIXES)
        self._is_document = is_ambiguous and is_document
        self._has_long_strings = is_ambiguous and path.endswith(_SUFFIXES_WITH_LONG_STRINGS)

    def end(self) -> int:
        """Return the index of the closing fence, or that of the reply's end if there is none."""
        end = self._closing(skip_strings=self._has_long_strings)
        if end is None and self._has_long_strings:
            end = self._closing(skip_strings=False)
        if end is None:
            end = len(self._lines)
            while end > self._start + 1 and not self._lines[end - 1].strip(" \t`"):
                end -= 1
        return end

    def _closing(self, *, skip_strings: bool) -> int | None:
        """Find the closing fence. One that is glued to a line of code is the last resort."""
        depth = 0
        in_replacement = False
        string_end = ""
        glued = None
        knows_strings = skip_strings or not self._has_long_strings
        for position in range(self._start + 1, len(self._lines)):
            line = self._lines[position]
            self._files.spend(_STEPS_FOR_A_LINE + len(line))
            code = _before_glued_fence(line, self._opening["marks"])
            in_replacement = _is_in_replacement(code or line, in_replacement)
            if in_replacement:
                continue
            if skip_strings:
                string_end = _open_string(line, string_end)
            fence = None if string_end else self._fence_at(position)
            if fence is None:
                if code and knows_strings and not string_end and depth == 0:
                    glued = position
                continue
            if glued is not None and self._opens_next_block(position, fence):
                return glued
            glued = None
            if fence["info"].strip():
                depth += 1
            elif depth > 0:
                depth -= 1
            elif self._is_document and self._opens_inner_block(position):
                depth += 1
            else:
                return position
        return glued

    def _opens_next_block(self, position: int, fence: re.Match[str]) -> bool:
        """Whether a fence starts another block, so that a glued one above it has closed ours."""
        if self._is_document or position + 1 == len(self._lines):
            return False
        return bool(fence["info"].strip()) or self._signs_of_opening(position) > 1

    def _fence_at(self, position: int) -> re.Match[str] | None:
        """Find a fence on the line. One that is indented further is a diff's or a docstring's."""
        fence = _FENCE.fullmatch(self._lines[position])
        if fence is None or len(fence["indent"]) > len(self._opening["indent"]):
            return None
        return fence if fence["marks"].startswith(self._opening["marks"]) else None

    def _next_fence(self, after: int) -> int | None:
        below = range(after + 1, len(self._lines))
        return next((position for position in below if self._fence_at(position)), None)

    def _opens_inner_block(self, position: int) -> bool:
        """Guess whether this bare fence opens an inner block, or the next one does."""
        following = self._next_fence(position)
        if following is None or self._lines[following].strip(" \t`"):
            return False
        if self._next_fence(following) is None or not self._lines[position + 1].strip():
            return False
        return self._signs_of_opening(position) >= self._signs_of_opening(following)

    def _signs_of_opening(self, position: int) -> int:
        """Rate, from 0 to 3, how much a bare fence looks like a block's start and not its end."""
        above = self._lines[position - 1].strip()
        below = self._lines[position + 1].strip()
        if not below:
            return 0
        if SEARCH.fullmatch(below) or below.startswith(_DIFF_START):
            return 3
        if path_in(above or self._lines[position - 2], self._files):
            return 3
        is_introduced = not above or above.endswith(":") or above.startswith("#")
        return 2 if is_introduced else 1


def _open_string(line: str, string_end: str) -> str:
    """Return what ends the long string or here-document that is open after this line, if any."""
    if string_end.isalpha():
        return "" if line.strip() == string_end else string_end
    rest = line[:_LONGEST_LINE_SCANNED]
    while True:
        if string_end:
            _, closed, rest = rest.partition(string_end)
            if not closed:
                return string_end
        token = _STRING_OR_COMMENT.search(rest)
        if token is None:
            return ""
        if token["word"]:
            return token["word"]
        string_end = token["quotes"] or ""
        rest = rest[token.end() :]
