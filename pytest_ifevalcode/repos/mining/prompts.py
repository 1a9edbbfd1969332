"""Writes a task from a commit's message, without giving its solution away."""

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
    if not lines:
        return request.strip()
    return "\n".join([request, "", "The tests will use:", *lines]).strip()


def _left_out(
    request: str, tests: Mapping[str, FileChange], sources: Mapping[str, FileChange]
) -> Iterator[str]:
    old_test_code = "\n".join(_code(change.before) for change in tests.values())
    test_code = "\n".join(_code(change.after) for change in tests.values())
    old_lines = set(old_test_code.split("\n"))
    added_test_code = "\n".join(line for line in test_code.split("\n") if line not in old_lines)
    # The request names these already, or they are the tests' own.
    needless = {*_WORD.findall(request), *_definitions(test_code)}
    needless |= _found(_VALUE, test_code) | _found(_LOCAL, test_code)
    used = set()
    for pattern in (_CALL, _MEMBER, _FIELD, _IMPORT):
        used |= _found(pattern, test_code)
    old_source = "\n".join(_code(change.before) for change in sources.values())
    existing = set(_WORD.findall(old_source))
    called = _found(_CALL, added_test_code)

    for path, change in sources.items():
        code = _code(change.after)
        defined = _definitions(code)
        values = (_found(_VALUE, code) | _found(_FIELD, code)) - _found(_LOCAL, code)
        parameters = set(_WORD.findall(" ".join(defined.values())))
        declared = defined.keys() | values | (parameters & _found(_FIELD, test_code))
        new = (declared & used) - existing - needless
        names = []
        for name in sorted(new):
            signature = defined.get(name, "")
            has_blanked_text = "\0" in signature  # in a default value
            names.append(name if has_blanked_text else name + signature)
        names += sorted((defined.keys() & called) - new - needless)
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
    names = set()
    for match in pattern.finditer(code):
        names.update(_WORD.findall(" ".join(match.groups(""))))
    return names
