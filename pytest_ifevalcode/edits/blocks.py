"""Cuts a reply into its fenced blocks and the text between them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .replacements import REPLACE, SEARCH

_FENCE = re.compile(r"([ \t]*)(`{3,}|~{3,})([^`]*)")


class Block(NamedTuple):
    lines: list[str]
    fenced: bool = False
    info: str = ""
    """What follows the opening fence."""
    above: str = ""
    """The last line of text before it."""


def blocks_of(text: str) -> Iterator[Block]:
    lines, between, position = text.split("\n"), list[str](), 0
    searching = False
    while position < len(lines):
        line = lines[position]
        searching = _is_searching(line, searching)
        if searching or not (opening := _FENCE.fullmatch(line)):
            between.append(line)
            position += 1
            continue
        end = _closing(lines, position, opening)
        inside = [each.removeprefix(opening[1]) for each in lines[position + 1 : end]]
        above = next((each for each in reversed(between) if each.strip()), "")
        yield Block(between)
        yield Block(inside, True, opening[3].strip(), above)
        between, position = [], end + 1
    yield Block(between)


def _is_searching(line: str, was: bool) -> bool:
    """What is searched for or put in its place may hold fences."""
    return not REPLACE.fullmatch(line) if was else bool(SEARCH.fullmatch(line))


def _closing(lines: Sequence[str], start: int, opening: re.Match[str]) -> int:
    """A fence that is indented further is a diff's context or part of a docstring."""
    depth, searching = 0, False
    for position in range(start + 1, len(lines)):
        searching = _is_searching(lines[position], searching)
        fence = None if searching else _FENCE.fullmatch(lines[position])
        if fence and len(fence[1]) <= len(opening[1]) and fence[2].startswith(opening[2]):
            depth += 1 if fence[3].strip() else -1  # a Markdown file has blocks of its own
            if depth < 0:
                return position
    end = len(lines)
    while end > start + 1 and not lines[end - 1].strip(" \t`"):
        end -= 1
    return end
