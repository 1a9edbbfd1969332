"""Finds where the parser lost its way, so that a breach could lie there unseen."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from ..syntax import text

if TYPE_CHECKING:
    from tree_sitter import Node

# The grammars skip a token of some valid code, such as a macro before a function's name.
_HARMLESS = re.compile(
    r"(?!(?:for|foreach|while|until|do|goto|if|else|switch|try|throw|raise|return|break|continue"
    r"|def|function|class|lambda|import|global|var)$)"
    r'[^\W\d]\w*|[<>;,.:&*]|\(\)|"[\w ]*"'
)
_ENDS_TEXT = ('"', "'", "`", "string_end", "heredoc_end")


def first_unread(root: Node) -> int | None:
    """Its offset in bytes. A missing `;` or bracket hides nothing, but a missing quote does."""
    source = root.text or b""
    pending = [root]
    while pending:
        node = pending.pop()
        if node.is_error:
            after = node.end_byte - root.start_byte
            is_called = source[after : after + 80].lstrip().startswith(b"(")
            if is_called or not _HARMLESS.fullmatch(text(node)):
                return node.start_byte
        elif node.is_missing and node.type in _ENDS_TEXT:
            return node.start_byte
        elif node.has_error:
            pending.extend(reversed(node.children))
    return None
