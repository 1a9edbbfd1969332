"""Cuts a reply into blocks. Fences and prose say where one may end, and the parser chooses."""

import bisect
import itertools
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..core.names import find_language
from . import LANGUAGES
from .prose import is_prose, looks_like_code
from .syntax import parses

_FENCE = re.compile(r"```+|^[ \t>]*+~~~+", re.MULTILINE)
# A fence at the start of its line, or after words that introduce it.
_OPENING = re.compile(
    r"""(?:
        (?P<margin> [\ \t>]*+ (?:(?:[-*+]|\d+[.)])\ ++)? ) (?=```|~~~)  # in a quotation or a list
        | (?![\s/]|\#[^\#]) [^`\n]*+ (?:`[^`\n]++`[^`\n]*+)*+           # after words,
          (?= ```++[\w+\#-]++\ *$ | (?<=[:：>]) | (?<=[:.]\ ) )          # if tagged or announced
    )
    (?P<fence>```++|~~~++) [\ \t]*+ (?P<info>.*)
    """,
    re.VERBOSE,
)
_WRAPPED = re.compile(r"<(?P<tag>answer|solution|code)>(?P<reply>.*)</(?P=tag)>", re.S | re.I)
# After a fence's tag, as in ```python title="a.py".
_ATTRIBUTES = re.compile(r"[{:]|[\w-]+=")
# What opens a string or a comment of several lines, whose text may look like prose.
_RUNS_ON = re.compile(r"\"\"\"|'''|/\*|<<|R\"")
_STRING = re.compile(r"""(?<!\w)(["']).*?\1""")
_NEXT_LINE = re.compile(r"\s{0,20}\n(?P<line>\S.*)")
_MOST_BLOCKS = 1000
_MOST_ENDS = 64
# What all the trials on one reply may parse. After that, each block ends where it seems to.
_TRIAL_CHARACTERS = 400_000
_LEAST_TRIAL = 1000


@dataclass(frozen=True)
class Block:
    """A stretch of a reply that may be code."""

    code: str
    tag: str = ""
    """The fence's tag. One that names a language is spelt as that language's usual name."""
    is_fenced: bool = False


def blocks_in(reply: str, language: str) -> list[Block]:
    """Return the reply's blocks in order, whether fenced or not, for extraction to choose from."""
    wrapped = _WRAPPED.fullmatch(reply.strip())
    if wrapped:
        reply = wrapped["reply"]
    blocks = _BlockReader(reply, language).blocks()
    return list(itertools.islice(blocks, _MOST_BLOCKS))


def _language_named(tag: str) -> str | None:
    """Return the language that a fence's tag names, if it names one."""
    by_name = find_language(tag)
    if by_name:
        return by_name
    for name, language in LANGUAGES.items():
        if tag.strip().lower() in language.fence_tags:
            return name
    return None


