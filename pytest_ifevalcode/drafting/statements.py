"""Cuts a guide in Markdown or plain text into statements, and says what may become of one."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

from markdown_it import MarkdownIt

_SENTENCE_END = re.compile(r"(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<=[.!?])\s+(?=[A-Z`*])")
_FRONT_MATTER = re.compile(r"\A---\n(?:\w[\w-]*:.*\n)(?:.*\n)*?---\n")
_BLOCKS = {"fence": "a block of code", "code_block": "a block of code", "html_block": "HTML"}


@dataclass(frozen=True)
class Statement:
    """One sentence, item or row of a guide."""

    line: int
    text: str
    """Its words, joined into one line."""
    heading: str = ""
    lead: str = ""
    """The words that open its list, such as "Never do these:"."""
    unread: str = ""
    """For what is not prose, what it is, such as "HTML"."""
    code: str = ""
    """For a block of code, all of it."""
    path: str = ""
    """The guide that it stands in."""

    @property
    def where(self) -> str:
        return f"{self.path}:{self.line}"


@dataclass(frozen=True)
class Drafted:
    """A statement that has become a rule."""

    statement: Statement
    rule: str
    parameters: dict[str, Any]

    @classmethod
    def for_grader(cls, statement: Statement, text: str) -> Self:
        return cls(statement, "graded", {"text": text})


@dataclass(frozen=True)
class LeftOut:
    """A statement that has become no rule."""

    statement: Statement
    why: str


Proposal = Drafted | LeftOut


def sentences(text: str) -> list[str]:
    return _SENTENCE_END.split(text)


def statements_in(guide: str) -> Iterator[Statement]:
    """Yield each item of a list, each row of a table and each sentence of a paragraph."""
    front_matter = _FRONT_MATTER.match(guide)
    if front_matter:
        yield Statement(1, "---", unread="front matter")
        guide = "\n" * front_matter[0].count("\n") + guide[front_matter.end() :]
    tokens = MarkdownIt().enable("table").parse(guide)
    lines = guide.split("\n")
    heading = ""
    introduction = ""  # the statement just before, if it introduces what follows
    leads: list[str] = []  # one for each open list
    previous_type = ""
    for token in tokens:
        line = token.map[0] + 1 if token.map else 0
        if token.type in _BLOCKS:
            first_line = token.content.strip().partition("\n")[0]
            unread = _BLOCKS[token.type]
            yield Statement(
                line, _one_line(first_line), heading, introduction, unread, token.content
            )
            introduction = ""
        elif token.type.endswith("_list_open"):
            leads.append(introduction)
        elif token.type.endswith("_list_close"):
            leads.pop()
            introduction = ""
        elif token.type == "tr_open" and previous_type != "thead_open":
            yield Statement(line, _one_line(lines[line - 1].strip("| ")), heading)
        elif previous_type == "heading_open":
            heading = _one_line(token.content)
            introduction = ""
        elif previous_type == "paragraph_open":
            lead = " ".join(words for words in leads if words)
            texts = [token.content] if leads else sentences(token.content)
            for lines_above, text in _with_lines_above(texts, token.content):
                yield Statement(line + lines_above, text, heading, lead)
                introduction = text if introduces(text) else ""
        previous_type = token.type


def _with_lines_above(texts: Sequence[str], paragraph: str) -> Iterator[tuple[int, str]]:
    """Yield each part of a paragraph on one line, after the number of lines that precede it."""
    start = 0
    for text in texts:
        start = paragraph.index(text, start)
        yield paragraph.count("\n", 0, start), _one_line(text)
        start += len(text)


def introduces(text: str) -> bool:
    return text.rstrip("*_").endswith(":")


def _one_line(text: str) -> str:
    return " ".join(text.split())
