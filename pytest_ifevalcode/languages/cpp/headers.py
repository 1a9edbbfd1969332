"""Most of a C++ compile is reading headers. These are the ways to read less, to the same effect."""

import re
import weakref
from collections.abc import Iterator

from ...core.jobs import Job, Sandbox
from ..base import Attempt
from ..proof import tool_fault
from ..syntax import Node, parse, text

# Each set is one precompiled header. The one that saves most comes first.
PRECOMPILED = (
    "bits/stdc++.h",
    "iostream vector",
    "iostream",
    "string vector",
    "string",
    "vector",
    "cmath",
)
# No backslash or carriage return, which would move the end of a comment.
_COMMENT = r"//[^\n\r\\]*(?=\n)|/\*[^\\]*?\*/"
# Only standard headers, as their order makes no difference.
_STANDARD = r"[a-z_]+|(?:std[a-z]+|assert|ctype|limits|math|string)\.h|bits/stdc\+\+\.h"
_OPENING = re.compile(
    rf"[ \t\n]+|{_COMMENT}|#[ \t]*include[ \t]*<(?P<header>{_STANDARD})>(?=[ \t]*(?:\n|//))"
)
_LOCAL = ("compound_statement", "parameter_list")

_names_in_iostream: weakref.WeakKeyDictionary[Sandbox, set[str]] = weakref.WeakKeyDictionary()


def precompiled_header_options(code: str) -> list[str]:
    """Return the options for a precompiled header that holds only what the answer starts with."""
    included = set()
    opening = _OPENING.match(code)
    while opening:
        included.add(opening["header"])
        opening = _OPENING.match(code, opening.end())
    for number, headers in enumerate(PRECOMPILED):
        if included >= set(headers.split()):
            return ["-include", f"@{{cpp}}/precompiled/{number}.h"]
    return []


def iostream_matters(sandbox: Sandbox, attempt: Attempt) -> bool:
    """Tell whether <iostream> has a name that the check uses, or that the answer may clash with."""
    answer = parse("cpp", attempt.code)
    check = parse("cpp", attempt.check)
    if answer.has_error or check.has_error:
        return True
    if sandbox not in _names_in_iostream:
        command = ["cat", "@{cpp}/iostream.names"]
        outcome = sandbox.run(Job(command, attempt.toolchains, tool=True, kept_output=2**20))
        if outcome.exit_code:
            raise tool_fault("cat", outcome)
        _names_in_iostream[sandbox] = set(outcome.stdout.decode().split()) - {"std"}
    used = [*_names(answer, skipped_types=_LOCAL), *_names(check, skipped_types=())]
    return not _names_in_iostream[sandbox].isdisjoint(used)


def _names(root: Node, skipped_types: tuple[str, ...]) -> Iterator[str]:
    pending = [root]
    for node in pending:
        if node.type.endswith("identifier") and not node.children:
            yield text(node)
        elif node.type == "preproc_arg":  # a macro's body
            yield from re.findall(r"\w+", text(node))
        elif node.type not in skipped_types:
            pending += node.named_children
