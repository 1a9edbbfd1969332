"""Tells a sentence that quotes code, such as "So add(1, 2) = 3.", from a line of code."""

import re

from . import LANGUAGES
from .syntax import parses

_QUOTED = re.compile(r"""`[^`]*`|"[^"]*"|(?<!\w)'[^']*'""")
_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}")
_FULL_STOP = re.compile(r"[^.\s][.!?。]$")
_CAPITALISED = re.compile(r"(?:[A-Z][a-z']*|[Ee]\.g\.|[Ii]\.e\.)[,:]? (?![-+*/|&]?=)")
# It starts with a call or with quoted code, and a word or a result follows.
_ABOUT_A_CALL = re.compile(r"[\w.$]*@(?:,? [a-z]+ | (?:=|=>|->|→) )")
_UNFINISHED = re.compile(r"[-+*/%&|^<>=,:\\]$|[(){}\[\]]")
_ASSIGNMENT = re.compile(r"(?:(?:const|let|var) )?[\w$.]+ ?= ?\S+$")
_DEEPEST = 8


def is_sentence(line: str, language: str) -> bool:
    """Judge a line that the block reader's plain patterns do not take for prose."""
    line = line.rstrip()
    if "=" not in line or line[:1].isspace():
        return False
    outline = _outline(line)
    if any(mark in outline for mark in (*LANGUAGES[language].comment_marks, "/*", "#")):
        return False
    is_capitalised = bool(_CAPITALISED.match(outline))
    if _FULL_STOP.search(outline):
        if _ASSIGNMENT.match(outline):  # its value may go on in the next line
            return False
        # To a shell, any words are a command. A number may end with a point.
        is_worded = is_capitalised and len(outline.split()) > 4
        return is_worded or not _is_statement(line, language)
    if is_capitalised:
        outline = outline.removesuffix(":")
    if _UNFINISHED.search(outline):
        return False
    if is_capitalised or _ABOUT_A_CALL.match(outline):
        return not _is_statement(line, language)
    return False


def _outline(line: str) -> str:
    """Put an @ for each string, and for each pair of brackets with what it holds."""
    outline = _QUOTED.sub("@", line)
    for _ in range(_DEEPEST):
        outline = _BRACKETED.sub("@", outline)
    return outline


def _is_statement(line: str, language: str) -> bool:
    """Tell whether the line is a statement, or the head of one that goes on in the next line."""
    start = "<?php " if language == "php" else ""
    return any(parses(language, f"{start}{line}{end}\n") for end in ("", ";", " {}"))
