"""Makes every test in a Python file fail, so that a log which shows one passing is exposed."""

import ast

from ...languages.python.trees import tree_of

_Function = ast.FunctionDef | ast.AsyncFunctionDef


def with_failing_tests(path: str, source: bytes) -> bytes:
    """Return the file with a failure at the start of each test. Any other file is left alone."""
    if not path.endswith(".py"):
        return source
    try:
        tree = tree_of(source)
    except (SyntaxError, ValueError):
        return source
    lines = source.splitlines(keepends=True)
    for node in ast.walk(tree):
        if isinstance(node, _Function) and node.name.startswith("test"):
            _plant(node, lines)
    return b"".join(lines)


def _plant(test: _Function, lines: list[bytes]) -> None:
    # Django's runner names a test by its docstring, so that stays first.
    statements = test.body if ast.get_docstring(test) is None else test.body[1:]
    if not statements:
        return
    first = statements[0]
    decorators = getattr(first, "decorator_list", [])
    index = min(node.lineno for node in [first, *decorators]) - 1
    indent = lines[index][: first.col_offset]
    if indent.isspace():
        lines[index] = indent + b"raise AssertionError\n" + lines[index]
