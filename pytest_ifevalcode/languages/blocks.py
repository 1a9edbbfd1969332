"""Cuts a reply into blocks. Fences and prose say where one may end, and the parser chooses."""

from __future__ import annotations

import bisect
import itertools
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..core.names import find_language
from . import LANGUAGES
from .sentences import is_sentence
from .syntax import parses

_FENCE = re.compile(r"```+|^[ \t>]*+~~~+", re.MULTILINE)
# A fence at the start of its line, or after words that introduce it.
_OPENING = re.compile(
    r"(?:(?P<margin>[ \t>]*+(?:(?:[-*+]|\d+[.)]) ++)?)(?=```|~~~)"
    r"|(?![\s/]|\#[^#])[^`\n]*+(?:`[^`\n]++`[^`\n]*+)*+"
    r"(?=```++(?:[\w+#-]++ *$)|(?<=[:：>])|(?<=[:.] )))"
    r"(?P<fence>```++|~~~++)[ \t]*+(?P<info>.*)"
)
_PROSE = re.compile(
    r"""(?:</?[\w|]+>|\[/?[A-Z]+\]|[-=*_]{3,}|``?|Explanation|Examples?|Output|Notes?|Usage)\s*$
    | (?:[-*]|\d+[.)])\ +[*`]*[^\W\d] | \*\*\w | \#\#+\ \w | >>>\   # an item, heading or session
    | [\u2600-\u27bf\u3000-\u9fff\uac00-\ud7af\U0001f300-\U0001faff][^;{}=]*$  # CJK, or an emoji
    | \w[^;{}=\#"']*。\s*$ | \|\ .*\|\s*$ | >\ [A-Z*]\S*\ \w | \([A-Z][a-z]+\ .*\.\)\s*$
    | \w+\([^()]*\)\ [a-z]+s\ .*\.$                                 # f(1) returns 2.
    | [A-Z][a-z]+(?:\ [a-z]+)*:\ (?![\w.\[\]]+$)[^=]*$              # a label, and no annotation
    | (?!(?:Def|Class|Else|Elif|Try|Except|Finally)\b\S*(?:\ \S+)?:$)
      (?:[A-Z][a-z']*\b|[^\x00-\x7f]|`\w|(?:here|sure|this|the)[\ ,'])  # a sentence
      (?:[^;{}=]*[.:!?。：！]\s*$ | ,?(?:\ [a-z']+,?){2}(?:$|\ (?!=)) | (?<=[a-z]):\ \d)
    """,
    re.VERBOSE,
)
_WRAPPED = re.compile(r"<(answer|solution|code)>(.*)</\1>", re.DOTALL | re.IGNORECASE)
_ATTRIBUTES = re.compile(r"[{:]|[\w-]+=")
_RUNS_ON = re.compile(r"\"\"\"|'''|/\*|<<|R\"")
_LONGEST_PROSE = 2000
_MOST_BLOCKS = 1000
_MOST_ENDS = 64
# What all the trials on one reply may parse. After that, each block ends where it seems to.
_TRIAL_CHARACTERS = 400_000
_LEAST_TRIAL = 1000


@dataclass(frozen=True)
class Block:
    code: str
    tag: str = ""
    """As a language's usual name, if it is one."""
    is_fenced: bool = False


def blocks_in(reply: str, language: str) -> list[Block]:
    if wrapped := _WRAPPED.fullmatch(reply.strip()):
        reply = wrapped[2]
    return list(itertools.islice(_Reader(reply, language).blocks(), _MOST_BLOCKS))


def looks_like_code(text: str, language: str) -> bool:
    return bool(re.search(rf"{LANGUAGES[language].code_line}|\) \{{", text, re.MULTILINE))


def _language(tag: str) -> str | None:
    tagged = (name for name, each in LANGUAGES.items() if tag.strip().lower() in each.fence_tags)
    return find_language(tag) or next(tagged, None)


