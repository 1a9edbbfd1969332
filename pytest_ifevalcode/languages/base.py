"""What the languages have in common."""

from __future__ import annotations

import base64
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..core.checks import Reason, Verdict
from ..core.jobs import Job, Sandbox, Toolchain
from .proof import broken_check, compile_error, over_limit, tool_fault
from .reading.queries import Queries
from .second_run import as_compiled

if TYPE_CHECKING:
    from tree_sitter import Node

COMPILE_SECONDS = 60
_REFUSED = (Reason.COMPILE_ERROR, Reason.BROKEN_CHECK)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


@dataclass(frozen=True)
class Attempt:
    code: str
    check: str
    entry_names: Sequence[str]
    """The names in the entry points, classes included."""
    toolchains: Sequence[Toolchain]


@dataclass(frozen=True)
class Grammar:
    """A tree-sitter grammar. It is imported when code is first parsed."""

    module: str
    function: str = "language"
    dialect: tuple[str, str] | None = None
    """Another of the module's functions, and a pattern for the code that is worth a try with it."""
    is_cut_off: Callable[[str, Node], bool] = lambda code, root: False
    """For code that the grammar accepts although it is unfinished."""


@dataclass(frozen=True)
class Language:
    name: str
    title: str
    toolchains: Sequence[Toolchain]
    judge: Callable[[Sandbox, Attempt], Verdict]
    grammar: Grammar
    code_line: str
    """Matches a line that is code and not prose, for text that no fence tag vouches for."""
    probe: tuple[str, str]
    """A right answer with 42 in it, and its check."""
    blank: str
    """Valid code that does nothing, for the audit."""
    file_names: tuple[str, str]
    """What its messages call the answer and the check."""
    check_name: str = "check_correctness"
    mend: Callable[[str], str] = str
    """Undoes over-escaping in a check."""
    queries: Queries = field(default_factory=Queries)
    fence_tags: Sequence[str] = ()
    """Those beside its names."""
    comment_marks: tuple[str, ...] = ("//",)
    """What starts a comment that ends with its line."""
    minds_indent: bool = False
    open_text_mark: str | None = None
    """What starts a text that the end of the code may close."""
    with_packages: Callable[[Sequence[str]], Sequence[Toolchain]] | None = None
    """Its toolchains with the user's own packages, if it takes any."""

    def toolchains_with(self, packages: Sequence[str]) -> Sequence[Toolchain]:
        return self.with_packages(packages) if self.with_packages else self.toolchains


def unescape(check: str) -> str:
    """Remove one level of backslashes, and leave all other text as it is."""
    return re.sub(r"""\\(["'\\ntr])""", lambda match: _ESCAPES.get(match[1], match[1]), check)


def mend_quotes(check: str) -> str:
    """For languages whose strings have double quotes: all escaped means over-escaped."""
    bare = re.sub(r"\\.", "", check)
    if '\\"' not in check.replace("'\\\"'", "") or '"' in bare:
        return check
    escaped = r'\\(["\\])' if "'" in bare else r"""\\(["'\\])"""
    # A check that has real line breaks was not escaped as a whole, so its \n means what it says.
    return re.sub(escaped, r"\1", check) if "\n" in check.strip() else unescape(check)


def rename_if_shared(name: str, attempt: Attempt) -> tuple[str, str]:
    """The check's class, renamed if the answer has one of that name. Returns it and the check."""
    free, code = name, as_compiled(attempt.code)
    while re.search(rf"\b{free}\b", code):
        free += "OfTheCheck"
    return free, re.sub(rf"\b{name}\b", free, attempt.check)


def compile_warm(
    sandbox: Sandbox, command: Sequence[str], attempt: Attempt, check: str, showing: str
) -> dict[str, bytes] | Verdict:
    """`showing` is the check rewritten to show its values. It counts only if it compiles."""
    compiled = _compile_warm(sandbox, command, attempt, showing)
    if isinstance(compiled, Verdict) and showing != check and compiled.reason in _REFUSED:
        return _compile_warm(sandbox, command, attempt, check)
    return compiled


def _compile_warm(
    sandbox: Sandbox, command: Sequence[str], attempt: Attempt, check: str
) -> dict[str, bytes] | Verdict:
    """Ask a compiler that stays running. A line is a word, then fields in base64."""
    line = b" ".join(
        base64.b64encode(text.encode(errors="replace")) for text in (attempt.code, check)
    )
    job = Job(command, attempt.toolchains, stdin=line, seconds=COMPILE_SECONDS, tool=True)
    outcome = sandbox.ask(job)
    if verdict := over_limit(outcome):
        return Verdict("failed", verdict.reason, f"while compiling, {verdict.detail}")
    word, *encoded = outcome.stdout.split() or [b""]
    if outcome.exit_code and b"Stack overflow" in outcome.stderr:
        return compile_error("the code is nested too deeply to compile")
    if outcome.exit_code or word not in (b"compiled", b"invalid", b"broken"):
        raise tool_fault("the compiler", outcome)
    fields = [base64.b64decode(each) for each in encoded]
    if word == b"compiled":
        return {name.decode(): data for name, data in zip(fields[::2], fields[1::2], strict=True)}
    return (compile_error if word == b"invalid" else broken_check)(fields[0].decode())
