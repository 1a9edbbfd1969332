"""Removes a model's reasoning, and its chat template's tokens, from its reply."""

from __future__ import annotations

import bisect
import re

_NAME = r"(?i:(?:\w{1,12}:)?(?:think|thinking|thought|reasoning))"
_CHANNEL = r"(?:<\|end\|>\s?)?(?:<\|start\|>assistant)?<\|channel\|>"
# How reasoning opens and closes.
_MARKERS = (
    (rf"<{_NAME}>", rf"</{_NAME}>"),  # DeepSeek, Qwen, Seed-OSS and most others
    (r"\[THINK\]", r"\[/THINK\]"),  # Mistral
    ("◁think▷", "◁/think▷"),  # Kimi
    (  # gpt-oss
        rf"{_CHANNEL}analysis<\|message\|>",
        rf"{_CHANNEL}final(?: ?<\|constrain\|>\w+)?<\|message\|>",
    ),
    (r"<\|channel>thought", r"<channel\|>"),  # Gemma 4
    (r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),  # Command
    (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),  # OpenThinker
)
_TAG = re.compile("{}|(?P<closes>{})".format(*map("|".join, zip(*_MARKERS, strict=True))))
# What is left of gpt-oss's channels when a server drops its tokens. The second was cut off.
_BARE_CHANNELS = re.compile(
    r"\A\s*+(?:assistant)?analysis(?=[^\s_.=(\[])(?:.*?assistantfinal|[A-Z][a-z']*,? [a-z].*)"
    r"|\A\s*+analysis\s++[A-Z].*?assistantfinal|\Aassistantfinal",
    re.DOTALL,
)
_START_TOKEN = re.compile(r"\A\s*+<\|(?:START_RESPONSE|START_TEXT|begin_of_solution)\|>\n*")
_END_TOKENS = re.compile(
    r"(?:(?:<[|｜][\w▁]+[|｜]>|<turn\|>|<end_of_turn>|<(?:seed:)?eos>|</s>|\[\|endofturn\|\])\s*)+\Z"
)
_COMMENT = re.compile(r"(?<!\S)(?:#|//) ")
_FENCE = re.compile(r"^[ \t]*+(?:```++|~~~++)[ \t]*+(\w?)", re.MULTILINE)
_NOT_QUOTES = re.compile(r"```+|(?<=\w)'(?=\w)")
_LONGEST_LINE = 200


def without_reasoning(reply: str) -> str:
    """The reply proper, with plain line ends."""
    text = reply.removeprefix("\ufeff").replace("\r\n", "\n")
    text = _START_TOKEN.sub("", _outside_markers(_BARE_CHANNELS.sub("", text)))
    # Only at the very end, where no string of the code can be.
    tokens = _END_TOKENS.search(text, max(0, len(text) - _LONGEST_LINE))
    is_html = tokens and tokens[0].startswith("</s>") and "<s>" in text
    return text[: tokens.start()] if tokens and not is_html else text


def _outside_markers(text: str) -> str:
    """A closing tag with no opening one ends reasoning that began with the reply, as chat templates
    open it. An opening tag that starts a line and is never closed starts reasoning that was cut
    off. Tags in code blocks, strings and code spans are text, as in a task about such tags.
    """
    fences = list(_FENCE.finditer(text))
    long_quotes = [[each.start() for each in re.finditer(mark, text)] for mark in ('"""', "'''")]
    kept: list[str] = []
    start = 0
    opened: int | None = None
    starts_line = False
    for tag in _TAG.finditer(text):
        if starts_line and not tag["closes"]:
            continue
        before = text[max(start, tag.start() - _LONGEST_LINE) : tag.start()].rpartition("\n")[2]
        after = text[tag.end() : tag.end() + _LONGEST_LINE].partition("\n")[0]
        is_in_code = not starts_line and (
            _is_fenced(fences, start, tag.start())
            or any(_is_between(quotes, tag.start()) for quotes in long_quotes)
            or (_COMMENT.search(before) and not after.startswith("```"))
        )
        if _is_quoted(before, after) or is_in_code:
            continue
        if not tag["closes"]:
            opened, starts_line = tag.start(), not before.strip()
        elif opened is not None or not kept:
            kept.append(text[start : opened or 0])
            start, opened, starts_line = tag.end(), None, False
    if not kept and not starts_line:
        return text
    return "".join([*kept, text[start : opened if starts_line else None]]).lstrip("\n")


def _is_fenced(fences: list[re.Match[str]], start: int, place: int) -> bool:
    """Reasoning may leave a fence open. The next fence then names a language, so closes nothing."""
    first, following = (bisect.bisect_left(fences, at, key=re.Match.start) for at in (start, place))
    return (following - first) % 2 == 1 and not (following < len(fences) and fences[following][1])


def _is_between(quotes: list[int], place: int) -> bool:
    return len(quotes) % 2 == 0 and bisect.bisect(quotes, place) % 2 == 1


def _is_quoted(before: str, after: str) -> bool:
    before, after = _NOT_QUOTES.sub("", before), _NOT_QUOTES.sub("", after)
    return any(before.count(quote) % 2 and quote in after for quote in "\"'`")
