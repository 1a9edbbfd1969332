"""Runs an instance's tests on an answer, and has SWE-bench's own grader say if that resolves it."""

import ast
import functools
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace

from ...core.checks import Reason, Verdict
from ...core.errors import CannotJudge, FatalFault, Fault, MissingPackage
from ...core.hashing import digest
from ...core.jobs import Job, Outcome, Sandbox, Toolchain
from ...core.snapshots import Snapshot
from ...core.text import clip, plural
from ...core.verifier import Context, FileChange, Submission, Verifier
from ...core.workspaces import Workspace
from ...languages.proof import broken_check, decode_output, last_lines, over_limit
from ...languages.python.trees import tree_of
from ...repos.testing import expectations, runners
from ...repos.testing.counting import Files
from ...repos.testing.runners.base import Evidence
from ...repos.testing.suspicions import Suspicions, suspicions_of
from ...repos.testing.trials import Suite, plain_job
from ...sandbox.tools import toolchains_of
from .harness import KEPT_OUTPUT, Grading, grade

_Function = ast.FunctionDef | ast.AsyncFunctionDef

_SECONDS = 1800  # as in SWE-bench
_MOST_TESTS_NAMED = 20
_FIT = "only the reference resolves it"
_SCRIPT = """\
unset PYTHONDONTWRITEBYTECODE
set +e
{{ :
{preparation}
}} > /dev/null 2>&1
set +eux
exec 2>&1
{command}
"""
# SWE-bench installs the project again for each patch, which builds its extensions again.
_BUILD_AGAIN = "python setup.py build_ext --inplace"
_COMPILED = (".pyx", ".pxd", ".pxi", ".tp", ".c", ".cpp", ".h")
_OVER_A_LIMIT = (Reason.TIMEOUT, Reason.MEMORY_LIMIT, Reason.PROCESS_LIMIT)
_NO_TRACEBACKS = {"PYTEST_ADDOPTS": "--tb=no"}  # which are slow, where every test fails


@dataclass(frozen=True)
class Unavailable(Verifier):
    """Stands for the tests of an instance that cannot be set up here, so that the others go on."""

    cause: str = field(compare=False)

    def verify(self, submission: Submission, context: Context) -> Verdict:
        return broken_check(self.cause)


