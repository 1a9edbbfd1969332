"""Makes one run of a repository's tests, and reads what happened in it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace

from ...core.errors import MissingPackage
from ...core.jobs import Job, Outcome, Sandbox
from ...core.snapshots import Snapshot
from ...core.text import clip
from ...core.workspaces import Workspace
from ...languages.proof import decode_output
from ..dependencies import additions_of
from . import reports, runners
from .results import TestResult
from .runners.base import Evidence, Findings
from .suspicions import suspicions_of

SECONDS = 300


@dataclass(frozen=True)
class Suite:
    """A sample's tests: the command, where it runs, and what is laid over the answer."""

    run: str
    report: str | None = None
    hidden: Snapshot = field(default_factory=Snapshot)
    workspace: Workspace | None = None


@dataclass(frozen=True)
class RunMethod:
    """How a suite is run and read. It is learnt from trusted files, and then used for answers."""

    report_moves: bool = False
    """The runner writes its report wherever the command says, so that place can be a secret."""
    probed: bool = True
    """False if the suite runs well only without our probes."""
    runners: list[str] = field(default_factory=list)
    """Those that the probes saw. An answer's run must finish each of them."""
    trusts_report: bool = False
    """The sample's own report has tests that the probes do not see."""
    tolerated: list[str] = field(default_factory=list)
    """The guards that trusted code sets off too, as it would if the task is to write a wildcard."""


@dataclass(frozen=True)
class Trial:
    """One run of a sample's tests."""

    outcome: Outcome
    results: Sequence[TestResult] | None = None
    """None if the runner is unknown and the sample has no report, so the exit status is all."""
    unread: str = ""
    """Why there are no results, where there should have been."""
    tampering: str = ""
    """How the answer interfered with its tests, if it did."""
    method: RunMethod = field(default_factory=RunMethod)
    missing_package: str = ""
    """What the registry said of a package that the answer requires. No test has then run."""

    @property
    def output(self) -> str:
        return decode_output(self.outcome.stdout + self.outcome.stderr)

    @property
    def last_words(self) -> str:
        return clip("\n".join(self.output.strip().split("\n")[-12:]), lines=12)

    def names_with(self, status: str) -> list[str]:
        return [result.name for result in self.results or () if result.status == status]


def run_tests(
    suite: Suite,
    files: Mapping[str, bytes | None],
    sandbox: Sandbox,
    method: RunMethod | None = None,
) -> Trial:
    """Run the suite with `files` laid over the workspace.

    Without `method`, the files are trusted, as the reference is, and the method is learnt. An
    answer is run with the method of such a trial.
    """
    if method is None:
        return _trusted_trial(suite, files, sandbox)
    try:
        run = _run(suite, files, sandbox, method, trusted=False)
    except MissingPackage as missing:
        return Trial(Outcome(1), missing_package=str(missing))
    if run.findings.results and not method.trusts_report:
        run.unread = ""
    return run.trial(method)


def _trusted_trial(suite: Suite, files: Mapping[str, bytes | None], sandbox: Sandbox) -> Trial:
    """Run the suite with every guard on, and again without any that does not suit it."""
    names_report = bool(suite.report and reports.is_named_in(suite.run, suite.report))
    method = RunMethod(report_moves=names_report)
    run = _run(suite, files, sandbox, method, trusted=True)
    if run.has_planted_report:  # the runner's configuration names the place too
        method = RunMethod()
        run = _run(suite, files, sandbox, method, trusted=True)
    if run.may_be_disturbed():
        without_probes = replace(method, probed=False)
        plain = _run(suite, files, sandbox, without_probes, trusted=True)
        if plain.went_better_than(run):
            return plain.trial(without_probes)
    findings = run.findings
    report_has_more = _count_passed(run.reported) > _count_passed(findings.results)
    method = replace(
        method,
        runners=sorted(findings.runners),
        tolerated=sorted(findings.tampering),
        trusts_report=report_has_more and bool(findings.runners),
    )
    return run.trial(method)


