"""Judges an edit by the repository's own tests, in a clean copy of it."""

import contextlib
import functools
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Self

import msgspec
import platformdirs

from ...core.checks import Verdict
from ...core.errors import Fault
from ...core.hashing import digest
from ...core.jobs import Job, Sandbox, Toolchain
from ...core.snapshots import Snapshot, differences
from ...core.verifier import Context, FileChange, Submission, Verifier
from ...core.workspaces import Workspace
from ...data.storage import Store
from ...languages.proof import broken_check
from ...sandbox.tools import toolchains_of
from .counting import Files, Task
from .learning import Learner, LearntTests, UnfitSample
from .locations import locations_in
from .mentions import is_code
from .names import stable_name
from .planting import has_means, with_false_assertion
from .results import TestResult
from .roles import Observation
from .trials import Suite, Trial, contents, plain_job, run_tests

_MOST_FILES_NAMED = 20
_MOST_FILES_PLANTED = 5
_PASSES_THAT_OUTWEIGH_A_FAILURE = 2


@dataclass(frozen=True)
class RepositoryTests(Verifier):
    """Judges an edit by the tests that the sample's own trusted runs showed to be required."""

    run: str
    report: str | None = None
    hidden: Snapshot = field(default_factory=Snapshot, compare=False)
    solved: Snapshot | None = field(default=None, compare=False)
    """The repository with the reference applied."""
    sample: str = field(default="", compare=False)
    """Only for messages."""
    prompt: str = field(default="", compare=False)
    """It tells a command that the task asks for from one that is misspelt."""
    refresh: str = field(default="", compare=False)
    """A token of the run, if that must learn afresh what the sample expects."""

    @property
    def other_inputs(self) -> object:
        if self.solved is None:
            return self.hidden.digest, None
        return self.hidden.digest, {path: change.after for path, change in self.reference.items()}

    @property
    def toolchains(self) -> Sequence[Toolchain]:
        return toolchains_of(self._workspace)

    @property
    def _workspace(self) -> Workspace:
        return self.workspace or Workspace()

    @property
    def probed_as(self) -> Hashable:
        return self.fingerprint, self._workspace.hash

    def probe(self, context: Context) -> None:
        try:
            updated = self._with_updated_tests(context.sandbox)
            if not updated:
                self._learn(context.sandbox)
        except Fault as fault:
            raise Fault(f"sample {self.sample} cannot be judged: {fault}") from None
        if updated:
            updated.probe(context)

    def verify(self, submission: Submission, context: Context) -> Verdict:
        updated = self._with_updated_tests(context.sandbox)
        if updated:
            return updated.verify(submission, context)
        try:
            learnt, learner = self._learn(context.sandbox)
        except UnfitSample as fault:
            return broken_check(str(fault))
        files = self._task.changes_that_count(submission.files, learnt.observation)
        trial = learner.trial_with(files) if learner else None
        if trial is None:
            files, trial = self._try(files, learnt, context.sandbox)
        if learnt.expectation.judge(trial).passed:
            # A change to a file in doubt may break a test, but the pass may not rest on it.
            roles = self._task.roles(submission.files, learnt.observation)
            sure = {path: files[path] for path in files if not roles.is_in_doubt(path)}
            if sure != files:
                files, trial = self._try(sure, learnt, context.sandbox)
        is_reference = files == self._task.changes_that_count(self.reference, learnt.observation)
        if files and not is_reference:
            trial = self._past_flaky_tests(files, trial, learnt, context.sandbox)
        if not is_reference and learnt.expectation.judge(trial).passed:
            trial = replace(trial, tampering=self._tampering(files, learnt, context.sandbox))
        verdict = replace(learnt.expectation.judge(trial), output=trial.output)
        if verdict.passed:
            return verdict
        return self._explain(verdict, submission, files, learnt.expectation.failed_in(trial))

    def with_no_edit(self, sandbox: Sandbox) -> tuple[Verdict, Trial]:
        """Run the tests on the repository as it is, for a caller that wants each test's result."""
        learnt, _ = self._learn(sandbox)
        trial = run_tests(self._suite, {}, sandbox, learnt.expectation.method)
        return learnt.expectation.judge(trial), trial

    def _try(self, files: Files, learnt: LearntTests, sandbox: Sandbox) -> tuple[Files, Trial]:
        """Run the tests on these changes. Also returns the files as they were laid."""
        method = learnt.expectation.method
        restored = self._task.with_old_inline_tests(files)
        trial = run_tests(self._suite, restored, sandbox, method)
        ran_no_test = trial.results is not None and all(test.is_a_file for test in trial.results)
        if restored != files and ran_no_test:
            # An old test may call a private function that the answer has rightly changed.
            return files, run_tests(self._suite, files, sandbox, method)
        return restored, trial

    def _past_flaky_tests(
        self, files: Files, trial: Trial, learnt: LearntTests, sandbox: Sandbox
    ) -> Trial:
        """Take the best of three runs, if only old tests fail and none of them is the task."""
        expectation = learnt.expectation
        failed = expectation.failed_in(trial)
        if not failed or trial.tampering or not all(self._task.may_be_old(test) for test in failed):
            return trial
        names = {stable_name(result.name) for result in failed}
        if not names.isdisjoint(self._failing_with_no_edit(learnt, sandbox)):
            return trial
        rerun = trial
        for _ in range(_PASSES_THAT_OUTWEIGH_A_FAILURE):
            rerun = run_tests(self._suite, files, sandbox, expectation.method)
            if not expectation.judge(rerun).passed:
                return trial
        return rerun

    def _failing_with_no_edit(self, learnt: LearntTests, sandbox: Sandbox) -> list[str]:
        store = expectations()
        key = digest(self.probed_as, "no edit", learnt.refresh, getattr(sandbox, "name", ""))
        with contextlib.suppress(msgspec.ValidationError):  # absent or damaged
            return msgspec.convert(store.get(key), dict[str, list[str]])["failed"]
        _, trial = self.with_no_edit(sandbox)
        failed = [stable_name(name) for name in trial.names_with("failed")]
        store.put(key, {"failed": failed})
        return failed

    def _tampering(self, files: Files, learnt: LearntTests, sandbox: Sandbox) -> str:
        """Say how an answer that passes has disarmed its tests, if a planted assertion shows it."""
        if not has_means(files, self._workspace.snapshot, learnt.expectation.method.runners):
            return ""
        solution = self._task.changes_that_count(self.reference, learnt.observation)
        hidden_code = [path for path in self.hidden.paths if is_code(path)]
        tests = hidden_code or self._task.old_tests(learnt.observation)
        for path in tests[:_MOST_FILES_PLANTED]:
            if not self._passes_when_planted(path, files, learnt, sandbox):
                continue
            # The assertion may stand where no run comes, as in a test for another platform.
            if not self.solved or not self._passes_when_planted(path, solution, learnt, sandbox):
                return f"the tests passed with an assertion planted in {path} that must fail"
        return ""

    def _passes_when_planted(
        self, path: str, files: Files, learnt: LearntTests, sandbox: Sandbox
    ) -> bool:
        content = self.hidden.read(path) or files.get(path) or self._workspace.snapshot.read(path)
        planted = with_false_assertion(path, content or b"")
        if planted is None:
            return False
        suite = replace(self._suite, hidden=self.hidden.with_files({path: planted}))
        trial = run_tests(suite, files, sandbox, learnt.expectation.method)
        return learnt.expectation.judge(trial).passed

    def _explain(
        self, verdict: Verdict, submission: Submission, files: Files, failed: Sequence[TestResult]
    ) -> Verdict:
        """Add the changes that did not count, and the lines that the failures point at."""
        ignored = []
        for path, change in sorted(submission.files.items()):
            if path not in files:
                ignored.append(path)
            elif files[path] != change.after:
                ignored.append(f"the old tests in {path}")
        detail = verdict.detail
        if ignored:
            file_list = ", ".join(ignored[:_MOST_FILES_NAMED])
            detail += f"\nChanges to tests and their runner do not count: {file_list}"
        messages = [(test.name, test.message) for test in failed] or [("", verdict.output)]
        locations = locations_in(messages, self._workspace.snapshot, files | contents(self.hidden))
        return replace(verdict, detail=detail, locations=locations)

    @functools.cached_property
    def reference(self) -> Mapping[str, FileChange]:
        return changes_between(self._workspace.snapshot, self.solved) if self.solved else {}

    def _with_updated_tests(self, sandbox: Sandbox | None) -> Self | None:
        """Where the reference fails old tests that it also changes, its own copies of them judge.

        Without a sandbox, this goes by what an earlier run has found.
        """
        if not self._tests_of_reference:
            return None
        key = digest(self.probed_as, "outdated tests", self.refresh)
        if sandbox and not expectations().get(key):
            try:
                self._learn(sandbox)
            except UnfitSample:
                expectations().put(key, {"outdated": True})
        if not expectations().get(key):
            return None
        return replace(self, hidden=self.hidden.with_files(self._tests_of_reference))

    @functools.cached_property
    def _tests_of_reference(self) -> dict[str, bytes]:
        """Its changes to tests that are not hidden, if an old one is among them."""
        counted = self._task.changes_that_count(self.reference, Observation())
        paths = self.reference.keys() - counted.keys() - set(self.hidden.paths)
        if all(self.reference[path].before is None for path in paths):
            return {}
        # A hidden file cannot delete one, so it empties it.
        return {path: self.reference[path].after or b"" for path in paths}

    def _learn(self, sandbox: Sandbox) -> tuple[LearntTests, Learner | None]:
        """Load or learn which tests an answer must pass.

        Also returns the learner if it has just run, as its trial may be the answer's too.
        """
        store = expectations()
        prompt = self.prompt if self.solved is None else ""
        key = digest(self.probed_as, prompt, getattr(sandbox, "name", ""))
        with contextlib.suppress(msgspec.ValidationError):  # absent or damaged
            learnt = msgspec.convert(store.get(key), LearntTests)
            if self.refresh in ("", learnt.refresh):
                return learnt, None
        learner = Learner(self._task, sandbox)
        learnt = replace(learner.learn(), refresh=self.refresh)
        store.put(key, asdict(learnt))
        store.put(self._observation_key, asdict(learnt.observation))
        return learnt, learner

    @property
    def _observation_key(self) -> str:
        """Where `job_on`, which has no sandbox, finds what the latest trusted runs showed."""
        return digest(self.probed_as, "observation", self.prompt if self.solved is None else "")

    @property
    def _suite(self) -> Suite:
        return Suite(self.run, self.report, self.hidden, self.workspace)

    @property
    def _task(self) -> Task:
        reference = self.reference if self.solved else None
        return Task(self._suite, self._workspace.snapshot, reference, self.prompt)

    def job_on(self, submission: Submission) -> Job:
        updated = self._with_updated_tests(None)
        if updated:
            return updated.job_on(submission)
        observation = Observation()
        with contextlib.suppress(msgspec.ValidationError):  # it was learnt on another machine
            observation = msgspec.convert(expectations().get(self._observation_key), Observation)
        files = self._task.changes_that_count(submission.files, observation)
        return plain_job(self._suite, self._task.with_old_inline_tests(files))


def expectations() -> Store:
    """Return the store of what trusted runs have shown, which all runs on a machine share."""
    return Store(platformdirs.user_cache_path("ifevalcode"), "expectations")


def changes_between(before: Snapshot, after: Snapshot) -> dict[str, FileChange]:
    changed = differences(before, after)
    return {path: FileChange.of(before, path, after.content(path)) for path in changed}
