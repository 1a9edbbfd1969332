"""What a language declares, and the steps that several languages share."""

import base64
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ..core.checks import Reason, Verdict
from ..core.jobs import Job, Sandbox, Toolchain
from .proof import broken_check, compile_error, over_limit, tool_fault
from .reading.tree import Queries

COMPILE_SECONDS = 60
_REFUSED = (Reason.COMPILE_ERROR, Reason.BROKEN_CHECK)
_UNICODE_ESCAPE = re.compile(r"\\(?:u+|U0000)(?P<number>[0-9a-fA-F]{4})")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


def as_compiled(code: str) -> str:
    """Spell names as Java and C# read them, with no escapes and no invisible characters."""

    def decode(escape: re.Match[str]) -> str:
        character = chr(int(escape["number"], 16))
        if character.isalnum() or _is_invisible(character):
            return character
        return escape[0]

    code = _UNICODE_ESCAPE.sub(decode, code)
    if code.isascii():
        return code
    return "".join(character for character in code if not _is_invisible(character))


def _is_invisible(character: str) -> bool:
    return unicodedata.category(character) == "Cf"


@dataclass(frozen=True)
class Attempt:
    """An answer's code with the check that a language is to run against it."""

    code: str
    check: str
    entry_names: Sequence[str]
    """The names in the entry points, classes included."""
    toolchains: Sequence[Toolchain]


@dataclass(frozen=True)
class Language:
    """One language. Its folder declares this as `LANGUAGE`, and syntax.py names its grammar."""

    name: str
    title: str
    toolchains: Sequence[Toolchain]
    judge: Callable[[Sandbox, Attempt], Verdict]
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
    """The tags, other than its names, that mark a fenced block as being in this language."""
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
    """Undo the over-escaping of a check, which shows in every double quote being escaped."""
    bare = re.sub(r"\\.", "", check)
    if '\\"' not in check.replace("'\\\"'", "") or '"' in bare:
        return check
    if "\n" not in check.strip():
        return unescape(check)
    # A check that has real line breaks was not escaped as a whole, so its \n means what it says.
    escaped = r'\\(["\\])' if "'" in bare else r"""\\(["'\\])"""
    return re.sub(escaped, r"\1", check)


def rename_if_shared(name: str, attempt: Attempt) -> tuple[str, str]:
    """Rename the check's class if the answer uses its name. Return the name and the check."""
    code = as_compiled(attempt.code)
    free_name = name
    while re.search(rf"\b{free_name}\b", code):
        free_name += "OfTheCheck"
    return free_name, re.sub(rf"\b{name}\b", free_name, attempt.check)


def compile_warm(
    sandbox: Sandbox, command: Sequence[str], attempt: Attempt, check: str, with_values: str
) -> dict[str, bytes] | Verdict:
    """Compile with a compiler that stays running, and return its files or the failure.

    `with_values` is the check rewritten to show its values. It is used only if it compiles.
    """
    compiled = _ask_compiler(sandbox, command, attempt, with_values)
    if isinstance(compiled, Verdict) and with_values != check and compiled.reason in _REFUSED:
        return _ask_compiler(sandbox, command, attempt, check)
    return compiled


def _ask_compiler(
    sandbox: Sandbox, command: Sequence[str], attempt: Attempt, check: str
) -> dict[str, bytes] | Verdict:
    """Send the two sources in base64. The compiler answers with a word, then fields in base64."""
    encoded_code = base64.b64encode(attempt.code.encode(errors="replace"))
    encoded_check = base64.b64encode(check.encode(errors="replace"))
    request = encoded_code + b" " + encoded_check
    job = Job(command, attempt.toolchains, stdin=request, seconds=COMPILE_SECONDS, tool=True)
    outcome = sandbox.ask(job)
    exceeded = over_limit(outcome)
    if exceeded:
        return Verdict("failed", exceeded.reason, f"while compiling, {exceeded.detail}")
    if outcome.exit_code and b"Stack overflow" in outcome.stderr:
        return compile_error("the code is nested too deeply to compile")
    status, *encoded_fields = outcome.stdout.split() or [b""]
    if outcome.exit_code or status not in (b"compiled", b"invalid", b"broken"):
        raise tool_fault("the compiler", outcome)
    fields = [base64.b64decode(encoded) for encoded in encoded_fields]
    if status == b"invalid":
        return compile_error(fields[0].decode())
    if status == b"broken":
        return broken_check(fields[0].decode())
    names = [name.decode() for name in fields[::2]]
    return dict(zip(names, fields[1::2], strict=True))
