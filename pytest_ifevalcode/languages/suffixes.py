"""Tells a file's language by its name."""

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
_PUBLIC_TYPE = re.compile(
    r"^public (?:\w+ ){0,3}?(?:class|interface|enum|record) (?P<name>\w{1,99})", re.M
)


def suffixes_of(language: str) -> list[str]:
    return _SUFFIXES.get(language, f".{language}").split()


def with_kin(language: str) -> list[str]:
    """Return the languages that a repository in this one is written in."""
    return [language, *_AKIN.get(language, ())]


def language_of(path: str, text: str, among: Sequence[str]) -> str | None:
    """Tell a file's language by its suffix, or by the first line of a script that has none."""
    suffix = posixpath.splitext(path)[1].lower()
    if suffix:
        for language in among:
            if suffix in suffixes_of(language):
                return language
        return None
    shebang = _SHEBANG.match(text)
    if shebang and shebang.lastgroup in among:
        return shebang.lastgroup
    return None


def file_for(code: str, language: str) -> str:
    """Name a block of code for a tool that needs a file."""
    public_type = _PUBLIC_TYPE.search(code) if language == "java" else None
    stem = public_type["name"] if public_type else "answer"
    return stem + suffixes_of(language)[0]
