"""Finds the tests that only the commit's own solution would pass, so that they are left out."""

import re
from collections.abc import Collection, Mapping

from ...core.verifier import FileChange
from ..testing.declarations import declared_tests, text_of
from .needs import TaskChange
from .pruning import changed_tests, runnable_without, tests_in, without_tests
from .scanning import mentions, without_strings

Unfair = dict[tuple[str, str], str]
"""What each test needs, by its file and title. No title means the whole file."""

_MOCKED = re.compile(
    r"""\b(?:patch|patch\.object|setattr|spyOn|stub)\(\s*(?:[\w.]+,\s*)?["'][\w.]*?(\w+)["']"""
)
_CHECKS_CALLS = re.compile(
    r"\.(assert_(called|awaited|any_call|has_calls)\w*|call_count|call_args\w*|mock_calls"
    r"|toHaveBeenCalled(Times|With)|callCount|calledWith)\b"
)


def unfair_tests_of(change: TaskChange, request: str) -> Unfair:
    return _tied_to_calls(change, request) | _needing_private_names(change)


def _tied_to_calls(change: TaskChange, request: str) -> Unfair:
    """A test that mocks a call which the solution adds fails a solution that makes another."""
    old_code = without_strings("\n".join(text_of(file.before) for file in change.sources.values()))
    new_code = without_strings("\n".join(text_of(file.after) for file in change.sources.values()))
    unfair = {}
    for path, file in change.tests.items():
        old_titles = {test.title for test in tests_in(path, text_of(file.before))}
        for test in changed_tests(path, file):
            unasked = [name for name in _MOCKED.findall(test.text) if not mentions(request, name)]
            for name in unasked:
                is_added = mentions(new_code, name) and not mentions(old_code, name)
                is_watched = test.title not in old_titles and _CHECKS_CALLS.search(test.text)
                if is_added or is_watched:
                    unfair[path, test.title] = f"the solution's own use of {name}, which it mocks"
    return unfair


def _needing_private_names(change: TaskChange) -> Unfair:
    """A prompt that named a solution's private helpers would dictate the solution."""
    unfair = {}
    for need in change.needs:
        if not need.is_private or not need.is_certain or not need.wording:
            continue
        for path, file in change.tests.items():
            text = text_of(file.after)
            titles = [test.title for test in tests_in(path, text) if mentions(test.text, need.key)]
            if mentions(without_tests(path, text, titles), need.key):
                titles = [""]
            for title in titles:
                unfair[path, title] = f"the private name {need.key}"
    return unfair


def without_unfair(
    tests: Mapping[str, FileChange], unfair: Collection[tuple[str, str]]
) -> dict[str, FileChange]:
    fair_files = {}
    for path, file in tests.items():
        titles = [title for unfair_path, title in unfair if unfair_path == path]
        if not titles:
            fair_files[path] = file
        elif "" not in titles:
            text = runnable_without(path, text_of(file.after), titles)
            if declared_tests(path, text):
                fair_files[path] = FileChange(file.before, text.encode())
    return fair_files
