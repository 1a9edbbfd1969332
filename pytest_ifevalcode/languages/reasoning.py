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
    text = _outside_markers(text)
    text = _START_TOKEN.sub("", text)
    # Tokens are looked for only at the very end, where no string of the code can be.
    tokens = _END_TOKENS.search(text, max(0, len(text) - _LONGEST_LINE))
    if not tokens:
        return text
    is_html = tokens[0].startswith("</s>") and "<s>" in text
    return text if is_html else text[: tokens.start()]


def _outside_markers(text: str) -> str:
    """Remove what stands between the tags that open and close reasoning.

    A closing tag with no opening one ends reasoning that began with the reply, as chat templates
    open it. An opening tag that starts a line and is never closed starts reasoning that was cut
    off. Tags in code blocks, strings and code spans are text, as in a task about such tags.
    """
    fences = list(_FENCE.finditer(text))
    double_quotes = [quote.start() for quote in re.finditer('"""', text)]
    single_quotes = [quote.start() for quote in re.finditer("'''", text)]
    kept: list[str] = []
    start = 0  # of the text that is neither kept nor removed yet
    opened: int | None = None  # where the opening tag is, while it awaits its closing one
    starts_line = False  # whether that tag starts its line, which makes it surely reasoning
    for tag in _TAG.finditer(text):
        if starts_line and not tag["closes"]:
            continue
        before = text[max(start, tag.start() - _LONGEST_LINE) : tag.start()].rpartition("\n")[2]
        after = text[tag.end() : tag.end() + _LONGEST_LINE].partition("\n")[0]
        is_in_code = not starts_line and (
            _is_fenced(fences, start, tag.start())
            or _is_in_triple_quotes(double_quotes, tag.start())
            or _is_in_triple_quotes(single_quotes, tag.start())
            or (_COMMENT.search(before) and not after.startswith("```"))
        )
        if is_in_code or _is_quoted(before, after):
            continue
        if not tag["closes"]:
            opened = tag.start()
            starts_line = not before.strip()
        elif opened is not None or not kept:
            kept.append(text[start : opened or 0])
            start = tag.end()
            opened = None
            starts_line = False
    if not kept and not starts_line:
        return text
    end = opened if starts_line else len(text)
    kept.append(text[start:end])
    return "".join(kept).lstrip("\n")


def _is_fenced(fences: list[re.Match[str]], start: int, offset: int) -> bool:
    """Tell whether the offset is in a fenced block that was opened after `start`."""
    first = bisect.bisect_left(fences, start, key=re.Match.start)
    following = bisect.bisect_left(fences, offset, key=re.Match.start)
    if (following - first) % 2 == 0:
        return False
    # Reasoning may leave a fence open. The next fence then names a language, so closes nothing.
    return following == len(fences) or not fences[following]["language"]


def _is_in_triple_quotes(quotes: list[int], offset: int) -> bool:
    are_paired = len(quotes) % 2 == 0
    quotes_before = bisect.bisect(quotes, offset)
    return are_paired and quotes_before % 2 == 1


def _is_quoted(before: str, after: str) -> bool:
    """Tell from the rest of its line whether a tag is in a string or a code span."""
    before = _NOT_QUOTES.sub("", before)
    after = _NOT_QUOTES.sub("", after)
    return any(before.count(quote) % 2 and quote in after for quote in "\"'`")
