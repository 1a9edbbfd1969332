"""Rules on a repository's edit itself: where it reaches, how big it is, and what it brings."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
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
from .edit import Edit
from .edit_rule import EditRule, matcher
from .findings import Finding
from .rule import EVERY_LANGUAGE, Rule

_NO_CODE_LINE = re.compile(r"\s*(#(?!\[)|//|/\*|\*|--|$)")
_INLINE_TEST = re.compile(r"\s*#\[(\w+::)*test\b")


def _allowed_paths(edit: Edit, snapshot: Snapshot, paths: Sequence[str]) -> Iterator[Finding]:
    allowed = matcher(paths)
    for path in edit.files:
        if not allowed(path):
            yield Finding("it is not among the paths that may change", path=path)


def _forbidden_paths(edit: Edit, snapshot: Snapshot, paths: Sequence[str]) -> Iterator[Finding]:
    for path in filter(matcher(paths), edit.files):
        yield Finding("it may not change", path=path)


def _changed_lines(edit: Edit, snapshot: Snapshot, limit: int) -> Iterator[Finding]:
    hunks = [hunk for revision in edit.revisions for hunk in revision.hunks]
    added, removed = sum(len(each.new) for each in hunks), sum(len(each.old) for each in hunks)
    if added + removed > limit:
        yield Finding(f"{added} lines added and {removed} removed, over the limit of {limit}")


def _tests_added(edit: Edit, snapshot: Snapshot, paths: Sequence[str]) -> Iterator[Finding]:
    is_listed = matcher(paths)
    gained = 0
    for each in edit.revisions:
        for path, lines, sign in ((each.path, each.lines, 1), (each.old_path, each.old_lines, -1)):
            if path and (is_listed(path) if paths else _holds_tests(path, lines)):
                gained += sign * sum(not _NO_CODE_LINE.match(line) for line in lines)
            elif not paths:  # Rust keeps them beside the code
                gained += sign * sum(bool(_INLINE_TEST.match(line)) for line in lines)
    if gained <= 0:
        yield Finding("the tests have no more lines of code than before")


def _holds_tests(path: str, lines: Sequence[str]) -> bool:
    """A rule runs nothing, so the text must bear out a name that source may have too."""
    if any(map(TEST_FOLDER.fullmatch, path.split("/")[:-1])):
        return True
    if not is_code(path):
        return is_named_like_test(path)
    text = "\n".join(line.rstrip("\r\n") for line in lines)
    return reads_like_test(path, text) or (may_be_test(path) and bool(declared_tests(path, text)))


_FINDERS: dict[str, Callable[..., Iterator[Finding]]] = {}


@dataclass(frozen=True)
class Scope(EditRule):
    name: str
    parameters: Mapping[str, Any]

    def find(self, edit: Edit, sandbox: Sandbox) -> list[Finding]:
        assert self.workspace
        return list(_FINDERS[self.name](edit, self.workspace.snapshot, **self.parameters))


def _rule(
    name: str,
    statement: str,
    find: Callable[..., Iterator[Finding]],
    optional: Sequence[str] = (),
    **parameters: Any,
) -> Rule:
    _FINDERS[name] = find
    return Rule(
        name,
        statement,
        parameters=parameters,
        languages=EVERY_LANGUAGE,
        verifier=lambda _, given, block: Scope(name, given),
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
    _rule(
        "no-new-dependencies",
        "Add no dependency to the project.",
        new_dependencies,
    ),
    _rule("tests-added", "Add tests for your change.", _tests_added, ["paths"], paths=()),
]
