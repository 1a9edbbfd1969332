"""Parses stdin, and prints as JSON why it is not Python, or else its comments if asked."""

import ast
import io
import itertools
import json
import sys
import tokenize
from collections.abc import Iterator

DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


def findings(source: str) -> Iterator[tuple[str, int]]:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        line = getattr(error, "lineno", None) or 1
        yield f"it is not Python: {getattr(error, 'msg', error)}"[:200], line
        return
    if "comments" in sys.argv:
        for token in tokenize.generate_tokens(io.StringIO(source, newline=None).readline):
            if token.type == tokenize.COMMENT:
                yield "a comment", token.start[0]
        for node in ast.walk(tree):
            if isinstance(node, DOCUMENTED) and ast.get_docstring(node) is not None:
                yield "a docstring", node.body[0].lineno


if __name__ == "__main__":
    print(json.dumps(list(itertools.islice(findings(sys.stdin.buffer.read().decode()), 1000))))
