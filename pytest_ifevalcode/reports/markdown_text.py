"""Writes untrusted text into GitHub's Markdown so that it stays text.

Backslashes are not enough, as GitHub finds mentions, issue numbers, links and emoji after it has
removed them. It leaves code spans alone, so any word that is not plainly a word goes in one.
"""

import re
from collections.abc import Iterable, Sequence

from ..core.text import clip, escape_controls

# A word of letters, a number or a range of numbers, one of our own signs, or nothing.
_PLAIN = re.compile(r"'?[^\W\d_]+(?:['-][^\W\d_]+)*'?|[+-]?\d[\d.,/]*(?:-[\d.]+)?%?|=|<|->|")


def code(text: str, width: int = 160) -> str:
    line = _line(text, width) or " "
    longest_run = max(re.findall("`+", line), default="")
    fence = longest_run + "`"
    pad = " " if "`" in line else ""
    return f"{fence}{pad}{line}{pad}{fence}"


def prose(text: str, width: int = 600) -> str:
    words = []
    for word in _line(text, width).split():
        bare = word.removeprefix("(").rstrip(").,;:")
        if _PLAIN.fullmatch(bare):
            words.append(word)
        else:
            words.append(word.replace(bare, code(bare, width), 1))
    return " ".join(words)


def table(heads: Sequence[str], rows: Iterable[Sequence[str]], align: str = "--:") -> str:
    """Make a table of Markdown cells. All but the first column get `align`."""
    rule = [":--", *[align] * (len(heads) - 1)]
    lines = []
    for row in (heads, rule, *rows):
        cells = [cell.replace("|", "\\|") for cell in row]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def _line(text: str, width: int) -> str:
    return clip(" ".join(escape_controls(text).split()), 1, width)
