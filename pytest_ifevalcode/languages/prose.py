"""Tells a line of prose from a line of code, where no fence does."""

import re

from . import LANGUAGES
from .syntax import parses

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
_LONGEST_PROSE = 2000
_QUOTED = re.compile(r"""`[^`]*`|"[^"]*"|(?<!\w)'[^']*'""")
_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}")
_FULL_STOP = re.compile(r"[^.\s][.!?。]$")
_CAPITALISED = re.compile(r"(?:[A-Z][a-z']*|[Ee]\.g\.|[Ii]\.e\.)[,:]? (?![-+*/|&]?=)")
# A line that starts with a call or with quoted code, which a word or a result follows.
_ABOUT_A_CALL = re.compile(r"[\w.$]*@(?:,? [a-z]+ | (?:=|=>|->|→) )")
_UNFINISHED = re.compile(r"[-+*/%&|^<>=,:\\]$|[(){}\[\]]")
_ASSIGNMENT = re.compile(r"(?:(?:const|let|var) )?[\w$.]+ ?= ?\S+$")
_DEEPEST = 8


def looks_like_code(text: str, language: str) -> bool:
    return bool(re.search(rf"{LANGUAGES[language].code_line}|\) \{{", text, re.MULTILINE))


def is_prose(line: str, language: str) -> bool:
    if len(line) > _LONGEST_PROSE or line.startswith(LANGUAGES[language].comment_marks):
        return False
    text = re.sub(r"^ (?=\w)", "", line)
    text = re.sub(r"(?<!^)`[^`]+`", "it", text)  # quoted code stands for a word
    if _PROSE.match(text) and not looks_like_code(text, language):
        return True
    return is_sentence(line, language)


def is_sentence(line: str, language: str) -> bool:
    """Recognise a sentence that quotes code, such as "So add(1, 2) = 3.", by its outline."""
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
