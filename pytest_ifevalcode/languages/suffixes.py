"""Tells a file's language by its name."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence

_SUFFIXES = {
    "python": ".py .pyi",
    "cpp": ".cpp .cc .cxx .hpp .hh .hxx .h",
    "c": ".c .h",
    "java": ".java",
    "javascript": ".js .mjs .cjs .jsx",
    "typescript": ".ts .mts .cts .tsx",
    "csharp": ".cs",
    "php": ".php",
    "shell": ".sh .bash",
    "rust": ".rs",
    "ruby": ".rb",
    "kotlin": ".kt .kts",
}
_AKIN = {"javascript": ["typescript"], "typescript": ["javascript"]}
_SHEBANG = re.compile(r"#![^\n]*\b(?:(?P<shell>(?:ba|da|k)?sh)|(?P<python>python[\d.]*))\b")
_PUBLIC_TYPE = re.compile(r"^public (?:\w+ ){0,3}?(?:class|interface|enum|record) (\w{1,99})", re.M)


def suffixes_of(language: str) -> list[str]:
    return _SUFFIXES.get(language, f".{language}").split()


def with_kin(language: str) -> list[str]:
    """The languages that a repository in this one is written in."""
    return [language, *_AKIN.get(language, ())]


def language_of(path: str, text: str, among: Sequence[str]) -> str | None:
    """By its suffix, or by the first line of a script that has none."""
    if suffix := posixpath.splitext(path)[1].lower():
        return next((each for each in among if suffix in suffixes_of(each)), None)
    found = _SHEBANG.match(text)
    return found.lastgroup if found and found.lastgroup in among else None


def file_for(code: str, language: str) -> str:
    """What a block of code is called when a tool needs a file."""
    public = _PUBLIC_TYPE.search(code) if language == "java" else None
    return (public[1] if public else "answer") + suffixes_of(language)[0]
