"""Tells a repository's tests, and the files that only they load, from its source."""

import functools
import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

from ...core.snapshots import Snapshot
from ...core.verifier import FileChange
from ...sandbox.inside.files import folders_of, parents
from .declarations import (
    TEST_FILE,
    TEST_FOLDER,
    TEST_WORD,
    asserts,
    declared_tests,
    keeps_tests_inline,
    reads_like_test,
    uses_test_framework,
)
from .mentions import (
    is_code,
    is_in_import_root,
    leads_through,
    lists_folder_of,
    module_name,
    names_data_folder,
    names_folder,
    refers_to,
    shadows,
    spells_out,
)
from .protection import is_hook
from .texts import FileTexts

_SUPPORT_FOLDER = re.compile(
    r"tests?|testing|fixtures?|test[_-]?(utils?|helpers?|support|lib|data|fixtures)", re.IGNORECASE
)
_ONLY_FOR_TESTS = re.compile(r"testdata|__(tests|mocks|snapshots|fixtures)__")
_SUPPORT_FILE = re.compile(r"(.*/)?(test(ing)?[_-]?(util|helper|support)s?)\.\w+", re.IGNORECASE)
_HELPER_WORD = re.compile(r"helper|support|factor(y|ies)|fixture|fake|stub|mock|harness", re.I)
_ASSERTING_LINE = re.compile(r"^\s*((self\.)?assert\w*[ .(]|expect\(|raise AssertionError)", re.M)
_RETURNS_VALUE = re.compile(r"\breturn +\S")
_CHECKING_FUNCTION = re.compile(r"\b(def|function|func|fn|void|const) +_?(assert|expect)")


@dataclass(frozen=True)
class Observation:
    """What the runs with the reference and with no edit showed of the files."""

    holders: list[str] = field(default_factory=list)
    """The files in which the runner found tests."""
    opened: list[str] | None = None
    """None if that is unknown."""
    runner_starts: bool = True
    """False if the command that runs the tests is itself the task."""

    def files_used(self, snapshot: Snapshot) -> Collection[str]:
        """Return the files that the runs opened, or all of them if that is unknown."""
        return snapshot.paths if self.opened is None else self.opened


