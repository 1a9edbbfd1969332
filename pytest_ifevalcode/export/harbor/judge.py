"""Runs in a task's container, and gives the agent's work the verdict that a run of ours would.

The container is all the sandbox that there is. The current folder is the workspace.
"""

import contextlib
import os
import shutil
import signal
import subprocess
import tarfile
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import cast

import msgspec

from ...core.checks import Verdict
from ...core.contents import Kind, Link, mark_as
from ...core.errors import Fault
from ...core.jobs import Additions, Job, Outcome
from ...core.snapshots import Snapshot
from ...core.verifier import Context, FileChange, Submission
from ...core.workspaces import Environment, Workspace
from ...repos.testing import RepositoryTests
from ...sandbox.additions import ALREADY_INSTALLED, UV, fault_of, installing_job, require_usable
from ...sandbox.inside.checkout import Checkout
from ...sandbox.inside.copies import remove
from ...sandbox.inside.files import encode, read_entry
from ...sandbox.setup_access import SetupAccess
from ...sandbox.toolchains import BASE
from .services import expand_toolchains, restart_services


@dataclass(frozen=True)
class StartFile:
    """`start.json`, which stands beside this program."""

    environment: Environment
    guidance: list[str]
    """The paths at which the agent's workspace differs from the repository."""


@dataclass(frozen=True)
class TestsFile:
    """`tests.json`, which Harbor brings once the agent has ended."""

    run: str
    report: str | None = None
    prompt: str = ""
    deleted: list[str] = field(default_factory=list)
    """The files that the reference deletes. Its other changes are in `reference.tar`."""
    timeout: float | None = None


def main(program: str, command: str, tests_folder: str = "", reward_file: str = "") -> int:
    task = Path(program).parent
    start = msgspec.json.decode((task / "start.json").read_bytes(), type=StartFile)
    try:
        if command == "services":
            restart_services(start.environment)
            return 0
        Path(reward_file).unlink(missing_ok=True)
        verdict = _verdict(task, start, Path(tests_folder))
    except Fault as fault:
        verdict = Verdict("error", detail=str(fault))
    print(verdict.output, verdict.status, verdict.reason, verdict.detail, sep="\n")
    if verdict.status == "error":
        return 1
    Path(reward_file).write_text(f"{int(verdict.passed)}\n")
    return 0


def _verdict(task: Path, start: StartFile, folder: Path) -> Verdict:
    tests = msgspec.json.decode((folder / "tests.json").read_bytes(), type=TestsFile)
    container = _Container(task, start.environment, tests.timeout)
    with tempfile.TemporaryDirectory() as scratch:
        # What is learnt of the reference must not stay for the agent of a later step.
        os.environ["XDG_CACHE_HOME"] = scratch
        snapshot = Snapshot().with_files(_files_in(task / "repository.tar"))
        solved_snapshot = None
        if (folder / "reference.tar").exists():
            solved_snapshot = snapshot.with_files(dict.fromkeys(tests.deleted))
            solved_snapshot = solved_snapshot.with_files(_files_in(folder / "reference.tar"))
        verifier = RepositoryTests(
            tests.run,
            tests.report,
            hidden=Snapshot().with_files(_files_in(folder / "hidden.tar")),
            solved=solved_snapshot,
            prompt=tests.prompt,
            workspace=Workspace(snapshot, start.environment),
        )
        submission = Submission("", container.changes(snapshot, start.guidance))
        answer = Path(scratch, "answer")
        _copy(Path.cwd(), answer)
        try:
            return verifier.verify(submission, Context(container))
        finally:
            _copy(answer, Path.cwd())


def _files_in(path: Path) -> dict[str, bytes | None]:
    files: dict[str, bytes | None] = {}
    with tarfile.open(path) as archive:
        for member in archive:
            if member.issym():
                files[os.path.normpath(member.name)] = Link(os.fsencode(member.linkname))
                continue
            file = archive.extractfile(member)
            if file:
                kind: Kind = "executable" if member.mode & 0o100 else "file"
                files[os.path.normpath(member.name)] = mark_as(file.read(), kind)
    return files


