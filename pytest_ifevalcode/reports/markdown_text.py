"""Writes untrusted text into GitHub's Markdown so that it stays text.

Backslashes are not enough, as GitHub finds mentions, issue numbers, links and emoji after it has
removed them. It leaves code spans alone, so any word that is not plainly a word goes in one.
"""

import re
from collections.abc import Iterable, Sequence

from ..core.text import clip, printable

_PLAIN = re.compile(r"'?[^\W\d_]+(?:['-][^\W\d_]+)*'?|[+-]?\d[\d.,/]*(?:-[\d.]+)?%?|=|<|->|")


def code(text: str, most: int = 160) -> str:
    line = _line(text, most) or " "
    fence = "`" * (len(max(re.findall("`+", line), default="")) + 1)
    pad = " " if "`" in line else ""
    return f"{fence}{pad}{line}{pad}{fence}"


def prose(text: str, most: int = 600) -> str:
    words = []
    for word in _line(text, most).split():
        bare = word.removeprefix("(").rstrip(").,;:")
        words.append(word if _PLAIN.fullmatch(bare) else word.replace(bare, code(bare, most), 1))
    return " ".join(words)


def table(heads: Sequence[str], rows: Iterable[Sequence[str]], align: str = "--:") -> str:
    """Make a table of Markdown cells. All but the first column get `align`."""
    rule = [":--", *[align] * (len(heads) - 1)]
    return "\n".join(
        "| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |"
        for row in (heads, rule, *rows)
    )


def _line(text: str, most: int) -> str:
    return clip(" ".join(printable(text).split()), 1, most)
