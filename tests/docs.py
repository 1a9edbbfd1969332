"""The examples in docs/, so that tests run what readers read."""

import re
from pathlib import Path

from markdown_it import MarkdownIt

from tests.project import words_of

ROOT = Path(__file__).parent.parent


def _fences(page):
    tokens = MarkdownIt().parse((ROOT / page).read_text("utf-8"))
    return [token for token in tokens if token.type == "fence"]


def examples(page, tag):
    return [fence.content for fence in _fences(page) if fence.info == tag]


def steps(page):
    """Each block of commands, with the output that the page shows for it, if it shows any."""
    fences = _fences(page)
    pairs = []
    for fence, following in zip(fences, [*fences[1:], None], strict=True):
        if fence.info == "sh":
            is_output = following is not None and following.info == "text"
            pairs.append((fence.content, following.content if is_output else ""))
    return pairs


def _without_prices(text):
    """Prices come from litellm's list, which changes."""
    return re.sub(r"\$[\d.]+", "$", text)


def unprinted(shown, output):
    """The lines that a page shows and the real output lacks. "..." stands for any lines."""
    printed = _without_prices(words_of(output))
    lines = [_without_prices(words_of(f"\n{line}")) for line in shown.splitlines()]
    return [line for line in lines if line != "..." and line not in printed]
