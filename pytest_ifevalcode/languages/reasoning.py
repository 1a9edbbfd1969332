"""Removes a model's reasoning, and its chat template's tokens, from its reply."""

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
_OPENS = "|".join(opening for opening, _ in _MARKERS)
_CLOSES = "|".join(closing for _, closing in _MARKERS)
_TAG = re.compile(f"{_OPENS}|(?P<closes>{_CLOSES})")
# What is left of gpt-oss's channels when a server drops its tokens. The second was cut off.
_BARE_CHANNELS = re.compile(
    r"\A\s*+(?:assistant)?analysis(?=[^\s_.=(\[])(?:.*?assistantfinal|[A-Z][a-z']*,? [a-z].*)"
    r"|\A\s*+analysis\s++[A-Z].*?assistantfinal|\Aassistantfinal",
    re.DOTALL,
)
# A chat template's own tokens, which some servers leave in.
_START_TOKEN = re.compile(r"\A\s*+<\|(?:START_RESPONSE|START_TEXT|begin_of_solution)\|>\n*")
_END_TOKENS = re.compile(
    r"(?:(?:<[|｜][\w▁]+[|｜]>|<turn\|>|<end_of_turn>|<(?:seed:)?eos>|</s>|\[\|endofturn\|\])\s*)+\Z"
)
_COMMENT = re.compile(r"(?<!\S)(?:#|//) ")
_FENCE = re.compile(r"^[ \t]*+(?:```++|~~~++)[ \t]*+(?P<language>\w?)", re.MULTILINE)
# Fences, and apostrophes within a word.
_NOT_QUOTES = re.compile(r"```+|(?<=\w)'(?=\w)")
_LONGEST_LINE = 200


def without_reasoning(reply: str) -> str:
    """Return the reply proper, with plain line ends."""
    text = reply.removeprefix("\ufeff").replace("\r\n", "\n")
    text = _BARE_CHANNELS.sub("", text)
    text = _without_tagged_reasoning(text)
    text = _START_TOKEN.sub("", text)
    # Tokens are looked for only at the very end, where no string of the code can be.
    tokens = _END_TOKENS.search(text, max(0, len(text) - _LONGEST_LINE))
    if not tokens:
        return text
    is_html = tokens[0].startswith("</s>") and "<s>" in text
    return text if is_html else text[: tokens.start()]


def _without_tagged_reasoning(text: str) -> str:
    """Remove what stands between the tags that open and close reasoning, and those tags."""
    scanner = _TagScanner(text)
    answer_parts = []
    position = 0
    while True:
        reasoning = scanner.next_reasoning(position)
        if reasoning is None:
            break
        answer_parts.append(text[position : reasoning.start])
        position = reasoning.stop
    if not answer_parts:
        return text
    answer_parts.append(text[position:])
    return "".join(answer_parts).lstrip("\n")


class _TagScanner:
    """Goes once through a reply's tags. A `position` is where the last reasoning ended, or 0.

    A tag in a code block, a string or a code span is only text, as in a task about such tags.
    """

    def __init__(self, text: str) -> None:
        self._text = text
        self._tags = _TAG.finditer(text)
        self._fences = list(_FENCE.finditer(text))
        self._triple_quotes = []
        for mark in ('"""', "'''"):
            offsets = [quote.start() for quote in re.finditer(mark, text)]
            if len(offsets) % 2 == 0:  # with one left over, there is no telling what is a string
                self._triple_quotes.append(offsets)

    def next_reasoning(self, position: int) -> range | None:
        """Return the offsets of the next stretch of reasoning, with its tags."""
        # A chat template may have opened the reasoning itself, before the reply's first word.
        start = 0 if position == 0 else None
        for tag in self._tags:
            before, after = self._line_around(tag, position)
            is_in_comment = _COMMENT.search(before) and not after.startswith("```")
            if is_in_comment or _is_quoted(before, after) or self._is_in_block(tag, position):
                continue
            if not tag["closes"]:
                start = tag.start()
                if not before.strip():  # a tag that starts its line is surely reasoning
                    return range(start, self._end_of_reasoning(position))
            elif start is not None:
                return range(start, tag.end())
        return None

    def _end_of_reasoning(self, position: int) -> int:
        """Find the closing tag, whatever code was left open. With none, the reply was cut off."""
        for tag in self._tags:
            if tag["closes"] and not _is_quoted(*self._line_around(tag, position)):
                return tag.end()
        return len(self._text)

    def _line_around(self, tag: re.Match[str], position: int) -> tuple[str, str]:
        """Return what stands before the tag on its line, and what after it."""
        before = self._text[max(position, tag.start() - _LONGEST_LINE) : tag.start()]
        after = self._text[tag.end() : tag.end() + _LONGEST_LINE]
        return before.rpartition("\n")[2], after.partition("\n")[0]

    def _is_in_block(self, tag: re.Match[str], position: int) -> bool:
        """Tell whether the tag is in triple quotes, or in a fence that opened after `position`."""
        for offsets in self._triple_quotes:
            if bisect.bisect(offsets, tag.start()) % 2 == 1:
                return True
        first = bisect.bisect_left(self._fences, position, key=re.Match.start)
        following = bisect.bisect_left(self._fences, tag.start(), key=re.Match.start)
        if (following - first) % 2 == 0:
            return False
        # Reasoning may leave a fence open. The next fence then names a language, so closes nothing.
        return following == len(self._fences) or not self._fences[following]["language"]


def _is_quoted(before: str, after: str) -> bool:
    """Tell from the rest of its line whether a tag is in a string or a code span."""
    before = _NOT_QUOTES.sub("", before)
    after = _NOT_QUOTES.sub("", after)
    return any(before.count(quote) % 2 and quote in after for quote in "\"'`")