@dataclass(frozen=True)
class Roles:
    """The parts that files play in one sample, once `changes` are made to it.

    `RepositoryTests` asks it which of an answer's changes count, and mining asks it which of a
    commit's files are tests.
    """

    snapshot: Snapshot
    changes: Mapping[str, FileChange]
    hidden: Snapshot = field(default_factory=Snapshot)
    reference: Mapping[str, FileChange] = field(default_factory=dict)
    observation: Observation = field(default_factory=Observation)

    def belongs_to_tests(self, path: str) -> bool:
        """Whether the file holds tests, or is a helper, a fixture or data of theirs."""
        return path in self.hidden.entries or not self._is_source(path, frozenset())

    def is_in_doubt(self, path: str) -> bool:
        """Whether only tests load this file, which the task has no sign of needing.

        It may be a helper of any name, or source that has nothing to do with the task.
        """
        if not self.reference or path in self.reference or path not in self.snapshot.entries:
            return False
        if self.observation.opened is not None and path not in self._opened:
            return False
        tests = [loader for loader in self._loaders if self._looks_like_test_code(loader)]
        if not any(self._loads(test, path) for test in tests):
            return False
        sources = [loader for loader in self._loaders if loader != path and loader not in tests]
        if any(self._loads(source, path) for source in sources):
            return False
        # Code that calls into the source may be a layer of it, where an answer may mend the fault.
        text = self._texts.old(path)
        calls_source = is_code(path) and any(refers_to(path, text, source) for source in sources)
        if not calls_source or _HELPER_WORD.search(path):
            return True
        if self._is_beside_task(path):
            return False
        if self.hidden.digest and not self._is_used_by_hidden_tests(path):
            return True
        return self._stands_with_tests(posixpath.dirname(path))

    def _is_source(self, path: str, asking: frozenset[str]) -> bool:
        asking |= {path}
        for old in self._shadowed_by(path):
            if not self._is_source(old, asking) and self._tests_rely_on(old):
                return False
        if not self._looks_like_test_code(path):
            return True
        if path.endswith(".rs") and (path in self._holders or "src" not in path.split("/")):
            return False  # a module of tests is declared by the source, but is no part of it
        for loader in self._importers_of(path):
            if loader in asking:
                continue
            # Tests are not asked in turn who loads them, or the search would have no end.
            if not self.holds_tests(loader) and len(asking) < 3 and self._is_source(loader, asking):
                return True
        return False

    def _shadowed_by(self, path: str) -> list[str]:
        """Return the old files in whose place an import would find this new one."""
        if path in self.snapshot.entries or path in self.reference:
            return []
        return [old for old in self._namesakes(path) if shadows(path, old)]

    def _importers_of(self, path: str) -> Iterator[str]:
        # An answer must not get to rewrite what the tests rely on by importing it.
        read = self._texts.trusted if self._tests_rely_on(path) else self._texts.new
        for loader in self._loaders:
            if self._imports(loader, read(loader), path):
                yield loader

    def _tests_rely_on(self, path: str) -> bool:
        """Whether a change to a file that looks like test code could weaken the tests."""
        is_in_reserved_folder = any(self._is_reserved(folder) for folder in parents(path))
        if path not in self.snapshot.entries:  # a runner picks up mocks and the like unasked
            return is_in_reserved_folder and bool(self.reference)
        if is_in_reserved_folder or self.holds_tests(path):
            return True
        used = self.observation.files_used(self.snapshot)
        if path not in used:
            return False
        if self._is_in_folder_that_tests_reach(path):
            return True
        # A file that has a test of its own is that test's subject, and not its helper.
        own_tests = {test for test in self._found_tests if _subject_of(test) == module_name(path)}
        users = {*self._loaders, *used} - own_tests - {path}
        return any(self._names_already(user, path) for user in users)

    def _is_in_folder_that_tests_reach(self, path: str) -> bool:
        """Whether a test names the file's test folder, which lies apart from the task's source."""
        if not self.reference or self._is_beside_task(path):
            return False
        for folder in filter(self._is_test_folder, parents(path)):
            # `tests/fixtures/a.json` does not lead to a `fixtures` at the top.
            rivals = self._other_folders_named_as(folder)
            for test in self._found_tests:
                text = self._texts.trusted(test)
                for rival in rivals:
                    text = text.replace(rival, "")
                if names_folder(text, folder) or refers_to(test, text, path):
                    return True
        return False

    def _other_folders_named_as(self, folder: str) -> list[str]:
        name = posixpath.basename(folder)
        namesakes = [other for other in self._folders if other.endswith(f"/{name}")]
        return [other for other in namesakes if not folder.endswith(other)]

    def _names_already(self, user: str, path: str) -> bool:
        """Whether a file imports `path` before the answer, or lists it as settings do."""
        text = self._texts.trusted(user)
        if is_code(user) and (refers_to(user, text, path) or lists_folder_of(text, path)):
            return True
        return is_code(path) and spells_out(text, path)

    def _is_reserved(self, folder: str) -> bool:
        """Whether the folder is surely the tests' own, unlike `fixtures` or `commands/test`."""
        name = posixpath.basename(folder)
        if _ONLY_FOR_TESTS.fullmatch(name):
            return True
        if not TEST_FOLDER.fullmatch(name) or self._has_source_of_task(folder):
            return False
        return "/" not in folder or self._has_tests(folder)

    def _has_tests(self, folder: str) -> bool:
        return any(path.startswith(f"{folder}/") for path in self._likely_tests)

    def _has_source_of_task(self, folder: str) -> bool:
        changed = [path for path in self.reference if path.startswith(f"{folder}/")]
        return not all(self.holds_tests(path) for path in changed)

    def _imports(self, loader: str, text: str, path: str) -> bool:
        if not refers_to(loader, text, path):
            return False
        # Tests may mirror the source's layout, so `./lib/parse` is not test/lib/parse.js.
        for folder in filter(self._is_test_folder, parents(path)):
            if loader.startswith(f"{folder}/") or leads_through(loader, text, path, folder):
                continue
            if not self._has_alias(loader, text, path, folder):
                return False
        return True

    def _has_alias(self, loader: str, text: str, path: str, folder: str) -> bool:
        """Whether the folder goes by another name, as in `@fx/users/list`."""
        if self._is_reserved(folder) or self.holds_tests(path):
            return False
        if self._is_in_folder_that_tests_reach(path):
            return False
        if is_in_import_root(path):  # so a bare `require("assert")` seems to refer to it
            return False
        rivals = [other for other in self._namesakes(path) if not other.startswith(f"{folder}/")]
        return not any(refers_to(loader, text, rival) for rival in rivals)

    def _namesakes(self, path: str) -> list[str]:
        return self._paths_by_module.get(module_name(path), [])

    def _looks_like_test_code(self, path: str) -> bool:
        """Whether the file belongs to the tests, unless source turns out to load it."""
        if self.holds_tests(path):
            return True
        if path in self.reference:
            return False
        if any(self._is_test_folder(folder) for folder in parents(path)):
            return True
        if path not in self.snapshot.entries:
            return False
        if _SUPPORT_FILE.fullmatch(path) or self._may_be_run_unseen(path):
            return True
        text = self._texts.old(path)
        if not is_code(path) or keeps_tests_inline(path, text):
            return False
        only_checks = bool(_ASSERTING_LINE.search(text)) and not _RETURNS_VALUE.search(text)
        if only_checks and _CHECKING_FUNCTION.search(text):
            return True
        if self._is_beside_task(path):
            return False
        if self.reference:
            return only_checks or uses_test_framework(text)
        return uses_test_framework(text) and asserts(text)

    def _may_be_run_unseen(self, path: str) -> bool:
        """Whether the file is named as a test, and no report tells of files of its kind."""
        name = posixpath.basename(path)
        stem, suffix = posixpath.splitext(name)
        if not TEST_FILE.fullmatch(name) or "test" not in stem.lower():
            return False
        if any(holder.endswith(suffix) for holder in self._holders):
            return False
        return not is_code(path) or not self._is_used_by_hidden_tests(path)

    def _is_used_by_hidden_tests(self, path: str) -> bool:
        for test in self.hidden.paths:
            text = self._texts.new(test)
            if refers_to(test, text, path) or path in text:
                return True
        return False

    def holds_tests(self, path: str) -> bool:
        """Whether the file is one of tests, and not source that has some beside its code."""
        if path in self.hidden.entries or is_hook(path):
            return True
        text = self._texts.old(path)
        if reads_like_test(path, text):
            return True
        if path not in self._holders or keeps_tests_inline(path, text):
            return False
        if not is_code(path):
            return bool(self.reference) and path not in self.reference
        if list(self.reference) == [path]:
            return False
        if not path.endswith(".py"):
            return True
        # pytest also reports on source: for its doctests, and for plugins that lint it.
        if not declared_tests(path, text):
            is_tested_source = ">>>" in text or not asserts(text)
            return not is_tested_source and bool(TEST_WORD.search(path))
        return not self._is_used_by_hidden_tests(path)

    def _is_test_folder(self, folder: str) -> bool:
        if folder not in self._test_folders:
            self._test_folders[folder] = self._judge_folder(folder)
        return self._test_folders[folder]

    def _judge_folder(self, folder: str) -> bool:
        name = posixpath.basename(folder)
        if _ONLY_FOR_TESTS.fullmatch(name):
            return True
        has_tests = self._has_tests(folder)
        if has_tests and TEST_FOLDER.fullmatch(name):
            return True
        if self._has_source_of_task(folder):
            return False
        if _SUPPORT_FOLDER.fullmatch(name):
            # Inside a package, it may be what the project offers to its users' tests.
            return has_tests or "/" not in folder or bool(self.reference)
        return bool(TEST_WORD.search(name)) and self._stands_with_tests(folder)

    def _stands_with_tests(self, folder: str) -> bool:
        """Whether tests were found in the folder, and none is named after a file beside it."""
        tests = [path for path in self._found_tests if path.startswith(f"{folder}/")]
        for test in tests:
            directory, name = posixpath.split(test)
            beside = posixpath.join(directory, _subject_of(test) + posixpath.splitext(name)[1])
            if beside != test and beside in self.snapshot.entries:
                return False
        return bool(tests)

    def _is_beside_task(self, path: str) -> bool:
        """Whether the file is under a top folder in which the reference changes source."""
        top, slash, _ = path.partition("/")
        return bool(slash) and self._has_source_of_task(top)

    def _loads(self, loader: str, path: str) -> bool:
        text = self._texts.new(loader)
        return refers_to(loader, text, path) or names_data_folder(text, path)

    @functools.cached_property
    def _loaders(self) -> list[str]:
        """The code that takes part in a run. A script that nothing runs makes no file source."""
        used = self.observation.files_used(self.snapshot)
        paths = {*used, *self.changes, *self.reference, *self.hidden.paths}
        return [path for path in sorted(paths) if is_code(path)]

    @functools.cached_property
    def _found_tests(self) -> list[str]:
        hidden_code = [path for path in self.hidden.paths if is_code(path)]
        return [path for path in [*self._holders, *hidden_code] if self.holds_tests(path)]

    @functools.cached_property
    def _likely_tests(self) -> list[str]:
        paths = [*self.snapshot.paths, *self.changes]
        named_like_tests = [path for path in paths if TEST_FILE.fullmatch(path)]
        return [*self._holders, *self.hidden.paths, *named_like_tests]

    @functools.cached_property
    def _paths_by_module(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in self.snapshot.paths:
            paths.setdefault(module_name(path), []).append(path)
        return paths

    @functools.cached_property
    def _folders(self) -> list[str]:
        return sorted(folders_of(self.snapshot.paths))

    @functools.cached_property
    def _holders(self) -> Collection[str]:
        return set(self.observation.holders)

    @functools.cached_property
    def _opened(self) -> Collection[str]:
        return set(self.observation.opened or ())

    @functools.cached_property
    def _test_folders(self) -> dict[str, bool]:
        return {}

    @functools.cached_property
    def _texts(self) -> FileTexts:
        return FileTexts(self.snapshot, self.changes, self.hidden, self.reference)


def _subject_of(test: str) -> str:
    stem, _ = posixpath.splitext(posixpath.basename(test))
    return TEST_WORD.sub("", stem).strip("._-")