class _Reader:
    """Places are offsets in the reply."""

    def __init__(self, reply: str, language: str) -> None:
        self.reply = reply
        self.language = language
        self.traits = LANGUAGES[language]
        self.allowance = _TRIAL_CHARACTERS
        self.fences = list(_FENCE.finditer(reply))
        self.breaks: list[int] = []
        """Where prose or an opening fence follows other text."""
        self.starts: list[int] = []
        """The lines that are not prose."""
        follows_prose = False
        for line in re.finditer(r"^[^\S\n]*+\S.*", reply, re.MULTILINE):
            opens = self._opening(line[0])
            is_prose = not opens and self._is_prose(line[0])
            if (opens or is_prose) and not follows_prose:
                self.breaks.append(line.start())
            if not is_prose:
                self.starts.append(line.start())
            follows_prose = is_prose
        self.breaks.append(len(reply))

    def blocks(self) -> Iterator[Block]:
        place = 0
        for start in self.starts:
            if start >= place:
                opening = self._opening(self._line(start))
                block, place = self._fenced(start, opening) if opening else self._unfenced(start)
                yield block

    def _unfenced(self, start: int) -> tuple[Block, int]:
        ends = self._breaks_after(start)
        if _language(first := self._line(start)):
            start += len(first) + 1
        shortest = self.reply[start : ends[0]]
        if not (looks_like_code(shortest, self.language) or _RUNS_ON.search(shortest)):
            return Block(""), ends[0]
        if re.match(r" \S", shortest) and not re.search(r"\n \S", shortest):
            start += 1  # some tokenizers leave a space before the first word
        # A here-document that was cut off still runs, so its text must not be taken for prose.
        mark = self.traits.open_text_mark
        likely = ends[-1] if mark and mark in shortest else ends[0]
        end = self._first_that_parses(start, ends, "") or likely
        return Block(self._code(start, end, "").strip() + "\n"), end

    def _fenced(self, line: int, opening: re.Match[str]) -> tuple[Block, int]:
        tag, start = self._tag_and_start(line + opening.start("info"), opening["info"])
        if tag in ("markdown", "md"):
            return Block(""), start
        margin = re.sub(r"[^\s>]", " ", opening["margin"] or "")
        if not self.reply.startswith(margin, start):
            margin = ""
        first = bisect.bisect_left(self.fences, start, key=re.Match.start)
        fences = self.fences[first : first + _MOST_ENDS]
        closing = self._likely_closing(fences, opening)
        likely = closing.start() if closing else len(self.reply)
        # A fence in a line comment would end a block that parses, and drop the rest of the code.
        ends = [each.start() for each in fences if not self._is_in_comment(each)]
        if not closing or self._names_language(closing):
            ends += [each for each in self._breaks_after(start) if each <= likely]
        ends = sorted({*ends, likely})
        if tag != self.language and not looks_like_code(self.reply[start:likely], self.language):
            ends = [likely]
        end = self._first_that_parses(start, ends, margin) or likely
        fence = next((each for each in fences if each.start() == end), None)
        if fence and self._names_language(fence):  # it opens the next block
            resume = max(start, end - len(self._before(end)))
        else:
            resume = fence.end() if fence else end
        return Block(self._code(start, end, margin), tag, is_fenced=True), resume

    def _tag_and_start(self, place: int, info: str) -> tuple[str, int]:
        """The code may begin on the fence's line, and the tag may stand on the next."""
        word = re.split(r"[\s:,{}`]", info.lstrip("{.").lower())[0].removeprefix("language-")
        language = _language(word)
        rest = info[len(word) :].lstrip() if language and info.lower().startswith(word) else info
        head = rest.partition("```")[0].rstrip()
        is_code = head.startswith("@") or looks_like_code(head, self.language)
        if "```" in rest or (is_code and not _ATTRIBUTES.match(head)):
            return language or "", place + len(info) - len(rest)
        start = place + len(info) + 1
        below = self._line(start)
        if (named := _language(below)) and (not word or named == language):
            return named, start + len(below) + 1
        return language or word, start

    def _likely_closing(
        self, fences: Sequence[re.Match[str]], opening: re.Match[str]
    ) -> re.Match[str] | None:
        """For code that the parser cannot vouch for: Markdown's choice, or the nearest to it."""

        def unlikeness(fence: re.Match[str]) -> tuple[bool, bool]:
            before = self._before(fence.start())
            is_inside = bool(before.strip(" \t>")) or len(before) >= opening.start("fence") + 4
            return is_inside, opening["fence"] not in fence[0]

        on_its_line = fences and "```" in opening["info"] and fences[0]
        likeliest = min(fences, key=unlikeness, default=None)
        if likeliest and unlikeness(likeliest)[0]:
            last = fences[-1]
            is_text = self._is_in_comment(last) and self._line(last.end()).strip()
            likeliest = last if last is self.fences[-1] and not is_text else None
        return on_its_line or likeliest

    def _first_that_parses(self, start: int, ends: Sequence[int], margin: str) -> int | None:
        for end in ends if len(ends) > 1 else ():
            self.allowance -= max(end - start, _LEAST_TRIAL)
            if self.allowance < 0:
                break
            if parses(self.language, self._code(start, end, margin)):
                return end
        return None

    def _code(self, start: int, end: int, margin: str) -> str:
        lines = self.reply[start:end].split("\n")
        if not lines[-1].strip(" \t>"):  # the closing fence's margin
            lines[-1] = ""
        code = "\n".join(
            "" if each == margin.rstrip() else each.removeprefix(margin) for each in lines
        )
        # Where an indent does no harm, removing it could change a string.
        is_indented = self.traits.minds_indent and code.lstrip("\n")[:1] in (" ", "\t")
        return textwrap.dedent(code) if is_indented else code

    def _opening(self, line: str) -> re.Match[str] | None:
        opening = _OPENING.match(line) if "```" in line or "~~~" in line else None
        if opening and looks_like_code(line[: opening.start("fence")], self.language):
            return None
        return opening

    def _is_prose(self, line: str) -> bool:
        if len(line) > _LONGEST_PROSE or line.startswith(self.traits.comment_marks):
            return False
        text = re.sub(r"(?<!^)`[^`]+`", "it", re.sub(r"^ (?=\w)", "", line))
        if _PROSE.match(text) and not looks_like_code(text, self.language):
            return True
        return is_sentence(line, self.language)

    def _is_in_comment(self, fence: re.Match[str]) -> bool:
        marker = "|".join(map(re.escape, ("#", *self.traits.comment_marks)))
        return bool(re.search(rf"(?<!\S)(?:{marker})", self._before(fence.start())))

    def _names_language(self, fence: re.Match[str]) -> bool:
        return bool(_language(self.reply[fence.end() : fence.end() + 20].partition("\n")[0]))

    def _breaks_after(self, place: int) -> list[int]:
        first = min(bisect.bisect_right(self.breaks, place), len(self.breaks) - 1)
        return self.breaks[first : first + _MOST_ENDS]

    def _line(self, place: int) -> str:
        """From here to the line's end."""
        end = self.reply.find("\n", place)
        return self.reply[place : end if end >= 0 else None]

    def _before(self, place: int) -> str:
        return self.reply[max(0, place - 200) : place].rpartition("\n")[2]
