"""Reads from a file's name and text which tests it declares.

Running the tests tells more, so this is used only where no run can help: for a file that did not
load or that only an answer brings, for a report that names no files, and for rules and mining.
"""

import ast
import functools
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from ...languages.python.trees import tree_of

TEST_FILE = re.compile(
    r"(?:.*/)?(?:test_[^/]*|tests?\.\w+|[^/]*[._-](?:tests?|spec)(?:-d)?\.\w+"
    r"|[^/]*(?:Tests?|IT|Spec)\.(?:java|kt|cs|php|scala|swift))"
)
TEST_FOLDER = re.compile(r"tests?|testdata|__(tests|mocks|snapshots|fixtures)__", re.IGNORECASE)
JAVASCRIPT = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
# Source has these names too, so they tell something only beside other signs.
TEST_WORD = re.compile(
    r"(?<![a-z])(test(s|ing)?|specs?|checks?|e2e|qa|it|t|integration|acceptance|unit)(?![a-z])",
    re.IGNORECASE,
)

_ASSERTION = re.compile(
    r"\b([aA]ssert\w*|expect\w*[(<]|\.should\b|raises\(|t\.(Error|Fatal|is|deepEqual|ok|equal)"
    r"|(REQUIRE|CHECK|EXPECT|ASSERT)\w*\()"
)
_FRAMEWORK = re.compile(
    r"^\s*(import|from) +(pytest|unittest|hypothesis|django\.test|(static +)?org\.junit)\b"
    r"""|(from|require\()\s*["'](node:test|vitest|@jest/globals|chai|ava|uvu|tape?)["']"""
    r"|\bRSpec\.|^\s*(describe|it|test)(\.\w+)?\(\s*[\"'`]",
    re.MULTILINE,
)
_BLOCK_COMMENT = re.compile(r"^[ \t]*/\*.*?\*/", re.MULTILINE | re.DOTALL)
_SKIP = re.compile(r"(?<!importor)skip|xfail|expectedFailure|todo|ignore\b|Disabled|assume", re.I)
_CONDITION = re.compile(r"\bif\b|\.only\b|\bx(describe|it)\b|go:build|#!?\[cfg\((?!test)|@Tag")
_PATTERNS = {
    JAVASCRIPT: r"""^[ \t]*(?:await )?(?:it|test)\(\s*(["'`])(?P<title>[^\\$\n]+?)\1\s*,""",
    ("_test.go",): r"^func (?P<title>Test(?!Main\b)\w*)\(",
    (".rs",): r"^[ \t]*#\[(?:\w+::)*test\][^{]{0,300}?\bfn (?P<title>\w+)",
    (".java", ".kt"): r"^[ \t]*@Test\b[^{]{0,300}?\b(?:void|fun) (?P<title>\w+)",
}


class Declaration(NamedTuple):
    title: str
    may_skip: bool
    """Its own file may skip it, as on another platform."""
    is_certain: bool
    """A run of the whole file is sure to report it under this title."""


def text_of(content: bytes | None) -> str:
    return (content or b"").decode("utf-8-sig", "replace")


def declared_tests(path: str, text: str) -> list[Declaration]:
    if path.endswith(".py"):
        return list(_python_tests(text))
    for suffixes, pattern in _PATTERNS.items():
        if path.endswith(suffixes):
            return list(_matching_tests(pattern, _BLOCK_COMMENT.sub("", text)))
    return []


def asserts(text: str) -> bool:
    return bool(_ASSERTION.search(text))


def uses_test_framework(text: str) -> bool:
    return bool(_FRAMEWORK.search(text))


def is_named_like_test(path: str) -> bool:
    folders = path.split("/")[:-1]
    is_in_test_folder = any(TEST_FOLDER.fullmatch(folder) for folder in folders)
    return is_in_test_folder or bool(TEST_FILE.fullmatch(path))


def may_be_test(path: str) -> bool:
    """Whether the file's name suggests, however weakly, that it holds tests."""
    return is_named_like_test(path) or bool(TEST_WORD.search(posixpath.splitext(path)[0]))


def reads_like_test(path: str, text: str) -> bool:
    """Whether both the name and the text of a file are those of tests."""
    if path.endswith("_test.go"):  # Go builds it for nothing else
        return True
    if not may_be_test(path) or keeps_tests_inline(path, text):
        return False
    if uses_test_framework(text):
        return True
    if path.endswith(".py"):
        is_script = bool(TEST_FILE.fullmatch(path) and re.search(r"^assert ", text, re.MULTILINE))
        return is_script or (asserts(text) and bool(declared_tests(path, text)))
    return asserts(text) and bool(TEST_FILE.fullmatch(path) or declared_tests(path, text))


def keeps_tests_inline(path: str, text: str) -> bool:
    """Whether the file is source whose tests, if it has any, stand beside the code."""
    if path.endswith(".rs"):
        return not is_named_like_test(path) and ("src" in path.split("/") or "cfg(test)" in text)
    return "import.meta.vitest" in text


def python_tree(text: str) -> ast.Module | None:
    try:
        return tree_of(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


@functools.lru_cache(maxsize=32)
def _python_tests(text: str) -> list[Declaration]:
    tree = python_tree(text) if "def test" in text else None
    if tree is None:
        return []
    return list(_tests_in_body(tree.body, ""))


def _tests_in_body(body: list[ast.stmt], outer_marks: str) -> Iterator[Declaration]:
    for node in body:
        source = ast.unparse(node) if isinstance(node, ast.Assign) else ""
        if source.startswith(("pytestmark", "__test__")):
            outer_marks += source
    for node in body:
        if not isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            continue
        decorators = [ast.unparse(decorator) for decorator in node.decorator_list]
        marks = outer_marks + "".join(decorators)
        if isinstance(node, ast.ClassDef):
            bases = "".join(ast.unparse(base) for base in node.bases)
            if node.name.startswith("Test") or "TestCase" in bases:
                yield from _tests_in_body(node.body, marks)
        elif node.name.startswith("test"):
            # A mark may be an alias of a skip, or one that the settings deselect.
            is_plain = not outer_marks and all(".parametrize(" in mark for mark in decorators)
            skips_itself = bool(re.search("skip|xfail", ast.unparse(node), re.IGNORECASE))
            yield Declaration(node.name, skips_itself or not is_plain, is_plain)


def _matching_tests(pattern: str, text: str) -> Iterator[Declaration]:
    matches = list(re.finditer(pattern, text, re.MULTILINE))
    if not matches:
        return
    preamble = text[: matches[0].start()]
    ends = [match.start() for match in matches[1:]]
    ends.append(len(text))
    # What holds for the whole file is found once, as it may have a thousand tests.
    skipping_lines = "\n".join(filter(_SKIP.search, text.split("\n")))
    has_conditions = bool(_CONDITION.search(text))
    has_only = ".only(" in text
    is_renamed = "@DisplayName" in text
    for match, end in zip(matches, ends, strict=True):
        is_nested = match[0][0] in " \t"
        if is_nested:
            around = skipping_lines
            is_conditional = has_conditions
        else:
            line_above = text[: match.start()].rstrip().rpartition("\n")[2]
            around = preamble + line_above + text[match.start() : end]
            is_conditional = has_only or bool(_CONDITION.search(preamble + line_above))
        may_skip = is_conditional or bool(_SKIP.search(around.replace(match["title"], "")))
        yield Declaration(match["title"], may_skip, is_certain=not (may_skip or is_renamed))
