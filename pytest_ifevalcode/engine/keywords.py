"""Selects items with `-k`, in pytest and in the commands that run a plan without it.

pytest matches substrings: `java` would select JavaScript, and the tag `io` every instruction. So
an item gets a keyword of the form `ifevalcode:java:`, and the expression is rewritten to use it.
"""

import ast
import re
from collections.abc import Iterable, Sequence

from ..core.errors import InputError
from ..core.names import find_language
from .plan import MODULE, Label

_WORD = re.compile(r"[^\s()]+")
_OPERATORS = ("and", "or", "not")


def _exact_keyword(word: str) -> str:
    return f"{MODULE}:{word}:"


def keywords(label: Label) -> list[str]:
    """Return the words that `-k` matches, among them the sample's id as it is written."""
    whole_words = [_exact_keyword(word) for word in (label.language, *label.tags)]
    return [label.sample, *label.tags, *whole_words]


def exact(expression: str, labels: Iterable[Label]) -> str:
    """Rewrite it so that a language or a tag selects just its items. Other tests are as ever."""
    tags = set()
    for label in labels:
        tags.add(label.language.lower())  # a repository's language may be any word
        tags.update(tag.lower() for tag in label.tags)

    def rewrite(match: re.Match[str]) -> str:
        word = match[0]
        language = find_language(word)
        if word in _OPERATORS or not (language or word.lower() in tags):
            return word
        choices = [_exact_keyword(language)] if language else []
        if "#" not in word:  # which pytest's expressions cannot hold
            choices += [_exact_keyword(word), f"({word} and not {MODULE}:)"]
        return f"({' or '.join(choices)})" if choices else word

    return _WORD.sub(rewrite, expression)


def select_labels(expression: str, labels: Sequence[Label]) -> list[Label]:
    """The labels that pytest would select with this expression."""
    if not expression.strip():
        return list(labels)

    def quote(match: re.Match[str]) -> str:
        word = match[0]
        return word if word in _OPERATORS else repr([word.lower()])

    # Python parses it once each word is a list. Bare strings side by side would be joined.
    source = _WORD.sub(quote, exact(expression, labels))
    try:
        tree = ast.parse(source.strip(), mode="eval")
        return [label for label in labels if _matches(tree.body, label)]
    except SyntaxError:
        raise InputError(f"-k: {expression!r} is not words joined by and, or and not") from None


def _matches(node: ast.expr, label: Label) -> bool:
    match node:
        case ast.BoolOp(op=ast.And()):
            return all(_matches(operand, label) for operand in node.values)
        case ast.BoolOp(op=ast.Or()):
            return any(_matches(operand, label) for operand in node.values)
        case ast.UnaryOp(op=ast.Not()):
            return not _matches(node.operand, label)
        case ast.List(elts=[ast.Constant(value=str(word))]):
            names = [label.nodeid, *keywords(label)]
            return any(word in name.lower() for name in names)
    raise SyntaxError
