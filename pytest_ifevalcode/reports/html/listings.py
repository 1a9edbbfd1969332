"""Prepares replies, programs and diffs for the page, as text and its colours, never as HTML."""

import bisect
import functools
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Token, _TokenType
from pygments.util import ClassNotFound

from ...core.names import find_language
from ..evidence import Listing

Colored = tuple[str, str]
"""A text, and its colours as a length in code points and a letter for each run: "3k12_"."""

LONGEST_TEXT = 100_000
# Some lexers take quadratic time over a long line or block.
_LONGEST_BLOCK = 12_000
_LONG_LINE = re.compile(r"^.{400}", re.MULTILINE)
_LONGEST_LINE = 2_000
_FENCE = re.compile(r"[ \t]*(?P<fence>`{3,}|~{3,})[ \t]*(?P<tag>[^\s`]*)[^`]*")
# Each letter is a class in the style sheets, and "_" is plain text.
_COLORS: dict[_TokenType, str] = {
    Token.Comment.Preproc: "k",
    Token.Comment.PreprocFile: "s",
    Token.Comment: "c",
    Token.Keyword.Type: "t",
    Token.Keyword: "k",
    Token.Operator.Word: "k",
    Token.String: "s",
    Token.Number: "n",
    Token.Name.Function: "f",
    Token.Name.Decorator: "f",
    Token.Name.Class: "t",
    Token.Name.Builtin: "t",
    Token.Name.Variable: "v",
}


def shorten_text(text: str) -> str:
    text = text.replace("\r\n", "\n")
    extra = len(text) - LONGEST_TEXT
    if extra <= 0:
        return text
    half = LONGEST_TEXT // 2
    return f"{text[:half]}\n[{extra:,} characters are left out here]\n{text[-half:]}"


def shorten_listing(listing: Listing) -> Listing:
    """Cut a long listing down to its start and its marked lines, numbered as they were."""
    if sum(len(line) + 1 for line in listing.lines) <= LONGEST_TEXT:
        return listing
    lines = [line[:_LONGEST_LINE] for line in listing.lines]
    ends = list(itertools.accumulate(len(line) + 1 for line in lines))
    cut = replace(listing, lines=lines, title=f"{listing.title}, in part")
    return cut.around_marks(context=10, head=bisect.bisect(ends, LONGEST_TEXT))


class Highlighter:
    """Colours what it is given first, until it has coloured `budget` characters."""

    def __init__(self, budget: int) -> None:
        self._budget = budget

    def program(self, text: str, language: str) -> Colored:
        return text, _colors(self._tokens(text, language))

    def reply(self, text: str, language: str) -> Colored:
        """The whole reply, with its fences, and with the code between them coloured."""
        text = shorten_text(text)
        pieces: list[tuple[str, str]] = []
        lines = iter(re.findall(r".*\n|.+", text))
        for line in lines:
            opening = _FENCE.fullmatch(line)
            if not opening:
                pieces.append(("_", line))
                continue
            code, closing = _read_to_fence(lines, opening["fence"])
            code_language = find_language(opening["tag"]) if opening["tag"] else language
            pieces += [("c", line), *self._tokens(code, code_language or ""), ("c", closing)]
        return text, _colors(pieces)

    def _tokens(self, code: str, language: str) -> list[tuple[str, str]]:
        fits = len(code) <= min(self._budget, _LONGEST_BLOCK) and not _LONG_LINE.search(code)
        lexer = _lexer(language, untagged="<?" not in code) if fits else None
        if lexer is None:
            return [("_", code)]
        self._budget -= len(code)
        return [(_color(kind), part) for _, kind, part in lexer.get_tokens_unprocessed(code)]


def colored_diff(text: str) -> Colored:
    colors = {"+": "a", "-": "d", "@": "c"}
    pieces = [(colors.get(line[0], "_"), line) for line in re.findall(r".*\n", text)]
    return text, _colors(pieces)


def _read_to_fence(lines: Iterator[str], fence: str) -> tuple[str, str]:
    """The code up to the closing fence, and that fence if there is one."""
    code: list[str] = []
    for line in lines:
        if line.strip().startswith(fence) and not line.strip().strip(fence[0]):
            return "".join(code), line
        code.append(line)
    return "".join(code), ""


@functools.cache
def _lexer(language: str, *, untagged: bool) -> Lexer | None:
    try:
        return get_lexer_by_name(language, startinline=untagged)  # PHP with no <?php
    except ClassNotFound:
        return None


@functools.cache
def _color(kind: _TokenType) -> str:
    return _COLORS.get(kind) or (_color(kind.parent) if kind.parent else "_")


def _colors(pieces: Iterable[tuple[str, str]]) -> str:
    runs = []
    for color, run in itertools.groupby(pieces, key=lambda piece: piece[0]):
        length = sum(len(text) for _, text in run)
        runs.append(f"{length}{color}")
    return "".join(runs)
