"""Learns what a sample expects of an answer, by watching its tests with and without the reference.

Each run is made only if the ones before it leave something open. Most samples need one.
"""

import functools
import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...core.errors import Fault
from ...core.jobs import Sandbox
from ...core.snapshots import Snapshot
from .counting import Files, Task
from .declarations import declared_tests, is_named_like_test, text_of
from .expectation import Expectation, Quota, failures
from .mentions import is_code
from .names import Locator, case_of, name_words, stable_name, title_of, without_case
from .protection import is_hook
from .requirements import Requirements
from .results import TestResult
from .roles import Observation, Roles
from .trials import Trial, run_tests

_ANY_NUMBER = 10**6
_NO_RUNNER = re.compile(
    r"python[\d.]*: (No module named|can't open file)|npm error|no such command|Missing script"
    r"|No rule to make target"
)
# What the shell, Python, npm and make say that they lack.
_LACKING = re.compile(
    r"""(?P<program>[^\s:]+): (?:command not found|No such file or directory|Permission denied)"""
    r"""|(?:No module named|can't open file|Missing script:|make target) """
    r"""['"`]?(?P<target>[\w./:-]*\w)"""
)
# With these, a run may leave out some of a file's tests.
_SELECTION = re.compile(
    r"::|\s-(k|t|g|run|skip|Dtest)\b|pytest\b.*\s-m\b|--(deselect|grep|filter|tests|test-\w+-pattern"
    r"|testNamePattern|exact|select-method)\b|unittest +\w+\.\w+\.\w|cargo test +\w"
)


class UnfitSample(Fault):
    """The sample's tests cannot judge an answer."""


@dataclass(frozen=True)
class LearntTests:
    """All that is learnt of a sample, and kept in the cache."""

    expectation: Expectation
    observation: Observation
    refresh: str = ""
    """The token of the run that was told to learn it afresh, if one was."""