class _BlockReader:
    """Reads one reply from top to bottom. Every position here is an offset in the reply."""

    def __init__(self, reply: str, language: str) -> None:
        self.reply = reply
        self.language = language
        self.traits = LANGUAGES[language]
        self.characters_left = _TRIAL_CHARACTERS
        self.fences = list(_FENCE.finditer(reply))
        self.breaks: list[int] = []
        """Where prose or an opening fence follows other text."""
        self.starts: list[int] = []
        """The lines that are not prose."""
        follows_prose = False
        for line in re.finditer(r"^[^\S\n]*+\S.*", reply, re.MULTILINE):
            opens = self._opening(line[0])
            in_prose = not opens and is_prose(line[0], language)
            if (opens or in_prose) and not follows_prose:
                self.breaks.append(line.start())
            if not in_prose:
                self.starts.append(line.start())
            follows_prose = in_prose
        self.breaks.append(len(reply))

    def blocks(self) -> Iterator[Block]:
        resume = 0
        for start in self.starts:
            if start < resume:
                continue
            opening = self._opening(self._line(start))
            if opening:
                block, resume = self._read_fenced(start, opening)
            else:
                block, resume = self._read_unfenced(start)
            yield block

    def _read_unfenced(self, start: int) -> tuple[Block, int]:
        """Read a block that has no fence. Return it, and where to go on reading."""
        ends = self._breaks_after(start)
        first_line = self._line(start)
        if _language_named(first_line):
            start += len(first_line) + 1
        shortest = self.reply[start : ends[0]]
        if not (looks_like_code(shortest, self.language) or _RUNS_ON.search(shortest)):
            return Block(""), ends[0]
        if re.match(r" \S", shortest) and not re.search(r"\n \S", shortest):
            start += 1  # some tokenizers leave a space before the first word
        # A here-document that was cut off still runs, so its text must not be taken for prose.
        mark = self.traits.open_text_mark
        likely_end = ends[-1] if mark and mark in shortest else ends[0]
        end = self._first_that_parses(start, ends, "") or likely_end
        return Block(self._code(start, end, "").strip() + "\n"), end

    def _read_fenced(self, line_start: int, opening: re.Match[str]) -> tuple[Block, int]:
        """Read the block that this line opens. Return it, and where to go on reading."""
        tag, start = self._tag_and_start(line_start + opening.start("info"), opening["info"])
        if tag in ("markdown", "md"):
            return Block(""), start
        margin = re.sub(r"[^\s>]", " ", opening["margin"] or "")
        if not self.reply.startswith(margin, start):
            margin = ""
        first = bisect.bisect_left(self.fences, start, key=re.Match.start)
        fences = self.fences[first : first + _MOST_ENDS]
        closing = self._likely_closing(fences, opening)
        likely_end = closing.start() if closing else len(self.reply)
        ends = {likely_end}
        if tag == self.language or looks_like_code(self.reply[start:likely_end], self.language):
            ends.update(fence.start() for fence in fences if self._may_close(fence))
            if not closing or self._names_language(closing):  # the model forgot to close it
                ends.update(end for end in self._breaks_after(start) if end <= likely_end)
        end = self._first_that_parses(start, sorted(ends), margin) or likely_end
        block = Block(self._code(start, end, margin), tag, is_fenced=True)
        for fence in fences:
            if fence.start() != end:
                continue
            if self._names_language(fence):  # it opens the next block
                return block, max(start, end - len(self._before(end)))
            return block, fence.end()
        return block, end

    def _tag_and_start(self, offset: int, info: str) -> tuple[str, int]:
        """Read what follows an opening fence, and return the tag and where the code starts.

        The code may begin on the fence's line, and the tag may stand on the next.
        """
        words = re.split(r"[\s:,{}`]", info.lstrip("{.").lower())
        word = words[0].removeprefix("language-")
        language = _language_named(word)
        rest = info
        if language and info.lower().startswith(word):
            rest = info[len(word) :].lstrip()
        head = rest.partition("```")[0].rstrip()
        is_code = head.startswith("@") or looks_like_code(head, self.language)
        if "```" in rest or (is_code and not _ATTRIBUTES.match(head)):
            return language or "", offset + len(info) - len(rest)
        start = offset + len(info) + 1
        below = self._line(start)
        language_below = _language_named(below)
        if language_below and (not word or language_below == language):
            return language_below, start + len(below) + 1
        return language or word, start

    def _likely_closing(
        self, fences: Sequence[re.Match[str]], opening: re.Match[str]
    ) -> re.Match[str] | None:
        """Return the fence that Markdown would close the block with, or the nearest to it.

        The block ends there if the parser cannot vouch for any end.
        """

        def is_inside_code(fence: re.Match[str]) -> bool:
            before = self._before(fence.start())
            return bool(before.strip(" \t>")) or len(before) >= opening.start("fence") + 4

        if not fences:
            return None
        if "```" in opening["info"]:  # the block is closed on the line that opens it
            return fences[0]
        outside = [fence for fence in fences if not is_inside_code(fence)]
        for fence in outside:
            if opening["fence"] in fence[0]:
                return fence
        if outside:
            return outside[0]
        last = fences[-1]
        is_text = self._is_in_comment(last) and self._line(last.end()).strip()
        if last is self.fences[-1] and not is_text:
            return last
        return None

    def _first_that_parses(self, start: int, ends: Sequence[int], margin: str) -> int | None:
        """Return the first end at which the code parses. With a single end, there is no choice."""
        if len(ends) < 2:
            return None
        for end in ends:
            self.characters_left -= max(end - start, _LEAST_TRIAL)
            if self.characters_left < 0:
                break
            if parses(self.language, self._code(start, end, margin)):
                return end
        return None

    def _code(self, start: int, end: int, margin: str) -> str:
        """Return a block's text without the margin of the list or the quotation around it."""
        lines = self.reply[start:end].split("\n")
        if not lines[-1].strip(" \t>"):  # the closing fence's margin
            lines[-1] = ""
        blank = margin.rstrip()
        code = "\n".join("" if line == blank else line.removeprefix(margin) for line in lines)
        # Where an indent does no harm, removing it could change a string.
        is_indented = self.traits.minds_indent and code.lstrip("\n").startswith((" ", "\t"))
        return textwrap.dedent(code) if is_indented else code

    def _opening(self, line: str) -> re.Match[str] | None:
        """Match a line that opens a fenced block."""
        if "```" not in line and "~~~" not in line:
            return None
        opening = _OPENING.match(line)
        if opening and looks_like_code(line[: opening.start("fence")], self.language):
            return None
        return opening

    def _may_close(self, fence: re.Match[str]) -> bool:
        """Tell whether the fence can end the block. One in a comment does only if prose follows."""
        if not self._is_in_comment(fence):
            return True
        below = _NEXT_LINE.match(self.reply, fence.end())
        return below is not None and is_prose(below["line"], self.language)

    def _is_in_comment(self, fence: re.Match[str]) -> bool:
        marks = "|".join(re.escape(mark) for mark in self.traits.comment_marks)
        before = _STRING.sub("_", self._before(fence.start()))
        return bool(re.search(rf"(?<!\S)(?:#|{marks})", before))

    def _names_language(self, fence: re.Match[str]) -> bool:
        return bool(_language_named(self.reply[fence.end() : fence.end() + 20].partition("\n")[0]))

    def _breaks_after(self, offset: int) -> list[int]:
        first = min(bisect.bisect_right(self.breaks, offset), len(self.breaks) - 1)
        return self.breaks[first : first + _MOST_ENDS]

    def _line(self, offset: int) -> str:
        """Return the text from the offset to the end of its line."""
        end = self.reply.find("\n", offset)
        return self.reply[offset:end] if end >= 0 else self.reply[offset:]

    def _before(self, offset: int) -> str:
        """Return the text from the start of the line to the offset."""
        return self.reply[max(0, offset - 200) : offset].rpartition("\n")[2]
