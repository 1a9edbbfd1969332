"""Finds the tests to run for a commit that changes only their data, such as a table of cases."""

import posixpath
import re
from collections.abc import Sequence

from ...core.snapshots import Snapshot
from ..testing.declarations import may_be_test, reads_like_test, text_of
from ..testing.mentions import is_code, names_data_folder, refers_to
from .history import RECORDED_OUTPUT, runnable_tests

_MOST_TEST_FILES = 10


def tests_that_load(data_paths: Sequence[str], snapshot: Snapshot) -> list[str]:
    """Return the test files that name one of these files or, failing that, its folder."""
    texts = {}
    for test in snapshot.paths:
        if is_code(test) and may_be_test(test) and runnable_tests([test]):
            texts[test] = text_of(snapshot.read(test))
    for loads in (_names_file, _has_path_into_folder, _names_folder):
        tests = []
        for test, text in texts.items():
            if any(loads(test, text, path) for path in data_paths) and reads_like_test(test, text):
                tests.append(test)
        if tests:
            return tests[:_MOST_TEST_FILES]
    return []


def _names_file(test: str, text: str, path: str) -> bool:
    return refers_to(test, text, path) or _is_named_after(path, test)


def _has_path_into_folder(test: str, text: str, path: str) -> bool:
    """This is a surer sign than the folder's bare name, which may be any dictionary's key."""
    folder = re.escape(posixpath.basename(posixpath.dirname(path)))
    in_a_path = rf"{folder}/|(/ |[Pp]ath|[Dd]ir|[Jj]oin).*[\"'/]{folder}\b"
    return _names_folder(test, text, path) and bool(re.search(in_a_path, text))


def _names_folder(test: str, text: str, path: str) -> bool:
    return names_data_folder(text, path)


def _is_named_after(path: str, test: str) -> bool:
    """A runner finds a test's snapshots so, though the test never names them."""
    stem, _ = posixpath.splitext(posixpath.basename(test))
    has_its_name = posixpath.basename(path).startswith(f"{stem}.")
    return has_its_name and bool(RECORDED_OUTPUT.fullmatch(path))
