"""Finds the code in a reply: the block that counts."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Literal

from .blocks import Block, blocks_in, looks_like_code
from .syntax import defined_names, parse, parses

_PLAIN_TAGS = {"", "text", "txt", "plain", "plaintext", "code"}
_COMMAND = re.compile(
    r"\s*(?:$|#(?!\s*(?:include|define))|\$ |\./|(?:sudo|pip3?|uv|conda|npm|npx|yarn|apt|apt-get"
    r"|brew|composer|mvn|gradle|dotnet|chmod|g\+\+|javac|tsc|python3?|node|java|php|bash|source)"
    r" [\w./-])"
)
_SIGNATURE_ALONE = re.compile(r"[^\n(){]*+\([^\n{]*\)[^\n{}()=]{0,80}")
_MOST_CANDIDATES = 24


def find_code(
    reply: str, language: str, entry_points: Sequence[str], pick: Literal["first", "last"] = "first"
) -> str | None:
    """The block that counts, or None if the reply holds no code in this language."""
    names = {re.split(r"\.|::|->", name.partition("(")[0])[-1] for name in entry_points}
    blocks = [block for block in blocks_in(reply, language) if block.code.strip()]
    blocks = blocks if pick == "first" else blocks[::-1]
    # Those that name an entry point come first, so that no number of others crowds them out.
    blocks.sort(key=lambda block: not any(name in block.code for name in names))
    del blocks[_MOST_CANDIDATES:]
    is_any_tagged = any(block.tag == language for block in blocks)

    def is_valid(block: Block) -> bool:
        return parses(language, block.code)

    def defines(block: Block) -> int:
        mentioned = {name for name in names if name in block.code}
        found = mentioned and mentioned & defined_names(language, block.code)
        # A broken answer is still the answer. Beside tagged blocks, others may be pseudocode.
        if mentioned and (block.tag == language or not is_any_tagged) and not is_valid(block):
            found |= {name for name in mentioned if _begins_to_define(block.code, name)}
        return len(found)

    possible = [block for block in blocks if _may_be(block, language)]
    fenced = [block for block in possible if block.is_fenced]
    unfenced = [block for block in possible if not block.is_fenced]
    mistagged = (
        each for each in blocks if each not in possible and defines(each) and is_valid(each)
    )
    for group in (fenced, mistagged, unfenced):
        if (best := max(group, key=defines, default=None)) and defines(best):
            return best.code
    if any(block.is_fenced for block in blocks):
        unfenced = list(filter(is_valid, unfenced))
    codes = [block.code for block in fenced or unfenced]
    binding = [code for code in codes if any(_binds(code, name) for name in names)]
    return next(iter(binding or codes), None)


def _begins_to_define(code: str, name: str) -> bool:
    """In code that is too broken for its tree to show it."""
    name = re.escape(name)
    header = (
        rf"\b(?:def|function|class) {name}\b|\b(?:const|let|var) {name} ?= ?(?:async|function|\()"
        rf"|^[ \t]*+{name} ?\(\) ?\{{"
        rf"|(?:^|\{{)[ \t]*+(?!return|new|await|assert|echo|print)(?:[\w<>\[\],:*&]++ ){{1,8}}"
        rf"{name} ?\((?:[\w<>\[\]:*&]++ [\w*&]|\) ?\{{)"
    )
    return bool(re.search(header, code, re.M)) and not _SIGNATURE_ALONE.fullmatch(
        code.strip()[:500]
    )


def _binds(code: str, name: str) -> bool:
    """Such as `add = memoize(...)`, which defines it in a way that no tree shows."""
    target = rf"(?<![\w$]){re.escape(name)}(?:: ?[^=\n]{{1,200}})? ?=(?!=)"
    return bool(re.search(rf"{target}(?![^\n]{{0,200}}\b(?:require|import)\()", code))


def _may_be(block: Block, language: str) -> bool:
    if block.tag in _PLAIN_TAGS:
        if not looks_like_code(block.code, language):
            return False
    elif block.tag != language:
        return False
    return not all(map(_COMMAND.match, block.code.split("\n"))) and not all(
        node.type in ("php_tag", "text") or "comment" in node.type
        for node in parse(language, block.code).children
    )
