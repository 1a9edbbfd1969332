"""Writes a task from a commit's message, without giving its solution away."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from ...core.verifier import FileChange

MOST_CHARACTERS = 4000
_MOST_NAMES = 20
_TRAILER = re.compile(
    r"^[ \t*]*(?:[\w-]+-(?:by|to|id|on|url|in|link|revision|with)|cc|link|refs?|see-also):.*$"
    r"|^[ \t*]*(?:(?:fix(?:es|ed)?|close[sd]?|resolve[sd]?|refs?|see):? +"
    r"(?:[\w/.-]*#\d+|https?:\S+)[,. ]*)+$"
    r"|^\(cherry picked from .*$|^This reverts commit \w+\.$|^-{3,}$",
    re.IGNORECASE | re.MULTILINE,
)
_ISSUE = re.compile(r" ?\((?:\w+ )?#\d+\)")
_LINK = re.compile(r"\[([^\]\n]*)\]\(https?:[^\s)]*\)")
# What leads to a person or to the solution. A URL in backticks is the task's own example.
_ADDRESS = re.compile(
    r"(`[^`\s]*://[^`\n]*`)| ?<?(?:\b[\w.+-]+@[\w-]+(?:\.[\w-]+)+|https?://[^\s)>`]+)>?"
)
_WORD = re.compile(r"[A-Za-z_$][\w$]*")
_SAYS_NOTHING = re.compile(
    r"a|an|the|and|for|from|to|of|more|some|minor|small|wip|cleanup|typo|review|feat|chore|code"
    r"|apply|(?:fix|add|update|change|bug|issue|test|suggestion|comment)(?:e?[sd])?|@.*",
    re.IGNORECASE,
)
_TEXT_OR_COMMENT = re.compile(
    r'""".*?"""|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])*\'|/\*.*?\*/|(?://|#\s)[^\n]*', re.DOTALL
)
_DEFINES = r"\b(?:def|class|function|func|fn|fun|struct|enum|interface|trait|type)[ *]+"
# A Go method has its receiver first, and a Java one its type.
_DEFINITION = re.compile(
    rf"(?:{_DEFINES}(?:\([^)\n]*\) )?|\bexport +const +|\bpublic [\w <>,\[\]]*?(?=\w+\())"
    rf"({_WORD.pattern})(\([^(){{}}]{{0,300}}\))?"
)
_LOCAL = re.compile(rf"(?m)^[ \t]+(?:const|let|var|val) +({_WORD.pattern})|\(([\w, ]*)\) =>")
_VALUE = re.compile(rf"(?m)\b(?:const|let|var|val) +({_WORD.pattern})|^[ \t]*(\w+) :?= ")
_FIELD = re.compile(rf"(?<![\w$])({_WORD.pattern})\??\s*[:=](?!=)")
_CALL = re.compile(rf"(?<![\w$])({_WORD.pattern})\s*\(")
_MEMBER = re.compile(rf"(?:\.|::)({_WORD.pattern})|(?<![\w$])({_WORD.pattern})(?=\.)")
_IMPORT = re.compile(r"\bimport\s+(?:type )?([({][^)}]*|[\w, ]*)")


def request_in(message: str) -> str:
    text = message[: 2 * MOST_CHARACTERS].replace("\r\n", "\n")
    subject, _, body = text.strip().partition("\n")
    text = _LINK.sub(r"\1", _ISSUE.sub("", f"{subject}\n{_TRAILER.sub('', body)}"))
    text = _ADDRESS.sub(lambda match: match[1] or "", text)
    text = "\n".join(line.rstrip() for line in text.split("\n"))
    return re.sub(r"\n{3,}", "\n\n", text).strip()[:MOST_CHARACTERS]


def is_vague(request: str) -> bool:
    """Such as "Fix issue #122"."""
    return all(map(_SAYS_NOTHING.fullmatch, re.findall(r"@?[^\W\d]\w*", request)))


def task(request: str, tests: Mapping[str, FileChange], sources: Mapping[str, FileChange]) -> str:
    """The request, with what the tests rely on and no one could guess from it."""
    lines = list(_left_out(request, tests, sources))
    return "\n".join([request, *(["", "The tests will use:", *lines] if lines else [])]).strip()


def _left_out(
    request: str, tests: Mapping[str, FileChange], sources: Mapping[str, FileChange]
) -> Iterator[str]:
    old_lines = {line for each in tests.values() for line in _code(each.before).split("\n")}
    tested = "\n".join(_code(each.after) for each in tests.values())
    added = "\n".join(line for line in tested.split("\n") if line not in old_lines)
    unwanted = {*_WORD.findall(request), *_definitions(tested), *_found(_VALUE, tested)}
    unwanted |= _found(_LOCAL, tested)
    used = {name for each in (_CALL, _MEMBER, _FIELD, _IMPORT) for name in _found(each, tested)}
    existing = {name for each in sources.values() for name in _WORD.findall(_code(each.before))}
    called = _found(_CALL, added)
    for path, change in sources.items():
        code = _code(change.after)
        defined = _definitions(code)
        declared = {*defined, *(_found(_VALUE, code) | _found(_FIELD, code)) - _found(_LOCAL, code)}
        declared |= {*_WORD.findall(" ".join(defined.values()))} & _found(_FIELD, tested)
        new = (declared & used) - existing - unwanted
        # The texts of a default value have been blanked.
        names = [n + (p if "\0" not in (p := defined.get(n, "")) else "") for n in sorted(new)]
        names += sorted((defined.keys() & called) - new - unwanted)
        if names:
            yield f"- in {path}: {', '.join(f'`{name}`' for name in names[:_MOST_NAMES])}"
        elif change.before is None and path not in request:
            yield f"- the new file {path}"


def _code(content: bytes | None) -> str:
    return _TEXT_OR_COMMENT.sub("\0", (content or b"").decode(errors="replace"))


def _definitions(code: str) -> dict[str, str]:
    """Each function's or type's name, with its parameters where those are plain."""
    return {
        name: re.sub(r"(?<=\() |,? (?=\))", "", " ".join(parameters.split()))
        for name, parameters in _DEFINITION.findall(code)
    }


def _found(pattern: re.Pattern[str], code: str) -> set[str]:
    groups = (each or "" for match in pattern.finditer(code) for each in match.groups())
    return {name for each in groups for name in _WORD.findall(each)}
