"""The names that users type for languages, agents and sandboxes, and hints for misspellings."""

import re
from collections.abc import Iterable, Sequence

from .errors import InputError

_MOST_CHOICES_SHOWN = 20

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
# A name here registers its module in agents/built_in/, which has `_` for `-`.
AGENT_NAMES = (
    "codex",
    "opencode",
    "claude-code",
    "gemini-cli",
    "aider",
    "mini-swe-agent",
)

# A line here registers a place to run jobs, by the function in sandbox/ that opens it. Its module
# is imported only when the place is tried, since a client library is slow to load.
PLACES = {
    "bubblewrap": "host:open_bubblewrap",
    "docker": "container:open_docker",
    "none": "host:open_unprotected",
}


def find_language(spelling: str) -> str | None:
    name = spelling.strip().lower()
    for language, spellings in LANGUAGE_SPELLINGS.items():
        if name == language or name in spellings:
            return language
    return None


def language_named(spelling: str) -> str:
    language = find_language(spelling)
    if language is None:
        raise ValueError(unknown_name("language", spelling, LANGUAGE_SPELLINGS))
    return language


def any_language(spelling: str) -> str:
    """Name a repository's language, which need not be one of ours, as it brings its own tools."""
    name = find_language(spelling) or spelling.strip().lower()
    if not re.fullmatch(r"\w[\w+#-]*", name):
        raise ValueError(f"a language is one word, such as go or kotlin, not {spelling!r}")
    return name


def known_languages(requested: Sequence[str], extra_names: Iterable[str] = ()) -> Sequence[str]:
    """Check the requested languages, by default all ours. `extra_names` are a data set's."""
    available = dict.fromkeys([*LANGUAGE_SPELLINGS, *extra_names])
    for name in requested:
        if name not in available:
            raise InputError(f"--ifevalcode-languages: {unknown_name('language', name, available)}")
    return requested or list(LANGUAGE_SPELLINGS)


def unknown_name(kind: str, name: str, choices: Iterable[str]) -> str:
    """A message for a name that does not exist, with the nearest one that does."""
    import difflib

    names = list(choices)
    by_lower_case = {choice.lower(): choice for choice in names}
    nearest = difflib.get_close_matches(name.lower(), by_lower_case, n=1)
    if nearest:
        return f"unknown {kind} {name!r}; did you mean {by_lower_case[nearest[0]]!r}?"
    if not names:
        return f"unknown {kind} {name!r}; there are none"
    if len(names) > _MOST_CHOICES_SHOWN:
        names[_MOST_CHOICES_SHOWN:] = ["..."]
    return f"unknown {kind} {name!r}; choose from {', '.join(names)}"