def plain_job(suite: Suite, files: Mapping[str, bytes | None]) -> Job:
    """The suite's own command with nothing of ours added, as a user would debug it."""
    return Job(
        ["bash", "-ec", suite.run],
        files={**files, **contents(suite.hidden)},
        seconds=SECONDS,
        workspace=suite.workspace,
        additions=additions_of(files, (suite.workspace or Workspace()).snapshot),
        tested=list(files),
    )


def contents(snapshot: Snapshot) -> dict[str, bytes | None]:
    return {path: snapshot.content(path) for path in snapshot.paths}


@dataclass
class _Run:
    """All that one run left: what our probes saw, and the report that the sample names."""

    outcome: Outcome
    findings: Findings = field(default_factory=Findings)
    reported: list[TestResult] | None = None
    unread: str = ""
    has_planted_report: bool = False

    def trial(self, method: RunMethod) -> Trial:
        trial = Trial(self.outcome, self.reported, self.unread, self._tampering(method), method)
        has_runner = self.findings.runners or method.runners
        if method.trusts_report or not has_runner:
            return trial
        results = self.findings.results
        unstarted = set(method.runners) - self.findings.runners
        unfinished = unstarted | self.findings.unfinished
        if any(result.status == "failed" for result in results) and self.outcome.exit_code:
            # A failure ends the command, so that later runners do not start.
            return replace(trial, results=results, unread="")
        if unfinished:
            return replace(trial, results=results, unread=f"{min(unfinished)} did not finish")
        return replace(trial, results=results)

    def _tampering(self, method: RunMethod) -> str:
        if self.has_planted_report:
            return "the answer wrote a test report of its own"
        for guard, message in self.findings.tampering.items():
            if guard not in method.tolerated:
                return message
        return ""

    def may_be_disturbed(self) -> bool:
        """Whether the probes may have upset the runner, or failed to follow it."""
        if self.outcome.exceeded or not self.findings.runners:
            return False
        if self.unread or self.findings.unfinished or not self.findings.results:
            return True
        has_failure = any(result.status == "failed" for result in self.findings.results)
        return bool(self.outcome.exit_code) and not has_failure

    def went_better_than(self, probed: "_Run") -> bool:
        if probed.unread and not self.unread:
            return True
        return self.outcome.exit_code == 0 and not self.outcome.exceeded


def _run(
    suite: Suite,
    files: Mapping[str, bytes | None],
    sandbox: Sandbox,
    method: RunMethod,
    *,
    trusted: bool,
) -> _Run:
    command = suite.run
    report = suite.report
    if report and method.report_moves:
        command, report = reports.with_random_report(command, report)
    job = plain_job(replace(suite, run=command), files)
    report_paths = [path for path in (report, suite.report) if path]
    job = replace(job, collect=report_paths, watch=trusted)
    snapshot = (suite.workspace or Workspace()).snapshot
    suspicions = suspicions_of(files, snapshot, suite.hidden, trusted=trusted)
    if method.probed:
        job = runners.with_probes(job, asdict(suspicions))
    run = _Run(sandbox.run(job))

    outputs = {}
    fresh_reports = {}
    for path, content in run.outcome.files.items():
        if path.startswith(runners.OUTPUTS):
            outputs[path.removeprefix(runners.OUTPUTS)] = content
        else:
            fresh_reports[path] = content
    if report:
        run.has_planted_report = method.report_moves and suite.report in fresh_reports
        run.reported = []
        run.unread = "" if fresh_reports else f"there is no {suite.report}"
        try:
            run.reported = reports.results_in(
                fresh_reports.values(), succeeded=not run.outcome.exit_code
            )
        except ValueError as error:
            run.unread = f"{suite.report} cannot be read, as {error}"

    laid = {**files, **contents(suite.hidden)}
    evidence = Evidence(
        outputs,
        paths=sorted({*snapshot.paths, *laid}),
        read=lambda path: laid[path] if path in laid else snapshot.read(path),
        succeeded=not run.outcome.exit_code,
    )
    try:
        run.findings = runners.read(evidence)
    except ValueError as error:
        run.reported = []
        run.unread = f"the runner's report cannot be read, as {error}"
    run.findings.tampering |= suspicions.evident
    return run


def _count_passed(results: Sequence[TestResult] | None) -> int:
    """How many tests passed. A report with more than the probes saw is of a further runner."""
    return len({result.name for result in results or () if result.status == "passed"})