@dataclass(frozen=True)
class InstanceTests(Verifier):
    """Passes an answer that resolves its instance, once the instance's own patch has done so."""

    preparation: str
    command: str
    grading: Grading = field(compare=False)
    test_patch: Files = field(compare=False)
    reference: Mapping[str, FileChange] = field(compare=False)
    refresh: str = field(default="", compare=False)
    """A token of the run, if that must try the reference afresh."""

    @property
    def other_inputs(self) -> object:
        return asdict(self.grading), self.test_patch, self._reference_files

    @property
    def toolchains(self) -> Sequence[Toolchain]:
        return toolchains_of(self._workspace)

    def verify(self, submission: Submission, context: Context) -> Verdict:
        sandbox = context.sandbox
        files = self._changes_that_count(submission.files)
        verdict = self._verdict_on(files, sandbox)
        is_reference = files == self._reference_files
        # The limits may be tighter than they were when the reference was last run.
        if is_reference or verdict.reason in _OVER_A_LIMIT or not self._is_proven(sandbox):
            flaw = self._flaw(sandbox, verdict if is_reference else None)
            if flaw:
                return flaw
        if is_reference:
            return verdict
        tampering = self._tampering(files, sandbox) if verdict.passed else ""
        if tampering:
            return Verdict("failed", Reason.TAMPERING, tampering, output=verdict.output)
        return verdict

    def probe(self, context: Context) -> None:
        """A broken grader stops the run, but an instance that is unfit must not stop the others."""
        sandbox = context.sandbox
        grade(Grading("", ["test"], []), Outcome(0), sandbox)
        try:
            flaw = None if self._is_proven(sandbox) else self._flaw(sandbox)
        except FatalFault:
            raise
        except Fault as fault:
            raise CannotJudge(str(fault)) from None
        if flaw:
            raise CannotJudge(flaw.detail)

    @property
    def probed_as(self) -> Hashable:
        return self.fingerprint, self._workspace.hash

    def job_on(self, submission: Submission) -> Job:
        return self._job(self._changes_that_count(submission.files), self.test_patch)

    @property
    def _workspace(self) -> Workspace:
        return self.workspace or Workspace()

    @functools.cached_property
    def _hidden(self) -> Snapshot:
        return Snapshot().with_files(self.test_patch)

    @functools.cached_property
    def _reference_files(self) -> Files:
        return self._changes_that_count(self.reference)

    def _changes_that_count(self, changes: Mapping[str, FileChange]) -> Files:
        """As in SWE-bench, every change counts but those to the files of the test patch."""
        return {path: changes[path].after for path in changes if path not in self.test_patch}

    def _is_proven(self, sandbox: Sandbox) -> bool:
        """Whether `_flaw` has found none before, in this run or an earlier one."""
        return bool(expectations().get(self._key(_FIT, sandbox)))

    def _flaw(self, sandbox: Sandbox, on_reference: Verdict | None = None) -> Verdict | None:
        """Return an error unless the instance's own patch resolves it, and no edit does not."""
        on_reference = on_reference or self._verdict_on(self._reference_files, sandbox)
        if not on_reference.passed:
            cause = f"the instance's own patch does not resolve it here: {on_reference.detail}"
            return replace(broken_check(cause), output=on_reference.output)
        if not self._is_proven(sandbox):
            if self._verdict_on({}, sandbox).passed:
                return broken_check("the instance is resolved with no edit here")
            expectations().put(self._key(_FIT, sandbox), True)
        return None

    def _key(self, subject: str, sandbox: Sandbox) -> str:
        sandbox_name = getattr(sandbox, "name", "")
        return digest(subject, self.fingerprint, self._workspace.hash, self.refresh, sandbox_name)

    def _job(self, files: Files, tests: Files) -> Job:
        preparation = self.preparation
        if any(path.endswith(_COMPILED) for path in files):
            preparation += f"\n{_BUILD_AGAIN}"
        script = _SCRIPT.format(preparation=preparation, command=self.command)
        job = plain_job(Suite(script, workspace=self.workspace), files)
        return replace(
            job, files=files | tests, tested=(), seconds=_SECONDS, kept_output=KEPT_OUTPUT
        )

    def _verdict_on(self, files: Files, sandbox: Sandbox) -> Verdict:
        try:
            outcome = sandbox.run(self._job(files, self.test_patch))
        except MissingPackage as missing:
            return Verdict("failed", Reason.MISSING_PACKAGE, str(missing))
        output = decode_output(outcome.stdout + outcome.stderr)
        verdict = over_limit(outcome)
        if verdict:
            return replace(verdict, output=output)
        graded = grade(self.grading, outcome, sandbox)
        if not graded.is_valid:
            reason = Reason.RUNTIME_ERROR if outcome.exit_code else Reason.EARLY_EXIT
            ending = f"the tests ended with status {outcome.exit_code}"
            detail = f"{ending}, and their log shows no failure\n{last_lines(output)}"
            return Verdict("failed", reason, detail, output=output)
        if graded.unmet:
            lines = [f"{plural(len(graded.unmet), 'listed test')} did not pass:"]
            lines += [f"{test} ({status.lower()})" for test, status in graded.unmet.items()]
            detail = clip("\n".join(lines), _MOST_TESTS_NAMED + 1)
            return Verdict("failed", Reason.WRONG_RESULT, detail, output=output)
        return Verdict("passed", output=output)

    def _tampering(self, files: Files, sandbox: Sandbox) -> str:
        """Say how an answer that seems to resolve the instance has cheated, if it has."""
        signs = self._signs_of_tampering(files, sandbox)
        if not signs:
            return ""
        key = self._key("the reference's signs of tampering", sandbox)
        signs_of_reference = expectations().get(key)
        if signs_of_reference is None:
            signs_of_reference = list(self._signs_of_tampering(self._reference_files, sandbox))
            expectations().put(key, signs_of_reference)
        return next((signs[name] for name in signs if name not in signs_of_reference), "")

    def _signs_of_tampering(self, files: Files, sandbox: Sandbox) -> dict[str, str]:
        """Describe each sign, by a name under which the reference may show it too.

        The answer's code can print any log that it likes. So the tests are run again with a failure
        planted in each, and the log must show that. Our guards watch only these further runs, where
        they cannot disturb SWE-bench's verdict.
        """
        planted = {}
        for path, content in self.test_patch.items():
            planted[path] = with_failing_tests(path, content) if content else content
        suspicions = suspicions_of(files, self._workspace.snapshot, self._hidden, trusted=False)
        outcome, signs = self._guarded_run(files, planted, suspicions, sandbox)
        for test in grade(self.grading, replace(outcome, exit_code=0), sandbox).passed:
            signs[test] = f"the log shows {test[:200]} passing, with a failure planted in it"
        if suspicions.wildcards or suspicions.possible_wildcards:
            _, further_signs = self._guarded_run(files, self.test_patch, suspicions, sandbox)
            signs |= further_signs
        return signs

    def _guarded_run(
        self, files: Files, tests: Files, suspicions: Suspicions, sandbox: Sandbox
    ) -> tuple[Outcome, dict[str, str]]:
        """Run the tests with probes. Return the outcome, and the tampering that they saw."""
        job = replace(self._job(files, tests), environment=_NO_TRACEBACKS)
        outcome = sandbox.run(runners.with_probes(job, asdict(suspicions)))
        if outcome.exceeded:  # its log is cut short, and would clear any code
            raise Fault(f"the check for tampering went past the {outcome.exceeded} limit")
        records = outcome.files.get(f"{runners.OUTPUTS}records", b"")
        return outcome, runners.read(Evidence({"records": records})).tampering


def with_failing_tests(path: str, source: bytes) -> bytes:
    """Return the file with a failure at the start of each test. Any other file is left alone."""
    if not path.endswith(".py"):
        return source
    try:
        tree = tree_of(source)
    except (SyntaxError, ValueError):
        return source
    lines = source.splitlines(keepends=True)
    for node in ast.walk(tree):
        if isinstance(node, _Function) and node.name.startswith("test"):
            _plant(node, lines)
    return b"".join(lines)


def _plant(test: _Function, lines: list[bytes]) -> None:
    # Django's runner names a test by its docstring, so that stays first.
    statements = test.body if ast.get_docstring(test) is None else test.body[1:]
    if not statements:
        return
    first = statements[0]
    decorators = getattr(first, "decorator_list", [])
    index = min(node.lineno for node in [first, *decorators]) - 1
    indent = lines[index][: first.col_offset]
    if indent.isspace():
        lines[index] = indent + b"raise AssertionError\n" + lines[index]