def _copy(source: Path, target: Path) -> None:
    """Make the target hold what the source does. It stays the same folder, as it is in use."""
    target.mkdir(exist_ok=True)
    remove(*[str(child) for child in target.iterdir()])
    subprocess.run(["cp", "-a", f"{source}/.", target], check=True)


class _Container:
    """A `Sandbox` that runs each job in the workspace, made anew from what the setup left."""

    def __init__(self, task: Path, environment: Environment, timeout: float | None) -> None:
        self._task = task
        self._environment = environment
        self._timeout = timeout
        self._variables = dict(os.environ)
        self._checkout = Checkout(os.getcwd(), lambda path: None, self._git)

    def changes(self, snapshot: Snapshot, guidance: Sequence[str]) -> dict[str, FileChange]:
        """Find what the agent changed, less what git ignores and what the setup made."""
        start = str((self._task / "start").resolve())
        present = self._checkout.marks(snapshot.entries, setup_paths=())
        new = [path for path in present if not os.path.lexists(f"{start}/{path}")]
        changes = {}
        for path in sorted({*snapshot.paths, *self._checkout.drop_ignored(new)} - set(guidance)):
            entry = self._checkout.read_entry(path)
            if entry == read_entry(start, path):
                continue
            content = None
            if entry:
                kind, raw_content = entry
                content = mark_as(raw_content, cast(Kind, kind))
            changes[path] = FileChange.of(snapshot, path, content)
        return changes

    def run(self, job: Job) -> Outcome:
        _copy(self._task / "start", Path.cwd())
        has_package_manager = self._environment.tools or self._environment.image
        if job.additions.needs_install and has_package_manager:
            self._install(job.additions)
        if job.additions != Additions():
            job = replace(job, environment={**job.environment, **ALREADY_INSTALLED})
        self._write_files(job.files)
        restart_services(self._environment)
        before = self._checkout.marks_matching(job.collect)
        outcome = self._execute(replace(job, seconds=self._timeout or job.seconds))
        require_usable(job.additions, outcome)
        files = {}
        for path, mark in self._checkout.marks_matching(job.collect).items():
            content = self._checkout.read(path)
            if content is not None and mark != before.get(path):
                files[path] = content
        return replace(outcome, files=files)

    ask = run

    def _write_files(self, files: Mapping[str, str | bytes | None]) -> None:
        entries: dict[str, tuple[str, str] | None] = dict.fromkeys(files)
        for path, content in files.items():
            if isinstance(content, bytes):
                entries[path] = (getattr(content, "kind", ""), encode(content))
        self._checkout.write(entries)

    def _install(self, additions: Additions) -> None:
        job = installing_job(additions, Workspace(), SetupAccess(()))
        script = expand_toolchains(job.command[-1], [BASE, UV])
        trusting = f'cd "{self._task}" && . ./trust.sh && cd "$OLDPWD"\n{script}'
        with tempfile.TemporaryDirectory() as scratch:
            job = Job(
                ["bash", "-ec", trusting], seconds=job.seconds, environment={"TMPDIR": scratch}
            )
            outcome = self._execute(job)
        if outcome.exit_code:
            raise fault_of(outcome.stdout.decode(errors="replace"))

    def _git(self, script: str, arguments: Sequence[str], stdin: bytes) -> bytes:
        command = ["bash", "-ec", script, "git", *arguments]
        variables = self._variables | {"GIT": shutil.which("git") or ""}
        return subprocess.check_output(command, input=stdin, env=variables)

    def _execute(self, job: Job) -> Outcome:
        """Run a command to its end or its limit, and end all that it has left running."""
        stdin = job.stdin.encode() if isinstance(job.stdin, str) else job.stdin
        with tempfile.TemporaryFile() as output:
            process = subprocess.Popen(
                job.command,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                env={**self._variables, **job.environment},
                start_new_session=True,
            )
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.communicate(stdin, job.seconds)
            is_late = process.poll() is None
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            status = process.wait()
            output.seek(max(output.tell() - job.kept_output, 0))
            exit_code = status if status >= 0 else 128 - status
            return Outcome(exit_code, output.read(), exceeded="time" if is_late else None)
