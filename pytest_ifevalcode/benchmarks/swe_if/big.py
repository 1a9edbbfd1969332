"""Big-SWE-IF: BigCodeBench's tasks, judged by their unittest suites."""

from __future__ import annotations

import dataclasses
import re
import weakref
from collections.abc import Mapping, Sequence
from typing import Any

from ...core.checks import Verdict
from ...core.errors import FatalFault
from ...core.hashing import digest
from ...core.jobs import Job, Sandbox, Toolchain
from ...core.row import Row
from ...core.settings import Settings
from ...languages.proof import prove, shown
from ...languages.python.inlining import inlined
from .adapter import SweIf, Task, filled
from .libraries import big_toolchains, pinned_imports

SECONDS = 240
_PYTHON = "@{big-python}/bin/python"
_NO_NETWORK = re.compile(r"name resolution|Name or service not known|Network is unreachable")
_PROBE = {
    "entry_points": ["answer"],
    "prelude": "",
    "test": "import unittest\nclass TestCases(unittest.TestCase):\n"
    "    def test(self):\n        self.assertEqual(answer(), 42)\n",
    "modules": [],
    "packages": [],
}


@dataclasses.dataclass
class _Known:
    """What one sandbox has shown, so that it is not run again for each count and turn."""

    references: dict[str, Verdict] = dataclasses.field(default_factory=dict)
    working: set[str] = dataclasses.field(default_factory=set)


_known: weakref.WeakKeyDictionary[Sandbox, _Known] = weakref.WeakKeyDictionary()


class BigSweIf(SweIf):
    name = "big-swe-if"
    datasets = (name, "starter-big")
    fields = ("task_id", "instruct_prompt", "code_prompt")
    kind = "big"
    temperature = 0

    def task(self, row: Row, settings: Settings) -> Task:
        start, body = row.text("code_prompt"), row.text("canonical_solution", "")
        test = row.text("test")
        solution = f"{start}{body.rstrip()}\n" if body.strip() else ""
        tests = {
            # As in "calibrated" scores, the answer has the imports that the task starts with.
            "prelude": start.strip() and f"{start}\n    pass\n",
            "test": test,
            "solution": solution,
            "modules": sorted(pinned_imports(f"{start}\n{body}\n{test}")),
            "packages": list(settings.python_package),
        }
        question, entry_point = filled(row, "instruct_prompt"), filled(row, "entry_point")
        reference = row.text("reference", solution)
        return Task(row.identifier("task_id"), question, [entry_point], tests, reference)

    def test_toolchains(self, spec: Mapping[str, Any]) -> Sequence[Toolchain]:
        return big_toolchains(spec["modules"], spec["packages"])

    def probe_tests(self, sandbox: Sandbox) -> list[Verdict]:
        return [_run(_PROBE, f"def answer():\n    return {n}\n", sandbox) for n in (42, 41)]

    def run_tests(self, spec: Mapping[str, Any], code: str, sandbox: Sandbox) -> Verdict:
        known, key = _known.setdefault(sandbox, _Known()), digest(spec)
        verdict = _run(spec, code, sandbox)
        if code.strip() == spec["solution"].strip():
            known.references[key] = verdict
        if verdict.passed:
            return verdict
        # Before the model is blamed, see the task and the libraries work.
        if spec["solution"] and key not in known.references:
            known.references[key] = _run(spec, spec["solution"], sandbox)
        reference = known.references.get(key)
        if reference and reference.passed:
            known.working.update(spec["modules"])
        for module in sorted({*spec["modules"], *pinned_imports(code)} - known.working):
            _require_working(module, sandbox)
            known.working.add(module)
        if reference is None:
            return verdict
        if reference.passed:
            reason = verdict.reason if verdict.status == "failed" else "runtime error"
            return dataclasses.replace(verdict, status="failed", reason=reason)
        if reference.status == "error":
            return reference
        offline = _NO_NETWORK.search(reference.detail + reference.output)
        return Verdict(
            "skipped",
            "needs the network" if offline else "reference fails",
            f"the task's own solution does not pass here ({reference.reason}): {reference.detail}",
        )


def _run(spec: Mapping[str, Any], code: str, sandbox: Sandbox) -> Verdict:
    # An answer may use any library of the pinned list, as it may in the benchmark's own image.
    toolchains = big_toolchains({*spec["modules"], *pinned_imports(code)}, spec["packages"])
    files = {"prelude.py": spec["prelude"], "answer.py": code, "check.py": spec["test"]}
    command = [_PYTHON, "-c", inlined(f"{__package__}.drivers.suite"), *spec["entry_points"]]
    verdict = prove(sandbox, Job(command, toolchains, files, seconds=SECONDS))
    return dataclasses.replace(verdict, program=f"{code.rstrip()}\n\n{spec['test'].rstrip()}\n")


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
