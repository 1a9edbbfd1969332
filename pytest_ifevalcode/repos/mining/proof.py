"""Proves that a commit's tests fail before it and pass after it, in as few runs as will do."""

import re
from dataclasses import replace

from ...core.jobs import Job, Outcome, Sandbox
from ...core.verifier import Context, FileChange, Submission
from ..testing import RepositoryTests
from ..testing.declarations import text_of
from ..testing.learning import UnfitSample
from ..testing.names import endings
from .drafts import Dropped, DropReason
from .pruning import changed_tests, runnable_without, tests_in, without_tests
from .scanning import added_lines, mentions

# With fewer old tests than this, starting the runner is most of the time that a run takes.
_MANY_OLD_TESTS = 8
_HARMLESS = re.compile(r"\s*((import|from|class|#|//) .*|pass)?\s*")
_SECONDS_OF_PATIENCE = 20
_TIMES_THE_REFERENCE = 5
_USUAL_SECONDS = 10


class _Impatient:
    """A sandbox that drops the commit if its tests hang with no edit.

    Each wrong answer to such a sample would take the whole time limit too.
    """

    def __init__(self, sandbox: Sandbox) -> None:
        self.name = getattr(sandbox, "name", "")
        self._sandbox = sandbox
        self._longest = 0.0
        self.runs_with_no_edit: list[tuple[Job, Outcome]] = []
        self.reusable: list[tuple[Job, Outcome]] = []
        """Runs that stand for the same job, if that is asked for."""

    def run(self, job: Job) -> Outcome:
        for earlier_job, outcome in self.reusable:
            if earlier_job == job:
                return outcome
        if job.tested:
            outcome = self._sandbox.run(job)
            self._longest = max(self._longest, outcome.seconds)
            return outcome
        # The reference has not run if an earlier proof has left its lesson.
        longest = self._longest or _USUAL_SECONDS
        seconds = min(job.seconds, _SECONDS_OF_PATIENCE + _TIMES_THE_REFERENCE * longest)
        outcome = self._sandbox.run(replace(job, seconds=seconds))
        if outcome.exceeded == "time":
            raise Dropped(DropReason.HANGS)
        self.runs_with_no_edit.append((job, outcome))
        return outcome

    def ask(self, job: Job) -> Outcome:
        return self._sandbox.ask(job)


def prove(tests: RepositoryTests, sandbox: Sandbox) -> set[str]:
    """Require two failures with no edit and two passes with the reference, or raise `Dropped`.

    Returns the titles of the tests that do not fail even with no edit.

    Among many old tests, the commit's own are run alone, and all of them only once. That run is
    the one from which a sample's required tests are learnt, so no evaluation repeats it.
    """
    impatient = _Impatient(sandbox)
    context = Context(impatient)
    own_tests = _without_old_tests(tests)
    if own_tests:
        status = own_tests.verify(Submission(""), context).status
        if status == "failed":
            impatient.runs_with_no_edit.clear()
            _require_pass(tests, context, DropReason.FAILS_AFTER)
            # Learning may have run all the tests with no edit, which is then the second such run.
            impatient.reusable = list(impatient.runs_with_no_edit)
            return _fail_again(tests if impatient.reusable else own_tests, context)
        if status == "passed" and not _may_affect_old_tests(tests):
            raise Dropped(DropReason.PASSES_BEFORE)
    _require_failure(tests, context)
    _require_pass(tests, context, DropReason.VARIES)
    return _fail_again(tests, context)


def _may_affect_old_tests(tests: RepositoryTests) -> bool:
    """Whether the hidden files add more than tests and imports, such as data or a helper."""
    assert tests.workspace
    for path in tests.hidden.paths:
        text = text_of(tests.hidden.read(path))
        shared = without_tests(path, text, {test.title for test in tests_in(path, text)})
        for line in added_lines(text_of(tests.workspace.snapshot.read(path)), shared):
            if not _HARMLESS.fullmatch(line):
                return True
    return False


def _require_failure(tests: RepositoryTests, context: Context) -> None:
    """The first verdict runs the reference too, and is an error if that does not pass."""
    verdict = tests.verify(Submission(""), context)
    if verdict.passed:
        raise Dropped(DropReason.PASSES_BEFORE)
    if verdict.status != "failed":
        raise Dropped(DropReason.FAILS_AFTER, verdict.detail)


def _fail_again(tests: RepositoryTests, context: Context) -> set[str]:
    try:
        verdict, trial = tests.with_no_edit(context.sandbox)
    except UnfitSample as fault:
        # The reference passed only by its own copies of tests, which the prompt does not mention.
        raise Dropped(DropReason.FAILS_AFTER, str(fault)) from None
    if verdict.status != "failed":
        raise Dropped(DropReason.VARIES, verdict.detail)
    titles: set[str] = set()
    for result in trial.results or ():
        titles.update(endings(result.name))
    failed = "\n".join(trial.names_with("failed"))
    return {title for title in titles if not mentions(failed, title)}


def _require_pass(tests: RepositoryTests, context: Context, otherwise: DropReason) -> None:
    verdict = tests.verify(Submission("", tests.reference), context)
    if not verdict.passed:
        raise Dropped(otherwise, verdict.detail)


def _without_old_tests(tests: RepositoryTests) -> RepositoryTests | None:
    """Return the sample with only the tests that the commit adds or alters, if that is worth it."""
    assert tests.workspace
    pruned = {}
    old_count = 0
    for path in tests.hidden.paths:
        # Go does not build a file that has an unused import.
        content = None if path.endswith(".go") else tests.hidden.read(path)
        change = FileChange(tests.workspace.snapshot.read(path), content)
        own_titles = {test.title for test in changed_tests(path, change)}
        if not own_titles:
            continue
        text = text_of(content)
        old_titles = [test.title for test in tests_in(path, text) if test.title not in own_titles]
        old_count += len(old_titles)
        pruned[path] = runnable_without(path, text, old_titles).encode()
    if old_count < _MANY_OLD_TESTS:
        return None
    return replace(tests, hidden=tests.hidden.with_files(pruned))
