"""`-k` matches substrings: `java` would select JavaScript, and the tag `io` every instruction."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ..core.names import find_language
from .plan import MODULE, Label

_WORD = re.compile(r"[^\s()]+")
_OPERATORS = ("and", "or", "not")


def _whole(word: str) -> str:
    return f"{MODULE}:{word}:"


def keywords(label: Label) -> list[str]:
    """The sample's id is among them as it is written, which in the node id it may not be."""
    return [label.sample, *label.tags, *map(_whole, (label.language, *label.tags))]


def exact(expression: str, labels: Iterable[Label]) -> str:
    """Rewritten so that a language or a tag selects just its items. Other tests are as ever."""
    # A repository's language may be any word.
    tags = {tag.lower() for label in labels for tag in (*label.tags, label.language)}

    def rewrite(match: re.Match[str]) -> str:
        word = match[0]
        language, is_tag = find_language(word), word.lower() in tags
        if word in _OPERATORS or not (language or is_tag):
            return word
        choices = [_whole(language)] if language else []
        if "#" not in word:  # which pytest's expressions cannot hold
            choices += [_whole(word), f"({word} and not {MODULE}:)"]
        return f"({' or '.join(choices)})" if choices else word

    return _WORD.sub(rewrite, expression)
