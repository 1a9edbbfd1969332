"""Cuts a guide in Markdown or plain text into the statements that may each be a rule."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from markdown_it import MarkdownIt

_SENTENCE_END = re.compile(r"(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<=[.!?])\s+(?=[A-Z`*])")
_FRONT_MATTER = re.compile(r"\A---\n(?:\w[\w-]*:.*\n)(?:.*\n)*?---\n")
_BLOCKS = {"fence": "a block of code", "code_block": "a block of code", "html_block": "HTML"}


@dataclass(frozen=True)
class Statement:
    line: int
    text: str
    """On one line."""
    heading: str = ""
    lead: str = ""
    """The words that open its list, such as "Never do these:"."""
    unread: str = ""
    """What it is, if it is not prose."""


def sentences(text: str) -> list[str]:
    return _SENTENCE_END.split(text)


def statements_in(guide: str) -> Iterator[Statement]:
    """A list's item, a table's row, or a sentence of a paragraph."""
    if front := _FRONT_MATTER.match(guide):
        yield Statement(1, "---", unread="front matter")
        guide = "\n" * front[0].count("\n") + guide[front.end() :]
    tokens = MarkdownIt().enable("table").parse(guide)
    lines, heading, said = guide.split("\n"), "", ""
    leads: list[str] = []
    for before, token in zip([None, *tokens], tokens, strict=False):
        line = token.map[0] + 1 if token.map else 0
        opened = before.type if before else ""
        if token.type in _BLOCKS:
            first = token.content.strip().partition("\n")[0]
            yield Statement(line, _one_line(first), heading, unread=_BLOCKS[token.type])
            said = ""
        elif token.type.endswith("_list_open"):
            leads.append(said if said.rstrip("*_").endswith(":") else "")
        elif token.type.endswith("_list_close"):
            leads.pop()
            said = ""
        elif token.type == "tr_open" and opened != "thead_open":
            yield Statement(line, _one_line(lines[line - 1].strip("| ")), heading)
        elif opened == "heading_open":
            heading, said = _one_line(token.content), ""
        elif opened == "paragraph_open":
            start = 0
            for text in [token.content] if leads else sentences(token.content):
                start = token.content.index(text, start)
                said, lead = _one_line(text), " ".join(filter(None, leads))
                yield Statement(line + token.content.count("\n", 0, start), said, heading, lead)
                start += len(text)


def _one_line(text: str) -> str:
    return " ".join(text.split())
