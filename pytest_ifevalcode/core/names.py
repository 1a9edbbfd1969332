"""The names that users type: languages with their other spellings, and hints for misspellings."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from .errors import InputError

# A line here registers the folder languages/NAME. Options and markers need the names without it.
LANGUAGE_SPELLINGS = {
    "python": ("py", "python3", "py3"),
    "cpp": ("c++", "cxx", "cc"),
    "java": (),
    "javascript": ("js", "node", "nodejs", "mjs", "cjs"),
    "typescript": ("ts",),
    "csharp": ("c#", "cs", "c-sharp", "c_sharp"),
    "php": (),
    "shell": ("bash", "sh", "shellscript"),
}
_LANGUAGES = {
    spelling: language
    for language, others in LANGUAGE_SPELLINGS.items()
    for spelling in (language, *others)
}


def find_language(spelling: str) -> str | None:
    return _LANGUAGES.get(spelling.strip().lower())


def language_named(spelling: str) -> str:
    language = find_language(spelling)
    if language is None:
        raise ValueError(unknown("language", spelling, LANGUAGE_SPELLINGS))
    return language


def any_language(spelling: str) -> str:
    """For a repository, whose own tools may be those of a language that has no folder here."""
    name = find_language(spelling) or spelling.strip().lower()
    if not re.fullmatch(r"\w[\w+#-]*", name):
        raise ValueError(f"a language is one word, such as go or kotlin, not {spelling!r}")
    return name


def known_languages(wanted: Sequence[str], others: Iterable[str] = ()) -> Sequence[str]:
    """Those that --ifevalcode-languages names, or else all of ours. `others` are a data set's."""
    known = dict.fromkeys([*LANGUAGE_SPELLINGS, *others])
    for name in wanted:
        if name not in known:
            raise InputError(f"--ifevalcode-languages: {unknown('language', name, known)}")
    return wanted or list(LANGUAGE_SPELLINGS)


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """A message for a name that does not exist, with the nearest one that does."""
    import difflib

    names = list(known)
    spelt = {each.lower(): each for each in names}
    if nearest := difflib.get_close_matches(name.lower(), spelt, n=1):
        return f"unknown {what} {name!r}; did you mean {spelt[nearest[0]]!r}?"
    choices = ", ".join(names[:20]) + (", ..." if len(names) > 20 else "")
    return f"unknown {what} {name!r}; " + (f"choose from {choices}" if names else "there are none")
