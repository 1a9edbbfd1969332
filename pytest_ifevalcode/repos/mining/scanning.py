"""Finds names and strings in code, by patterns that serve any language and half a file too."""

import re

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
# What follows the parameters: in Python, in Rust, in TypeScript and Kotlin, and in Go.
_RESULT = re.compile(
    r" -> [^\n:]{1,200}(?=:(?!:))| -> [^\n{;]{1,200}(?= \{|;|\n)"
    r"|: (?!return\b)[^\n;]{1,200}(?= \{\n|;)| (?!throws\b)[\w*\[(][^\n]{0,200}(?= \{\n)"
)
LOCAL = re.compile(rf"(?m)^[ \t]+(?:const|let|var|val) +({_NAME})|\(([\w, ]*)\) =>")
VALUE = re.compile(rf"(?m)\b(?:const|let|var|val) +({_NAME})|^[ \t]*(\w+) :?= ")
FIELD = re.compile(rf"(?m)(?<![\w$])({_NAME})\??\s*[:=](?!=)|^\t([A-Z]\w*)(?: +[\w*\[][^(\n]*)?$")
CALL = re.compile(rf"(?<![\w$])({_NAME})\s*\(")
MEMBER = re.compile(rf"(?:\.|::)({_NAME})|(?<![\w$])({_NAME})(?=\.)")
_IMPORTS = (
    re.compile(r"\bfrom (?P<module>[\w.]+) import (?P<names>\([^)]*|[\w, ]+)"),
    re.compile(r"""\{(?P<names>[^{}]*)\}\s*(?:from |= require\()["'](?P<module>[^"'\n]+)"""),
    re.compile(r"\buse (?P<module>[\w:]+)::(?P<names>\{[^}]*|\w+)"),
    re.compile(r"""\b(?:patch|setattr)\(\s*["'](?P<module>[\w.]+)\.(?P<names>\w+)["']"""),
)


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

    def keep_defaults(token: re.Match[str]) -> str:
        is_plain = re.fullmatch(r"""["'][\w./ -]{0,20}["']""", token[0])
        if is_plain:
            return token[0]
        return "..." if token[0][0] in "\"'`" else ""

    definitions: dict[str, list[str]] = {}
    owner = ""
    for match in _DEFINITION.finditer(STRING_OR_COMMENT.sub(keep_defaults, text)):
        name = match["name"]
        on_one_line = " ".join((match["parameters"] or "").split())
        parameters = re.sub(r"(?<=\() |,? (?=\))", "", on_one_line)
        if match[0].startswith("class"):
            owner = name
            parameters = ""
        elif name in ("__init__", "constructor") and owner:
            name = owner
        definitions.setdefault(name, []).append(re.sub(r"^\((self|cls)\b,? ?", "(", parameters))
    return definitions


def result_type_of(name: str, text: str) -> str:
    """Return the type that a function's last definition says it returns, as it is written there."""
    code = without_strings(text).replace("\r", "") + "\n"
    result = None
    for match in _DEFINITION.finditer(code):
        if match["name"] == name and match["parameters"]:
            result = _RESULT.match(code, match.end())
    return result[0] if result and "\0" not in result[0] else ""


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
