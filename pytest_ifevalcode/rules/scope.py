"""Rules on a repository's edit itself: where it reaches, how big it is, and what it brings."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..core.jobs import Sandbox
from ..core.snapshots import Snapshot
from ..repos.testing.declarations import (
    TEST_FOLDER,
    declared_tests,
    is_named_like_test,
    may_be_test,
    reads_like_test,
)
from ..repos.testing.mentions import is_code
from .dependencies import new_dependencies
from .edit import Edit, matcher
from .findings import Finding
from .rule import EVERY_LANGUAGE, Rule
from .verifier import FilesVerifier

_NO_CODE_LINE = re.compile(r"\s*(#(?!\[)|//|/\*|\*|--|$)")
_INLINE_TEST = re.compile(r"\s*#\[(\w+::)*test\b")


def _allowed_paths(edit: Edit, snapshot: Snapshot, paths: Sequence[str]) -> Iterator[Finding]:
    allowed = matcher(paths)
    for path in edit.files:
        if not allowed(path):
            yield Finding("it is not among the paths that may change", path=path)


def _forbidden_paths(edit: Edit, snapshot: Snapshot, paths: Sequence[str]) -> Iterator[Finding]:
    forbidden = matcher(paths)
    for path in edit.files:
        if forbidden(path):
            yield Finding("it may not change", path=path)


def _changed_lines(edit: Edit, snapshot: Snapshot, limit: int) -> Iterator[Finding]:
    added = 0
    removed = 0
    for revision in edit.revisions:
        for hunk in revision.hunks:
            added += len(hunk.new)
            removed += len(hunk.old)
    if added + removed > limit:
        yield Finding(f"{added} lines added and {removed} removed, over the limit of {limit}")


def _tests_added(edit: Edit, snapshot: Snapshot, paths: Sequence[str]) -> Iterator[Finding]:
    is_listed = matcher(paths)

    def count_test_lines(path: str, lines: Sequence[str]) -> int:
        if not path:
            return 0
        holds_tests = is_listed(path) if paths else _holds_tests(path, lines)
        if holds_tests:
            return sum(1 for line in lines if not _NO_CODE_LINE.match(line))
        if paths:
            return 0
        return sum(1 for line in lines if _INLINE_TEST.match(line))  # Rust's are beside the code

    before = sum(count_test_lines(file.old_path, file.old_lines) for file in edit.revisions)
    after = sum(count_test_lines(file.path, file.lines) for file in edit.revisions)
    if after <= before:
        yield Finding("the tests have no more lines of code than before")


def _holds_tests(path: str, lines: Sequence[str]) -> bool:
    """Tell a test file by its folder, or by its name and text together, as nothing is run."""
    if any(TEST_FOLDER.fullmatch(folder) for folder in path.split("/")[:-1]):
        return True
    if not is_code(path):
        return is_named_like_test(path)
    text = "\n".join(lines)
    return reads_like_test(path, text) or (may_be_test(path) and bool(declared_tests(path, text)))


@dataclass(frozen=True)
class Scope(FilesVerifier):
    """Applies one of the functions above to a repository's edit."""

    name: str
    parameters: Mapping[str, Any]
    finder: Callable[..., Iterator[Finding]] = field(compare=False)

    def find(self, edit: Edit, sandbox: Sandbox) -> list[Finding]:
        assert self.workspace
        return list(self.finder(edit, self.workspace.snapshot, **self.parameters))


def _rule(
    name: str,
    statement: str,
    find: Callable[..., Iterator[Finding]],
    *,
    optional: Sequence[str] = (),
    **defaults: Any,
) -> Rule:
    return Rule(
        name,
        statement,
        parameters=defaults,
        languages=EVERY_LANGUAGE,
        verifier=lambda _, parameters, block: Scope(name, parameters, find),
        optional=optional,
        only_edits=True,
    )


RULES = [
    _rule(
        "allowed-paths",
        "Add, change or delete only files that match these, as in a .gitignore: {paths}.",
        _allowed_paths,
        paths=(),
    ),
    _rule(
        "forbidden-paths",
        "Do not add, change or delete a file that matches these, as in a .gitignore: {paths}.",
        _forbidden_paths,
        paths=(),
    ),
    _rule(
        "max-changed-lines",
        "Keep the lines added and the lines removed to at most {limit} in all. A changed line is "
        "one of each.",
        _changed_lines,
        limit=100,
    ),
    _rule("no-new-dependencies", "Add no dependency to the project.", new_dependencies),
    _rule("tests-added", "Add tests for your change.", _tests_added, optional=["paths"], paths=()),
]
