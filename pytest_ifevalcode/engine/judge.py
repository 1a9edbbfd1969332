"""Step 3: turns replies into a verdict. Every verdict that the product gives passes through here.

`Judging` works beside the data and the caches. What needs a sandbox becomes an `Assignment`, which
can be sent to a worker on another machine.
"""

import contextlib
from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass, replace
from typing import get_args

import msgspec

from ..config.settings import CacheSettings, SandboxSettings
from ..core.checks import Case, Check, Reason, Status, Verdict
from ..core.errors import FatalFault
from ..core.hashing import digest
from ..core.jobs import Sandbox
from ..core.judge import architecture, judge_hash, source_hash
from ..core.replies import Reply
from ..core.verifier import Context, Grader, Submission, Verifier
from ..data.storage import Store
from ..languages.reasoning import without_reasoning
from ..repos.edits.rendering import as_diff
from ..rules.source_files import hash_source, is_ours
from ..rules.verdicts import cause_of
from ..samples.benchmark import Benchmark
from ..sandbox.runner import Runner

MAX_REPLY_CHARACTERS = 2_000_000


def verdict_on(verifier: Verifier, submission: Submission, context: Context) -> Verdict:
    """Call a verifier. Any trouble but a `FatalFault` comes back as an error verdict."""
    if any(len(reply) > MAX_REPLY_CHARACTERS for reply in submission.texts):
        cause = f"a reply may have {MAX_REPLY_CHARACTERS:,} characters"
        return Verdict("failed", Reason.TOO_LONG, cause)
    if submission.refusal:
        return submission.refusal

    try:
        texts = [without_reasoning(text) for text in submission.texts]
        verdict = verifier.verify(replace(submission, text=texts[-1], earlier=texts[:-1]), context)
    except FatalFault:
        raise
    except Exception as error:  # the benchmark or the rule may be a third party's
        return Verdict("error", Reason.JUDGE, cause_of(error))
    if getattr(verdict, "status", None) not in get_args(Status):
        statuses = ", ".join(get_args(Status))
        return Verdict("error", Reason.JUDGE, f"it gave {verdict!r}, not a Verdict of {statuses}")

    if submission.unapplied:
        detail = "\n".join([verdict.detail, *submission.unapplied]).lstrip("\n")
        verdict = replace(verdict, detail=detail)
    if submission.files:
        verdict = replace(verdict, diff=as_diff(submission.files))
    return verdict


@dataclass(frozen=True)
class Assignment:
    """One verdict that is still to be found in a sandbox."""

    verifier: Verifier
    submission: Submission
    cache_key: str
    """Empty if the verdict is not to be cached."""

    def judge(self, sandbox: Sandbox) -> Verdict:
        return verdict_on(self.verifier, self.submission, Context(sandbox))


class VerdictCache:
    """Remembers verdicts, so that an unchanged answer is not run twice."""

    def __init__(self, cache: CacheSettings, sandbox: SandboxSettings) -> None:
        self._store = Store(cache.folder, "verdicts")
        self._refresh = cache.refresh
        self._conditions = (judge_hash(), sandbox.kind, sandbox.timeout, sandbox.memory)

    def key(self, check: Check, submission: Submission) -> str:
        workspace = check.verifier.workspace
        workspace_hash = workspace.hash if workspace else None
        return digest(self._conditions, check.hash, workspace_hash, astuple(submission))

    def get(self, key: str) -> Verdict | None:
        try:
            verdict = msgspec.convert(self._store.get(key), Verdict)
        except msgspec.ValidationError:  # absent or damaged
            return None
        verdict = replace(verdict, locations=tuple(verdict.locations))
        return verdict if _is_cacheable(verdict) and not self._refresh else None

    def put(self, key: str, verdict: Verdict) -> None:
        if _is_cacheable(verdict):
            self._store.put(key, asdict(verdict))


def _is_cacheable(verdict: Verdict) -> bool:
    # A grader's answer is in the reply cache, whose key covers the task as well.
    if verdict.grader:
        return False
    # An error or a timeout may say more about the moment than about the answer.
    return verdict.status in ("passed", "failed") and verdict.reason != Reason.TIMEOUT


class Judging:
    """Judges the replies to one benchmark's cases. Any thread may call any method."""

    def __init__(
        self, benchmark: Benchmark, grader: Grader | None, cache: VerdictCache | None = None
    ) -> None:
        self.benchmark = benchmark
        self.grader = grader
        self._cache = cache
        # A grader runs no code, so this sandbox is never started.
        self._for_grading = Context(Runner(SandboxSettings()), grader)

    def verdict(
        self, case: Case, check: Check, replies: Sequence[Reply], sandbox: Sandbox
    ) -> Verdict:
        """Judge one check from start to finish, for a caller that has a sandbox at hand."""
        assignment = self.assign(check, self.benchmark.submission(case, replies))
        if isinstance(assignment, Verdict):
            return assignment
        verdict = assignment.judge(sandbox)
        self.remember(assignment.cache_key, verdict)
        return verdict

    def assign(self, check: Check, submission: Submission) -> Verdict | Assignment:
        """The verdict if the grader or the cache gives it, or else what it takes to find it."""
        if check.verifier.asks_grader:
            return self.ask_grader(check, submission)
        cache_key = ""
        if self._cache and not check.verifier.calls_teams_code:
            cache_key = self._cache.key(check, submission)
            cached = self._cache.get(cache_key)
            if cached:
                return cached
        return Assignment(check.verifier.loaded(), submission, cache_key)

    def ask_grader(self, check: Check, submission: Submission) -> Verdict:
        """The verdict of a check that asks the grader, which only the controller may do."""
        return verdict_on(check.verifier, submission, self._for_grading)

    def remember(self, cache_key: str, verdict: Verdict) -> None:
        if self._cache and cache_key:
            with contextlib.suppress(FatalFault):  # a read-only cache only costs time
                self._cache.put(cache_key, verdict)


def version_hash(benchmark: Benchmark) -> str:
    """Hash the judging code. A remote worker must have the same as its controller."""
    judge = getattr(benchmark, "judge", None)
    if judge is None or is_ours(judge):  # `source_hash` covers ours
        return digest(source_hash())
    return digest(source_hash(), hash_source(judge))


def run_judge_hash(benchmark: Benchmark) -> str:
    """Return what a results file records as its judge. The shards of a run must agree in it."""
    return digest(version_hash(benchmark), architecture())
