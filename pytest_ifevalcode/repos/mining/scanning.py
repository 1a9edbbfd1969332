"""Finds names and strings in code, by patterns that serve any language and half a file too."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

WORD = re.compile(r"[A-Za-z_$][\w$]*")
_NAME = WORD.pattern
_STRING = r'"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])*\'|`(?:\\.|[^`\\\n])*`'
STRING_OR_COMMENT = re.compile(rf'""".*?"""|{_STRING}|/\*.*?\*/|(?://|#\s)[^\n]*', re.DOTALL)
_DEFINES = r"\b(?:def|class|function|func|fn|fun|struct|enum|interface|trait|type)[ *]+"
_PARAMETERS = r"\((?:[^(){}]|\([^()]*\)|\{[^{}]*\}){0,900}\)"
# A Go method has its receiver first, a Java one its type, and a JavaScript one no keyword.
_DEFINITION = re.compile(
    rf"(?:{_DEFINES}(?:\([^)\n]*\) )?|\bexport +const +|\bpublic [\w <>,\[\]]*?(?=\w+\()"
    rf"|^[ \t]+(?:(?:async|static|get) )*(?=\w+\([^()\n]*\)(?:: [^\n=]+)? \{{$))"
    rf"(?P<name>{_NAME})(?:<[^()\n]*>)?(?P<parameters>{_PARAMETERS})?",
    re.MULTILINE,
)
_BEFORE_RESULT = {".py": " -> ", ".rs": " -> ", ".swift": " -> ", ".go": " "}
# A brace opens the body, except in `interface{}` and where a type must follow.
_TYPE_TOKEN = re.compile(
    r"(?:^: |[|&] |=> | [?:] |\b(?:is|readonly|keyof|extends) |\bstruct ?|\binterface ?)\{"
    r"|::|[-=]>|<-|\bwhere\b|.",
    re.DOTALL,
)
_AFTER_TYPE = ("{", ";", "=", "\n", "where")
_LONGEST_TYPE = 300
LOCAL = re.compile(
    rf"(?m)^[ \t]+(?:const|let|var|val) +({_NAME})|\(([\w, ]*)\) =>|(?:\(|, )([a-z]\w*) =>"
)
VALUE = re.compile(rf"(?m)\b(?:const|let|var|val) +({_NAME})|^[ \t]*(\w+) :?= ")
GO_GLOBAL = re.compile(r"(?m)^(?:const|var) +(\w+)")
GO_DECLARED = re.compile(r"\b(?:const|var) +(\w+)|\b(\w+(?:, \w+){0,9}) := ")
FIELD = re.compile(rf"(?m)(?<![\w$])({_NAME})\??\s*[:=](?!=)|^\t([A-Z]\w*)(?: +[\w*\[][^(\n]*)?$")
CALL = re.compile(rf"(?<![\w$])({_NAME})\s*\(")
MEMBER = re.compile(rf"(?:\.|::)({_NAME})|(?<![\w$])({_NAME})(?=\.)")
_IMPORTS = (
    re.compile(r"\bfrom (?P<module>[\w.]+) import (?P<names>\([^)]*|[\w, ]+)"),
    re.compile(r"""\{(?P<names>[^{}]*)\}\s*(?:from |= require\()["'](?P<module>[^"'\n]+)"""),
    re.compile(r"\buse (?P<module>[\w:]+)::(?P<names>\{[^}]*|\w+)"),
    re.compile(r"""\b(?:patch|setattr)\(\s*["'](?P<module>[\w.]+)\.(?P<names>\w+)["']"""),
)


class _Definition(NamedTuple):
    name: str
    parameters: str
    rest: str
    """The start of what follows the parameters."""


def without_strings(text: str) -> str:
    """Return the code with a null character for each string and comment."""
    return STRING_OR_COMMENT.sub("\0", text)


def strings_in(text: str) -> list[str]:
    """Return the strings of one line, of which those that only a line break parts are joined."""
    joined = re.sub(r"""(?<!["'])(["'])[ +\\]*\n[ \t+]*[fr]?\1(?!\1)""", "", text)
    strings = []
    for token in STRING_OR_COMMENT.findall(joined):
        if token[0] in "\"'`" and not token.startswith('"""'):
            strings.append(re.sub(r"\\([^\w\s])", r"\1", token[1:-1]))
    return strings


def definitions_in(text: str) -> dict[str, list[str]]:
    """Return the parameters of each function or type, once for each time that it is defined."""
    definitions: dict[str, list[str]] = {}
    for definition in _definitions(text):
        definitions.setdefault(definition.name, []).append(definition.parameters)
    return definitions


def result_type_of(name: str, parameters: str, path: str, text: str) -> str:
    """Return the type that a function says it returns, with the sign that comes before it."""
    _, suffix = posixpath.splitext(path)
    sign = _BEFORE_RESULT.get(suffix, ": ")
    for definition in _definitions(text):
        is_meant = definition.name == name and definition.parameters == parameters
        if is_meant and definition.rest.startswith(sign):
            result_type = _up_to_body(definition.rest)
            return "" if "\0" in result_type else result_type
    return ""


def _definitions(text: str) -> Iterator[_Definition]:
    code = STRING_OR_COMMENT.sub(_keep_if_plain, text)
    owner = ""
    for match in _DEFINITION.finditer(code):
        name = match["name"]
        parameters = _on_one_line(match["parameters"] or "").replace("\0", "...")
        parameters = re.sub(r"^\((self|cls)\b,? ?", "(", parameters)
        rest = code[match.end() : match.end() + _LONGEST_TYPE]
        if match[0].startswith("class"):
            owner = name
            yield _Definition(name, "", "")
        elif name in ("__init__", "constructor") and owner:
            yield _Definition(owner, parameters, "")
        else:
            yield _Definition(name, parameters, rest)


def _keep_if_plain(token: re.Match[str]) -> str:
    """Keep a string that may be a default or a type, mark any other, and drop a comment."""
    is_plain = re.fullmatch(r"""["'][\w./ *+|!?@%~\x80-\U0010ffff-]{0,20}["']""", token[0])
    if is_plain:
        return token[0]
    return "\0" if token[0][0] in "\"'`" else ""


def _up_to_body(code: str) -> str:
    """Return a function's result type, or nothing if its end is not found."""
    # A colon opens the body in Python, but is part of a conditional type in TypeScript.
    endings = _AFTER_TYPE if code.startswith(":") else (*_AFTER_TYPE, ":")
    depth = 0
    for token in _TYPE_TOKEN.finditer(code):
        if depth == 0 and token[0] in endings:
            return _on_one_line(code[: token.start()])
        if token[0].endswith(("(", "[", "{", "<")):
            depth += 1
        elif token[0] in (")", "]", "}", ">"):
            depth -= 1
    return ""


def _on_one_line(code: str) -> str:
    return re.sub(r"(?<=[(\[]) |,? (?=[)\]])", "", re.sub(r"\s+", " ", code)).rstrip()


def imports_in(text: str) -> set[tuple[str, str]]:
    """Return each name that is imported or mocked, after the last part of its module's name."""
    imports = set()
    for pattern in _IMPORTS:
        for match in pattern.finditer(text):
            module = re.sub(r"\.[cm]?[jt]sx?$", "", match["module"])
            names = re.sub(r"#.*|\bas \w+|\btype\b", "", match["names"])
            for name in WORD.findall(names):
                imports.add((re.split(r"[./:]", module)[-1], name))
    return imports


def names_by(pattern: re.Pattern[str], code: str) -> set[str]:
    names = set()
    for match in pattern.finditer(code):
        names.update(WORD.findall(" ".join(match.groups(""))))
    return names


def added_lines(before: str, after: str) -> list[str]:
    old_lines = {line.strip() for line in before.splitlines()}
    return [line for line in after.splitlines() if line.strip() not in old_lines]


def mentions(text: str, name: str) -> bool:
    # With the name first, a search through a whole repository is as quick as `in`.
    word = re.escape(name)
    return name in text and bool(re.search(rf"{word}(?<![\w$]{word})(?![\w$])", text))
