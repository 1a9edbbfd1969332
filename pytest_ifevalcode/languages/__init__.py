"""One folder for each language. Each loads the answer as a unit of its own, beside the check."""

import importlib

from ..core.names import LANGUAGE_SPELLINGS
from .base import Language

# It is filled once it exists, as the languages import shared code that looks them up here.
LANGUAGES: dict[str, Language] = {}
for _name in LANGUAGE_SPELLINGS:
    LANGUAGES[_name] = importlib.import_module(f".{_name}", __name__).LANGUAGE
