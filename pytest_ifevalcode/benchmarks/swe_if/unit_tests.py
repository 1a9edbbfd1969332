"""Judges an answer with a unittest suite of BigCodeBench's."""

from __future__ import annotations

import re
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ...core.checks import Reason, Verdict
from ...core.errors import FatalFault
from ...core.jobs import Job, Sandbox, Toolchain
from ...core.verifier import Context, Submission, Verifier
from ...languages.extraction import find_code
from ...languages.locating import located
from ...languages.proof import prove, shown
from ...languages.python.inlining import inlined
from ...rules.verdicts import NO_CODE, require_sound
from .libraries import big_toolchains, pinned_imports

SECONDS = 240
_PYTHON = "@{big-python}/bin/python"
_NO_NETWORK = re.compile(r"name resolution|Name or service not known|Network is unreachable")
_PROBE = (
    "import unittest\nclass TestCases(unittest.TestCase):\n"
    "    def test(self):\n        self.assertEqual(answer(), 42)\n"
)


@dataclass
class _Known:
    """What one sandbox has shown, so that it is not run again for each count and turn."""

    references: dict[str, Verdict] = field(default_factory=dict)
    working: set[str] = field(default_factory=set)


_known: weakref.WeakKeyDictionary[Sandbox, _Known] = weakref.WeakKeyDictionary()


@dataclass(frozen=True)
class UnitTests(Verifier):
    test: str
    prelude: str = ""
    """It runs before the answer."""
    solution: str = ""
    modules: Sequence[str] = ()
    """The pinned libraries that the task imports."""
    packages: Sequence[str] = field(default=(), compare=False)

    @property
    def toolchains(self) -> Sequence[Toolchain]:
        return big_toolchains(self.modules, self.packages)

    def probe(self, context: Context) -> None:
        tests = UnitTests(_PROBE, entry_points=["answer"])
        right, wrong = (f"def answer():\n    return {n}\n" for n in (42, 41))
        require_sound("Big's Python", lambda code: _run(tests, code, context.sandbox), right, wrong)

    def verify(self, submission: Submission, context: Context) -> Verdict:
        if (code := find_code(submission.text, "python", self.entry_points)) is None:
            return NO_CODE
        sandbox = context.sandbox
        known, key = _known.setdefault(sandbox, _Known()), self.fingerprint
        verdict = _run(self, code, sandbox)
        if code.strip() == self.solution.strip():
            known.references[key] = verdict
        if verdict.passed:
            return verdict
        # Before the model is blamed, see the task and the libraries work.
        if self.solution and key not in known.references:
            known.references[key] = _run(self, self.solution, sandbox)
        reference = known.references.get(key)
        if reference and reference.passed:
            known.working.update(self.modules)
        for module in sorted({*self.modules, *pinned_imports(code)} - known.working):
            _require_working(module, sandbox)
            known.working.add(module)
        if reference is None:
            return verdict
        if reference.passed:
            reason = verdict.reason if verdict.status == "failed" else Reason.RUNTIME_ERROR
            return replace(verdict, status="failed", reason=reason)
        if reference.status == "error":
            return reference
        offline = _NO_NETWORK.search(reference.detail + reference.output)
        return Verdict(
            "skipped",
            "needs the network" if offline else "reference fails",
            f"the task's own solution does not pass here ({reference.reason}): {reference.detail}",
        )


def _run(tests: UnitTests, code: str, sandbox: Sandbox) -> Verdict:
    # An answer may use any library of the pinned list, as it may in the benchmark's own image.
    toolchains = big_toolchains({*tests.modules, *pinned_imports(code)}, tests.packages)
    files = {"prelude.py": tests.prelude, "answer.py": code, "check.py": tests.test}
    command = [_PYTHON, "-c", inlined(f"{__package__}.drivers.suite"), *tests.entry_points]
    verdict = prove(sandbox, Job(command, toolchains, files, seconds=SECONDS))
    return located(verdict, {"answer.py": code, "check.py": tests.test})


def _require_working(module: str, sandbox: Sandbox) -> None:
    # A folder that has lost its files still imports, as a namespace package.
    source = f"import {module} as m, os; assert m.__file__ or os.listdir(m.__path__[0])"
    toolchains = big_toolchains([module], ())
    outcome = sandbox.run(Job([_PYTHON, "-c", source], toolchains, seconds=SECONDS, tool=True))
    if outcome.exit_code:
        said = "\n".join(shown(outcome.stderr).strip().split("\n")[-4:])
        raise FatalFault(
            f"Big's toolchain is damaged, as {module} cannot be imported. Delete the folders "
            f"big-* among the toolchains to install it again.\n{said}"
        )
