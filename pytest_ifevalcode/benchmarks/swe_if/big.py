"""Big-SWE-IF: BigCodeBench's tasks, judged by their unittest suites."""

import re
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ...config.settings import SampleSettings
from ...core.checks import Reason, Verdict
from ...core.errors import FatalFault
from ...core.jobs import Job, Sandbox, Toolchain
from ...core.row import Row
from ...core.verifier import Context, Submission, Verifier
from ...languages.extraction import find_code
from ...languages.proof import decode_output, last_lines, prove
from ...languages.python.inlining import inline_imports
from ...languages.quoting import quote_locations
from ...rules.verdicts import NO_CODE, require_sound
from .adapter import CodingTask, SweIf
from .libraries import big_toolchains, pinned_imports

SECONDS = 240
_PYTHON = "@{big-python}/bin/python"
_NO_NETWORK = re.compile(r"name resolution|Name or service not known|Network is unreachable")
_PROBE = (
    "import unittest\nclass TestCases(unittest.TestCase):\n"
    "    def test(self):\n        self.assertEqual(answer(), 42)\n"
)


class BigSweIf(SweIf):
    name = "big-swe-if"
    datasets = (name, "starter-big")
    fields = ("task_id", "instruct_prompt", "code_prompt")
    kind = "big"
    temperature = 0

    def task(self, row: Row, settings: SampleSettings) -> CodingTask:
        start = row.text("code_prompt")
        body = row.text("canonical_solution", "")
        test = row.text("test")
        solution = f"{start}{body.rstrip()}\n" if body.strip() else ""
        question = row.required_text("instruct_prompt")
        entry_point = row.required_text("entry_point")
        tests = UnitTests(
            test,
            # As in "calibrated" scores, the answer has the imports that the task starts with.
            prelude=f"{start}\n    pass\n" if start.strip() else "",
            solution=solution,
            modules=sorted(pinned_imports(f"{start}\n{body}\n{test}")),
            packages=settings.python_package,
            entry_points=[entry_point],
        )
        reference = row.text("reference", solution)
        return CodingTask(row.identifier("task_id"), question, tests, reference)


@dataclass
class _SandboxFindings:
    """What one sandbox has shown, so that it is not run again for each count and turn."""

    references: dict[str, Verdict] = field(default_factory=dict)
    """The verdict on a task's own solution, by the fingerprint of its tests."""
    working: set[str] = field(default_factory=set)
    """The modules that were seen to import."""


_findings: weakref.WeakKeyDictionary[Sandbox, _SandboxFindings] = weakref.WeakKeyDictionary()


@dataclass(frozen=True)
class UnitTests(Verifier):
    """Judges an answer with a task's unittest suite."""

    test: str
    prelude: str = ""
    """Code that runs before the answer."""
    solution: str = ""
    modules: Sequence[str] = ()
    """The pinned libraries that the task imports."""
    packages: Sequence[str] = field(default=(), compare=False)

    @property
    def toolchains(self) -> Sequence[Toolchain]:
        return big_toolchains(self.modules, self.packages)

    def probe(self, context: Context) -> None:
        tests = UnitTests(_PROBE, entry_points=["answer"])
        right = "def answer():\n    return 42\n"
        wrong = "def answer():\n    return 41\n"
        require_sound("Big's Python", lambda code: _run(tests, code, context.sandbox), right, wrong)

    def verify(self, submission: Submission, context: Context) -> Verdict:
        code = find_code(submission.text, "python", self.entry_points)
        if code is None:
            return NO_CODE
        sandbox = context.sandbox
        findings = _findings.setdefault(sandbox, _SandboxFindings())
        key = self.fingerprint
        verdict = _run(self, code, sandbox)
        if code.strip() == self.solution.strip():
            findings.references[key] = verdict
        if verdict.passed:
            return verdict
        # Before the model is blamed, check that the task and the libraries work.
        if self.solution and key not in findings.references:
            findings.references[key] = _run(self, self.solution, sandbox)
        reference = findings.references.get(key)
        if reference and reference.passed:
            findings.working.update(self.modules)
        for module in sorted({*self.modules, *pinned_imports(code)} - findings.working):
            _require_working(module, sandbox)
            findings.working.add(module)
        return _assign_blame(verdict, reference) if reference else verdict


def _assign_blame(verdict: Verdict, reference: Verdict) -> Verdict:
    """An answer that does not pass has failed only if the task's own solution passes here."""
    if reference.passed:
        reason = verdict.reason if verdict.status == "failed" else Reason.RUNTIME_ERROR
        return replace(verdict, status="failed", reason=reason)
    if reference.status == "error":
        return reference
    offline = _NO_NETWORK.search(reference.detail + reference.output)
    reason = "needs the network" if offline else "reference fails"
    detail = f"the task's own solution does not pass here ({reference.reason}): {reference.detail}"
    return Verdict("skipped", reason, detail)


def _run(tests: UnitTests, code: str, sandbox: Sandbox) -> Verdict:
    # An answer may use any library of the pinned list, as it may in the benchmark's own image.
    toolchains = big_toolchains({*tests.modules, *pinned_imports(code)}, tests.packages)
    files = {"prelude.py": tests.prelude, "answer.py": code, "check.py": tests.test}
    command = [_PYTHON, "-c", inline_imports(f"{__package__}.drivers.suite"), *tests.entry_points]
    verdict = prove(sandbox, Job(command, toolchains, files, seconds=SECONDS))
    return quote_locations(verdict, {"answer.py": code, "check.py": tests.test})


def _require_working(module: str, sandbox: Sandbox) -> None:
    # A folder that has lost its files still imports, as a namespace package.
    source = f"import {module} as m, os; assert m.__file__ or os.listdir(m.__path__[0])"
    toolchains = big_toolchains([module], ())
    outcome = sandbox.run(Job([_PYTHON, "-c", source], toolchains, seconds=SECONDS, tool=True))
    if outcome.exit_code:
        cause = last_lines(decode_output(outcome.stderr))
        raise FatalFault(
            f"Big's toolchain is damaged, as {module} cannot be imported. Delete the folders "
            f"big-* among the toolchains to install it again.\n{cause}"
        )
