"""Finds the tests to run for a commit that changes only their data, such as a table of cases."""

import posixpath
from collections.abc import Sequence

from ...core.snapshots import Snapshot
from ..testing.declarations import may_be_test, reads_like_test, text_of
from ..testing.mentions import is_code, names_folder_of, refers_to
from .history import runnable_tests

_MOST_TEST_FILES = 10


def tests_that_load(data_paths: Sequence[str], snapshot: Snapshot) -> list[str]:
    """Return the test files that name one of these files or, failing that, its folder."""
    by_name = []
    by_folder = []
    for test in snapshot.paths:
        if not is_code(test) or not may_be_test(test) or not runnable_tests([test]):
            continue
        text = text_of(snapshot.read(test))
        if any(refers_to(test, text, path) or _is_named_after(path, test) for path in data_paths):
            found = by_name
        elif any(names_folder_of(text, path) for path in data_paths if not is_code(path)):
            found = by_folder
        else:
            continue
        if reads_like_test(test, text):
            found.append(test)
    return (by_name or by_folder)[:_MOST_TEST_FILES]


def _is_named_after(path: str, test: str) -> bool:
    """A runner finds a test's snapshots so, though the test never names them."""
    stem, _ = posixpath.splitext(posixpath.basename(test))
    return "snapshots" in path and posixpath.basename(path).startswith(f"{stem}.")
