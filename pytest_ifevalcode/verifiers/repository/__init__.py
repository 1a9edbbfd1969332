"""Judges an edit by the repository's own tests, in a clean copy of it."""

from __future__ import annotations

import functools
import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace

import msgspec
import platformdirs

from ...core.checks import Verdict
from ...core.errors import Fault
from ...core.hashing import digest
from ...core.jobs import Job, Sandbox, Toolchain
from ...core.snapshots import Snapshot
from ...core.verifier import Context, FileChange, Submission, Verifier
from ...core.workspaces import Workspace
from ...data.storage import Store
from ...languages.proof import broken_check
from ...sandbox.tools import toolchains_of
from .expectation import Expectation, failures
from .places import places_in
from .protection import left_out
from .trials import Suite, Trial, contents, plain_job, run_tests

_NO_RUNNER = re.compile(r"python[\d.]*: No module named|npm error|no such command|Missing script")


class UnfitSample(Fault):
    """Its tests cannot judge an answer."""


@dataclass(frozen=True)
class RepositoryTests(Verifier):
    run: str
    report: str | None = None
    hidden: Snapshot = field(default_factory=Snapshot, compare=False)
    solved: Snapshot | None = field(default=None, compare=False)
    """The repository with the reference applied."""
    sample: str = field(default="", compare=False)
    """Only for messages."""

    @property
    def other_inputs(self) -> object:
        reference = self.solved and {path: each.after for path, each in self.reference.items()}
        return self.hidden.digest, reference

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
            self._expectation(context.sandbox)
        except Fault as fault:
            raise Fault(f"sample {self.sample} cannot be judged: {fault}") from None

    def verify(self, submission: Submission, context: Context) -> Verdict:
        counted = self._counted(submission.files)
        try:
            expectation, known = self._expectation(context.sandbox)
        except UnfitSample as fault:
            return broken_check(str(fault))
        if known is None or counted != self._counted(self.reference):
            known = run_tests(self._suite, counted, context.sandbox, expectation.method)
        verdict = expectation.judge(known)
        detail = verdict.detail
        if not verdict.passed and (ignored := sorted(submission.files.keys() - counted.keys())):
            detail += f"\nChanges to tests and their runner do not count: {', '.join(ignored[:20])}"
        places = []
        if not verdict.passed:
            said = [(each.name, each.message) for each in expectation.failed_in(known)]
            laid = counted | contents(self.hidden)
            places = places_in(said or [("", known.output)], self._workspace.snapshot, laid)
        return replace(verdict, detail=detail, output=known.output, places=places)

    @functools.cached_property
    def reference(self) -> Mapping[str, FileChange]:
        return changes_between(self._workspace.snapshot, self.solved) if self.solved else {}

    def _counted(self, files: Mapping[str, FileChange]) -> dict[str, bytes | None]:
        dropped = left_out(files, self._workspace.snapshot, self.run, self.reference)
        dropped |= {*self.hidden.paths, self.report or ""}
        return {path: change.after for path, change in files.items() if path not in dropped}

    def _expectation(self, sandbox: Sandbox) -> tuple[Expectation, Trial | None]:
        """With the run that it was learnt from, if that has just been made."""
        store = Store(platformdirs.user_cache_path("ifevalcode"), "expectations")
        key = digest(self.probed_as, getattr(sandbox, "name", ""))
        try:
            return msgspec.convert(store.get(key), Expectation), None
        except msgspec.ValidationError:  # absent or damaged
            pass
        files = self._counted(self.reference)
        trial = run_tests(self._suite, files, sandbox)
        learnt = self._from_reference(trial, sandbox) if self.solved else _from_no_edit(trial)
        expectation = replace(learnt, method=trial.method)
        store.put(key, asdict(expectation))
        return expectation, trial

    def _from_reference(self, trial: Trial, sandbox: Sandbox) -> Expectation:
        passes, failed = trial.named("passed"), trial.named("failed")
        expectation = Expectation(passes, failed, exits_with_0=not failed)
        if not (verdict := expectation.judge(trial)).passed:
            raise UnfitSample(f"the reference fails: {verdict.detail}")
        if failed:  # as old tests that need the network do. It must then mend one, and break none.
            before = run_tests(self._suite, {}, sandbox)
            as_it_is = run_tests(replace(self._suite, hidden=Snapshot()), {}, sandbox)
            if {*passes} <= {*before.named("passed")} or {*failed} - {*as_it_is.named("failed")}:
                results = [each for each in trial.results or () if each.status == "failed"]
                raise UnfitSample(f"the reference fails: {failures(results)}")
        return expectation

    @property
    def _suite(self) -> Suite:
        return Suite(self.run, self.report, self.hidden, self.workspace)

    def job_on(self, submission: Submission) -> Job:
        return plain_job(self._suite, self._counted(submission.files))


def _from_no_edit(trial: Trial) -> Expectation:
    """With no reference, every test that runs before the edit must pass after it."""
    status = trial.outcome.exit_code
    if not trial.results and (status in (126, 127) or (status and _NO_RUNNER.search(trial.output))):
        raise UnfitSample(f"the test runner does not start:\n{trial.last_words}")
    if trial.unread and not status:
        raise UnfitSample(f"the tests pass with no edit, but {trial.unread}")
    ran = (each for each in trial.results or () if each.status != "skipped" and not each.is_a_file)
    return Expectation([each.name for each in ran], [])


def changes_between(before: Snapshot, after: Snapshot) -> dict[str, FileChange]:
    old, new = before.entries, after.entries
    changed = (path for path in sorted(old.keys() | new.keys()) if old.get(path) != new.get(path))
    return {path: FileChange.of(before, path, after.content(path)) for path in changed}
