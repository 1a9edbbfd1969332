"""Tells a commit that only reformats or annotates code, so that no test is run to find that out."""

import ast
import re
from collections.abc import Mapping

from ...core.verifier import FileChange
from ..testing.declarations import JAVASCRIPT, python_tree, text_of
from .scanning import STRING_OR_COMMENT

_BRACED = (*JAVASCRIPT, ".go", ".rs", ".java", ".kt")
_TOKEN = re.compile(rf"{STRING_OR_COMMENT.pattern}|\w+|[^\s,;]", re.DOTALL)
# A formatter puts one before a union of types that it splits over lines.
_LEADING_BAR = re.compile(r"([:=(<])[ \t\r]*\n\s*\|(?!\|)")
_ONLY_FOR_TYPES = re.compile(
    r"(from|import) (__future__|typing|collections\.abc)\b|if .*TYPE_CHECK"
)


def changes_nothing(sources: Mapping[str, FileChange]) -> bool:
    """Whether the source differs only in its layout and its comments."""
    for path, change in sources.items():
        if change.before is None or change.after is None:
            return False
        if _meaning(path, change.before) != _meaning(path, change.after):
            return False
    return True


def checks_nothing_new(tests: Mapping[str, FileChange]) -> bool:
    """Whether the tests are only laid out anew, annotated or removed."""
    for path, change in tests.items():
        old = iter(_meaning(path, change.before, keeps_types=False))
        new = _meaning(path, change.after, keeps_types=False)
        if not path.endswith(".py"):
            if new != list(old):
                return False
        elif _loses_a_mark(change) or not all(statement in old for statement in new):
            return False
    return True


def _loses_a_mark(change: FileChange) -> bool:
    """A test that is no longer skipped is as good as a new one."""
    mark = re.compile(r"skip|xfail|expectedFailure|raises|warns", re.IGNORECASE)
    return len(mark.findall(text_of(change.after))) < len(mark.findall(text_of(change.before)))


def _meaning(path: str, content: bytes | None, *, keeps_types: bool = True) -> list[str]:
    """Return a file's statements or tokens, without what a formatter would change."""
    text = text_of(content)
    if path.endswith(JAVASCRIPT):
        text = _LEADING_BAR.sub(r"\1", text)
    if path.endswith(_BRACED):
        tokens = [token for token in _TOKEN.findall(text) if not token.startswith(("//", "/*"))]
        return [token.replace("'", '"') for token in tokens]
    if not path.endswith(".py"):
        return [repr(content)]
    tree = python_tree(text)
    if tree is None:
        return [text]
    if keeps_types:
        return [ast.dump(tree)]
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            node.returns = None
    lines = ast.unparse(tree).split("\n")
    return [line for line in lines if line and not _ONLY_FOR_TYPES.match(line)]
