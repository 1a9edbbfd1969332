"""Finds the code in a reply: the block that counts."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from .blocks import Block, blocks_in
from .prose import looks_like_code
from .syntax import defined_names, parse, parses

_PLAIN_TAGS = {"", "text", "txt", "plain", "plaintext", "code"}
# A blank line, a comment, or a command that installs or runs the answer.
_COMMAND = re.compile(
    r"\s*(?:$|#(?!\s*(?:include|define))|\$ |\./|(?:sudo|pip3?|uv|conda|npm|npx|yarn|apt|apt-get"
    r"|brew|composer|mvn|gradle|dotnet|chmod|g\+\+|javac|tsc|python3?|node|java|php|bash|source)"
    r" [\w./-])"
)
# A function's head with no body, as a reply may quote from the task.
_SIGNATURE_ALONE = re.compile(r"[^\n(){]*+\([^\n{]*\)[^\n{}()=]{0,80}")
_MOST_CANDIDATES = 24


def find_code(
    reply: str, language: str, entry_points: Sequence[str], pick: Literal["first", "last"] = "first"
) -> str | None:
    """Return the block that counts, or None if the reply holds no code in this language."""
    names = {_bare_name(entry_point) for entry_point in entry_points}
    blocks = [block for block in blocks_in(reply, language) if block.code.strip()]
    if pick != "first":
        blocks.reverse()
    # Blocks that name an entry point come first, so that no number of others crowds them out.
    blocks.sort(key=lambda block: not any(name in block.code for name in names))
    del blocks[_MOST_CANDIDATES:]

    candidates = [block for block in blocks if _may_be(block, language)]
    fenced = [block for block in candidates if block.is_fenced]
    unfenced = [block for block in candidates if not block.is_fenced]
    is_any_tagged = any(block.tag == language for block in blocks)

    def count_defined(block: Block) -> int:
        # A broken answer is still the answer. Beside tagged blocks, others may be pseudocode.
        may_be_broken = block.tag == language or not is_any_tagged
        return len(_entry_points_defined(block.code, language, names, may_be_broken=may_be_broken))

    def mistagged_blocks() -> Iterator[Block]:
        for block in blocks:
            if block not in candidates and count_defined(block) and parses(language, block.code):
                yield block

    for group in (fenced, mistagged_blocks(), unfenced):
        best = max(group, key=count_defined, default=None)
        if best and count_defined(best):
            return best.code

    if fenced:
        return _best_guess(fenced, names)
    if any(block.is_fenced for block in blocks):
        unfenced = [block for block in unfenced if parses(language, block.code)]
    return _best_guess(unfenced, names)


def _bare_name(entry_point: str) -> str:
    """Return `add` for `Solution.add(a, b)`."""
    qualified_name = entry_point.partition("(")[0]
    return re.split(r"\.|::|->", qualified_name)[-1]


def _entry_points_defined(
    code: str, language: str, names: set[str], *, may_be_broken: bool
) -> set[str]:
    mentioned = {name for name in names if name in code}
    if not mentioned:
        return set()
    defined = mentioned & defined_names(language, code)
    if may_be_broken and not parses(language, code):
        defined |= {name for name in mentioned if _begins_to_define(code, name)}
    return defined


def _best_guess(blocks: list[Block], names: set[str]) -> str | None:
    """Choose among blocks that define no entry point: one that assigns one, or else the first."""
    for block in blocks:
        if any(_binds(block.code, name) for name in names):
            return block.code
    return blocks[0].code if blocks else None


def _begins_to_define(code: str, name: str) -> bool:
    """Look for the head of a definition, in code that is too broken for its tree to show one."""
    name = re.escape(name)
    header = (
        # By a keyword, or as a JavaScript variable.
        rf"\b(?:def|function|class) {name}\b|\b(?:const|let|var) {name} ?= ?(?:async|function|\()"
        rf"|^[ \t]*+{name} ?\(\) ?\{{"  # in shell
        # After its type and modifiers, and before a typed parameter or a body.
        rf"|(?:^|\{{)[ \t]*+(?!return|new|await|assert|echo|print)(?:[\w<>\[\],:*&]++ ){{1,8}}"
        rf"{name} ?\((?:[\w<>\[\]:*&]++ [\w*&]|\) ?\{{)"
    )
    if not re.search(header, code, re.MULTILINE):
        return False
    return not _SIGNATURE_ALONE.fullmatch(code.strip()[:500])


def _binds(code: str, name: str) -> bool:
    """Look for an assignment such as `add = memoize(...)`, which no tree shows as a definition."""
    target = rf"(?<![\w$]){re.escape(name)}(?:: ?[^=\n]{{1,200}})? ?=(?!=)"
    return bool(re.search(rf"{target}(?![^\n]{{0,200}}\b(?:require|import)\()", code))


def _may_be(block: Block, language: str) -> bool:
    """Tell whether a block may be code in the language, and is more than commands or comments."""
    if block.tag in _PLAIN_TAGS:
        if not looks_like_code(block.code, language):
            return False
    elif block.tag != language:
        return False
    if all(_COMMAND.match(line) for line in block.code.split("\n")):
        return False
    for node in parse(language, block.code).children:
        if node.type not in ("php_tag", "text") and "comment" not in node.type:
            return True
    return False