class Learner:
    """Makes the trusted runs of one sample for `RepositoryTests`. Raises `UnfitSample`."""

    def __init__(self, task: Task, sandbox: Sandbox) -> None:
        self._task = task
        self._sandbox = sandbox
        self._hidden = task.suite.hidden
        self._reference = task.reference or {}
        self._words: dict[frozenset[str], set[str]] = {}
        self._test_files: dict[str, bool] = {}
        self.files: Files = task.changes_that_count(self._reference, Observation())
        """The reference's changes that count."""
        self.trial = run_tests(task.suite, self.files, sandbox)
        """The run with those."""
        self._locator = self._locator_for(self.trial)
        self._observation = self._observe()

    def learn(self) -> LearntTests:
        if self._task.reference is None:
            expectation = self._from_no_edit()
        else:
            expectation = self._from_reference()
        return LearntTests(replace(expectation, method=self.trial.method), self._observation)

    def trial_with(self, files: Files) -> Trial | None:
        """Return the run that it has made with just these changes, if it has made one."""
        if files == self.files:
            return self.trial
        return None if files else self._with_no_edit

    def _from_reference(self) -> Expectation:
        counted = self._task.changes_that_count(self._reference, self._observation)
        if counted != self.files:  # the run showed that a file was not what it seemed
            self.files = counted
            self.trial = run_tests(self._task.suite, counted, self._sandbox)
        excused = self._excused_tests()
        lenient = Expectation([], excused, exits_with_0=not excused)
        verdict = lenient.judge(self.trial)
        if not verdict.passed:
            raise UnfitSample(f"the reference fails: {verdict.detail}")
        results = [result for result in self.trial.results or () if result.status != "failed"]
        results = [result for result in results if stable_name(result.name) not in excused]
        if all(self._is_plain(result) for result in results if result.status == "passed"):
            passes = [stable_name(result.name) for result in results if result.status == "passed"]
            return replace(lenient, passes=passes)
        expectation = self._with_requirements(lenient, results, self._results_before(results))
        if expectation.quotas and expectation.judge(self._with_no_edit).passed:
            # Only the cases that the reference adds tell it from no edit, so they are the task.
            strict = self._with_requirements(lenient, results, results)
            return replace(expectation, quotas=strict.quotas)
        return expectation

    def _excused_tests(self) -> list[str]:
        """Return the old tests that fail with the reference, through no fault of its own."""
        failed = _names_with(self.trial, "failed")
        if not failed:
            return []
        old_failures = _names_with(self._without_hidden_tests, "failed")
        flaky: set[str] = set()
        if not _all_among(failed, old_failures):
            rerun = run_tests(self._task.suite, self.files, self._sandbox)
            old_passes = _names_with(self._without_hidden_tests, "passed")
            flaky = failed & _names_with(rerun, "passed") & old_passes
            if _all_among(_names_with(rerun, "failed"), old_failures):
                self.trial = rerun
                failed = _names_with(rerun, "failed")
        mended = _names_with(self.trial, "passed") - _names_with(self._with_no_edit, "passed")
        if not _all_among(failed - flaky, old_failures) or (failed and not mended):
            results = [result for result in self.trial.results or () if result.status == "failed"]
            raise UnfitSample(f"the reference fails: {failures(results)}")
        renamed = {without_case(name) for name in failed - flaky - old_failures}
        return sorted(failed | flaky | renamed)

    def _from_no_edit(self) -> Expectation:
        """Require each test that runs before the edit, or is hidden, as there is no reference."""
        trial = self.trial
        status = trial.outcome.exit_code
        cannot_start = status in (126, 127) or (status and _NO_RUNNER.search(trial.output))
        if cannot_start and not trial.results:
            if not self._lacks_what_is_asked_for():
                raise UnfitSample(f"the test runner does not start:\n{trial.last_words}")
            self._observation = replace(self._observation, runner_starts=False, opened=None)
            return Expectation([], [])
        if trial.unread and not status:
            raise UnfitSample(f"the tests pass with no edit, but {trial.unread}")
        if trial.results is None:
            return Expectation([], [])
        results = [result for result in trial.results if not result.is_a_file]
        if not _all_loaded(trial) and self._hidden.digest:
            results += self._old_results(results)
        if not trial.names_with("failed"):
            # Then the hidden tests that skip themselves are all that there is to the task.
            results = [self._as_required_if_hidden(result) for result in results]
        expectation = self._with_requirements(Expectation([], []), results, results)
        return self._with_unseen_tests(expectation)

    def _lacks_what_is_asked_for(self) -> bool:
        """Whether the command lacks a part of the workspace that the answer is to bring."""
        for match in _LACKING.finditer(self.trial.output):
            lacking = match["program"] or match["target"]
            name = re.escape(posixpath.basename(lacking))
            if is_hook(lacking) or name in ("pytest", "python", "node", "npm"):
                continue
            is_in_workspace = "/" in lacking and not lacking.startswith("/")
            if is_in_workspace or re.search(rf"(?<![\w-]){name}(?![\w-])", self._task.prompt):
                return True
        return False

    def _as_required_if_hidden(self, result: TestResult) -> TestResult:
        if self._is_hidden(result):
            return result._replace(status="passed")
        return result

    def _with_unseen_tests(self, expectation: Expectation) -> Expectation:
        """Add the tests of the hidden files that did not load, which only their text can tell."""
        titles = {}
        unskipped = {}
        quotas = dict(expectation.quotas)
        runs_whole_files = not _SELECTION.search(self._task.suite.run)
        for path in self._unloaded_hidden_files():
            declared = declared_tests(path, self._text(path))
            certain = [test.title for test in declared if test.is_certain and runs_whole_files]
            never_skipped = [test.title for test in declared if not test.may_skip]
            titles[path] = certain
            unskipped[path] = [title for title in never_skipped if title not in certain]
            is_named = any(result.file == path for result in self.trial.results or ())
            if is_named and not certain:
                may_skip = bool(re.search("skip|xfail|todo", self._text(path), re.IGNORECASE))
                quotas[path] = Quota(1, _ANY_NUMBER if may_skip else 0)
        return replace(expectation, quotas=quotas, titles=titles, unskipped=unskipped)

    def _unloaded_hidden_files(self) -> list[str]:
        results = self.trial.results or ()
        # Where others fail, a file that skips itself may be for a library that is not installed.
        statuses = ("failed",) if self.trial.names_with("failed") else ("skipped",)
        entries = [result for result in results if result.is_a_file and result.status in statuses]
        loaded: set[str] = set()
        for result in results:
            if not result.is_a_file:
                loaded |= self._locator.files_of(result)
        blamed_files: set[str] = set()
        for entry in entries:
            blamed_files |= self._locator.files_of(entry)
        candidates = [path for path in self._hidden.paths if path not in loaded]
        if results and all(self._locator.files_of(entry) for entry in entries):
            # pytest runs no test at all once a file fails to load.
            opened = self._observation.opened or ()
            stopped = entries and not loaded
            return [
                path for path in candidates if path in blamed_files or (stopped and path in opened)
            ]
        return candidates  # a build failed, and that names no file

    def _with_requirements(
        self, base: Expectation, results: Sequence[TestResult], before: Sequence[TestResult]
    ) -> Expectation:
        has_reference = self._task.reference is not None
        requirements = Requirements(before, self._test_words, self._is_declared, has_reference)
        requirements.add(results)
        return replace(base, passes=sorted(requirements.passes), quotas=requirements.quotas)

    def _results_before(self, results: Sequence[TestResult]) -> list[TestResult]:
        before = [result for result in self._with_no_edit.results or () if not result.is_a_file]
        unsettled = [
            result
            for result in results
            if not self._is_plain(result) and not self._is_hidden(result)
        ]
        if unsettled and self._hidden.digest and not _all_loaded(self._with_no_edit):
            before += self._old_results(before)
        return before

    def _old_results(self, already_run: Sequence[TestResult]) -> list[TestResult]:
        """Return the old tests that a hidden file kept from running, as it did not load."""
        names = {stable_name(result.name) for result in already_run}
        replaced: set[str] = set()
        for path in self._hidden.paths:
            replaced |= name_words(text_of(self._task.snapshot.read(path)))
        old = []
        for result in self._without_hidden_tests.results or ():
            if result.is_a_file or stable_name(result.name) in names or self._is_hidden(result):
                continue
            if self._locator.files_of(result) or not name_words(title_of(result.name)) <= replaced:
                old.append(result)
        return old

    @functools.cached_property
    def _with_no_edit(self) -> Trial:
        return run_tests(self._task.suite, {}, self._sandbox, self.trial.method)

    @functools.cached_property
    def _without_hidden_tests(self) -> Trial:
        if not self._hidden.digest:
            return self._with_no_edit
        return run_tests(replace(self._task.suite, hidden=Snapshot()), {}, self._sandbox)

    def _observe(self) -> Observation:
        holders: set[str] = set()
        for result in self.trial.results or ():
            files = self._locator.files_of(result)
            if len(files) == 1 and not result.is_a_file:
                holders |= files
        opened = self.trial.outcome.opened
        if self._task.reference is None and not _all_loaded(self.trial):
            holders |= self._declaring_files(opened or ())
        return Observation(sorted(holders), None if opened is None else list(opened))

    def _declaring_files(self, opened: Sequence[str]) -> set[str]:
        """Find the test files that a runner opened before its collection failed."""
        folders = {posixpath.dirname(path) for path in self._hidden.paths}
        beside = [path for path in opened if posixpath.dirname(path) in folders - {""}]
        return {path for path in beside if declared_tests(path, self._text(path))}

    def _locator_for(self, trial: Trial) -> Locator:
        paths = {*self._task.snapshot.paths, *self._reference, *self._hidden.paths}
        opened = trial.outcome.opened
        used = [path for path in paths if is_named_like_test(path)] if opened is None else opened
        code = {path for path in [*used, *self._reference, *self._hidden.paths] if is_code(path)}
        return Locator(paths, code if trial.results else (), self._text)

    def _is_plain(self, result: TestResult) -> bool:
        """Whether a test file spells out its whole name, which then cannot vary."""
        if result.is_a_file or case_of(result.name) or not self._is_declared(result):
            return False
        return name_words(title_of(result.name)) <= (self._test_words(result) or set())

    def _is_declared(self, result: TestResult) -> bool:
        return any(self._is_test_file(path) for path in self._locator.files_declaring(result))

    def _is_hidden(self, result: TestResult) -> bool:
        files = self._locator.files_of(result)
        return bool(files) and all(path in self._hidden.entries for path in files)

    def _test_words(self, result: TestResult) -> set[str] | None:
        files = self._locator.files_of(result)
        if files:
            tests = frozenset(path for path in files if self._is_test_file(path))
        else:
            tests = self._all_test_files
        if not tests:
            return None
        if tests not in self._words:
            self._words[tests] = name_words("\n".join(self._text(path) for path in tests))
        return self._words[tests]

    @functools.cached_property
    def _all_test_files(self) -> frozenset[str]:
        used = self._observation.files_used(self._task.snapshot)
        named_like_tests = [path for path in used if is_named_like_test(path)]
        tests = [
            path
            for path in [*named_like_tests, *self._observation.holders]
            if self._is_test_file(path)
        ]
        return frozenset([*self._hidden.paths, *tests])

    def _is_test_file(self, path: str) -> bool:
        if path not in self._test_files:
            self._test_files[path] = self._roles.belongs_to_tests(path)
        return self._test_files[path]

    @functools.cached_property
    def _roles(self) -> Roles:
        return self._task.roles(self._reference, self._observation)

    def _text(self, path: str) -> str:
        if path in self._hidden.entries:
            return text_of(self._hidden.read(path))
        if path in self.files:
            return text_of(self.files[path])
        return text_of(self._task.snapshot.read(path))


def _names_with(trial: Trial, status: str) -> set[str]:
    return {stable_name(name) for name in trial.names_with(status)}


def _all_among(names: set[str], known_names: set[str]) -> bool:
    """Whether every test in `names` is among `known_names`.

    A case may have another name in each run, so another case of its test stands for it.
    """
    vanished = {without_case(name) for name in known_names - names if case_of(name)}
    return all(name in known_names or without_case(name) in vanished for name in names)


def _all_loaded(trial: Trial) -> bool:
    results = trial.results or ()
    has_unloaded_file = any(result.is_a_file and result.status == "failed" for result in results)
    return bool(results) and not has_unloaded_file
