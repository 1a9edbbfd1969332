"""Makes one run of a repository's tests, and reads what happened in it."""

from __future__ import annotations

import posixpath
import re
import secrets
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...core.jobs import Job, Outcome, Sandbox
from ...core.snapshots import Snapshot
from ...core.text import clip
from ...core.workspaces import Workspace
from ...languages.proof import shown
from .go_events import read_events
from .junit import read_report
from .results import TestResult

SECONDS = 300


@dataclass(frozen=True)
class Suite:
    """A sample's tests: the command, where it runs, and what is laid over the answer."""

    run: str
    report: str | None = None
    hidden: Snapshot = field(default_factory=Snapshot)
    workspace: Workspace | None = None


@dataclass(frozen=True)
class Method:
    """How a suite is run and read. It is learnt from trusted files, and then used for answers."""

    report_moves: bool = False
    """The runner writes its report wherever the command says, so that place can be a secret."""


@dataclass(frozen=True)
class Trial:
    outcome: Outcome
    results: Sequence[TestResult] | None = None
    """None if the runner is unknown and the sample has no report, so the exit status is all."""
    unread: str = ""
    """Why there are no results, where there should have been."""
    tampering: str = ""
    """How the answer interfered with its tests, if it did."""
    method: Method = field(default_factory=Method)

    @property
    def output(self) -> str:
        return shown(self.outcome.stdout + self.outcome.stderr)

    @property
    def last_words(self) -> str:
        return clip("\n".join(self.output.strip().split("\n")[-12:]), lines=12)

    def named(self, status: str) -> list[str]:
        return [result.name for result in self.results or () if result.status == status]


def run_tests(
    suite: Suite, files: Mapping[str, bytes | None], sandbox: Sandbox, method: Method | None = None
) -> Trial:
    """Run the suite with `files` laid over the workspace.

    Without `method`, the files are trusted, as the reference is, and the method is learnt. An
    answer is run with the method of such a trial.
    """
    if method is not None:
        return _run(suite, files, sandbox, method)
    moves = bool(suite.report and _report_in_command(suite.report).search(suite.run))
    trial = _run(suite, files, sandbox, Method(report_moves=moves))
    if trial.tampering:  # the runner's configuration names the place too
        return _run(suite, files, sandbox, Method())
    return trial


def plain_job(suite: Suite, files: Mapping[str, bytes | None]) -> Job:
    """The suite's own command with nothing of ours added, as a user would debug it."""
    command = suite.run
    entries = suite.hidden.entries
    scripts = [f"./{path}" for path in entries if entries[path].kind == "executable"]
    if scripts:
        command = f"chmod +x {shlex.join(scripts)}\n{command}"
    return Job(
        ["bash", "-ec", command],
        files={**files, **contents(suite.hidden)},
        seconds=SECONDS,
        workspace=suite.workspace,
        tested=list(files),
    )


def contents(snapshot: Snapshot) -> dict[str, bytes | None]:
    return {path: snapshot.read(path) for path in snapshot.paths}


def _run(
    suite: Suite, files: Mapping[str, bytes | None], sandbox: Sandbox, method: Method
) -> Trial:
    command, report = suite.run, suite.report
    if report and method.report_moves:
        moved = posixpath.join(posixpath.dirname(report), f"{secrets.token_hex(8)}.xml")
        command = _report_in_command(report).sub(moved, command)
        report = moved
    job = plain_job(replace(suite, run=command), files)
    outcome = sandbox.run(replace(job, collect=list(filter(None, (report, suite.report)))))
    trial = Trial(outcome, method=method)
    if not report:
        return trial
    if method.report_moves and suite.report in outcome.files:
        return replace(trial, results=[], tampering="the answer wrote a test report of its own")
    try:
        results = [result for file in outcome.files.values() for result in _results_in(file)]
    except ValueError as error:
        return replace(trial, results=[], unread=f"{suite.report} cannot be read, as {error}")
    unread = "" if outcome.files else f"there is no {suite.report}"
    return replace(trial, results=results, unread=unread)


def _report_in_command(report: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w.-]){re.escape(report)}(?![\w.*-])")


def _results_in(report: bytes) -> Iterable[TestResult]:
    return read_events(report) if report.startswith(b"{") else read_report(report)
