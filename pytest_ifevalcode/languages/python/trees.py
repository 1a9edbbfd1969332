"""Python's own parser, for any thread."""

import ast
import threading
import warnings

# In CPython 3.11, two threads that build trees at once can get a SystemError (cpython #106905).
_ONE_AT_A_TIME = threading.Lock()


def tree_of(source: str | bytes) -> ast.Module:
    """Parse the source without warnings, and raise what `ast.parse` raises."""
    with _ONE_AT_A_TIME, warnings.catch_warnings(action="ignore"):
        return ast.parse(source)
