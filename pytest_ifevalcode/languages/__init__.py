"""The languages, one folder for each. A language loads the answer as a unit beside the check."""

import functools
import importlib

from ..core.names import LANGUAGE_SPELLINGS
from .base import Language
from .reading.tree import Tree

LANGUAGES: dict[str, Language] = {}
for _name in LANGUAGE_SPELLINGS:
    LANGUAGES[_name] = importlib.import_module(f".{_name}", __name__).LANGUAGE


@functools.lru_cache(maxsize=2)
def read(language: str, code: str) -> Tree:
    """Parse code for the style rules, which all share the one tree."""
    return Tree(language, code, LANGUAGES[language].queries)
