"""Takes the tests that a commit changes inside Rust source files, and makes hidden files of them.

Most of Rust's tests stand in a module at the end of the file that they test. The sample's command
switches that module off in the answer's file, and appends the commit's own in its place.
"""

import posixpath
import re
import shlex
from dataclasses import replace
from typing import NamedTuple

from ...core.snapshots import Snapshot
from ..testing.declarations import is_named_like_test
from ..testing.inline import end_of_block
from .history import Commit

_TEST_MODULE = re.compile(
    rb"^#\[cfg\((?:test|all\(test,.*)\)\]\s*(?:#\[.*\]\s*)*(?:pub\S* )?mod (?P<name>\w+)(?= *\{)",
    re.MULTILINE,
)


class Separated(NamedTuple):
    """A commit as it would be if those tests had always had files of their own."""

    commit: Commit
    before: Snapshot
    after: Snapshot
    script: str
    """It puts the hidden modules back in their source files."""


def may_hold_tests(path: str) -> bool:
    return path.endswith(".rs") and not is_named_like_test(path)


def separate(commit: Commit, before: Snapshot, after: Snapshot) -> Separated:
    old_files = {}
    new_files = {}
    lines = []
    for path in commit.paths:
        if not may_hold_tests(path) or path not in before.entries:
            continue
        source = after.read(path) or b""
        old_modules = _test_modules(before.read(path) or b"")
        new_modules = _test_modules(source)
        old_tests = b"\n".join([*old_modules.values(), b""])
        new_tests = b"\n".join([*new_modules.values(), b""])
        if not new_modules or old_tests.split() == new_tests.split():
            continue
        folder, name = posixpath.split(path.removesuffix(".rs"))
        hidden = posixpath.join(folder, "__tests__", f"{name}_test.rs")
        if old_modules:
            old_files[hidden] = old_tests
        new_files[hidden] = new_tests
        new_files[path] = _with_old_modules(source, old_modules, new_modules)
        lines += _putting_back(hidden, path, list(new_modules))
    if not lines:
        return Separated(commit, before, after, "")
    paths = list(dict.fromkeys([*commit.paths, *new_files]))
    return Separated(
        replace(commit, paths=paths),
        before.with_files(old_files),
        after.with_files(new_files),
        "\n".join(lines),
    )


def _test_modules(source: bytes) -> dict[str, bytes]:
    modules = {}
    for match in _TEST_MODULE.finditer(source):
        end = end_of_block(source, match.end())
        if end:
            modules[match["name"].decode()] = source[match.start() : end]
    return modules


def _with_old_modules(source: bytes, old: dict[str, bytes], new: dict[str, bytes]) -> bytes:
    for name, module in new.items():
        start, _, rest = source.partition(module)
        source = start + old[name] + rest if name in old else start.rstrip() + rest
    return source


def _putting_back(hidden: str, source: str, modules: list[str]) -> list[str]:
    """A run with no hidden files, which shows what failed before, must leave the source alone."""
    switch_off = shlex.quote(rf"s/^\s*(pub\S* )?mod ({'|'.join(modules)})\b/#[cfg(any())] &/")
    hidden = shlex.quote(hidden)
    source = shlex.quote(f"./{source}")
    return [
        f"if [ -e {hidden} ]; then",
        f"  sed -Ei {switch_off} {source}",
        f"  {{ echo; cat < {hidden}; }} >> {source}",
        "fi",
    ]
