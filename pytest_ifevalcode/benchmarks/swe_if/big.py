"""Big-SWE-IF: BigCodeBench's tasks, judged by their unittest suites."""

from __future__ import annotations

from ...config.settings import SampleSettings
from ...core.row import Row
from .adapter import SweIf, Task, filled
from .libraries import pinned_imports
from .unit_tests import UnitTests


class BigSweIf(SweIf):
    name = "big-swe-if"
    datasets = (name, "starter-big")
    fields = ("task_id", "instruct_prompt", "code_prompt")
    kind = "big"
    temperature = 0

    def task(self, row: Row, settings: SampleSettings) -> Task:
        start, body = row.text("code_prompt"), row.text("canonical_solution", "")
        test = row.text("test")
        solution = f"{start}{body.rstrip()}\n" if body.strip() else ""
        question, entry_point = filled(row, "instruct_prompt"), filled(row, "entry_point")
        tests = UnitTests(
            test,
            # As in "calibrated" scores, the answer has the imports that the task starts with.
            prelude=start.strip() and f"{start}\n    pass\n",
            solution=solution,
            modules=sorted(pinned_imports(f"{start}\n{body}\n{test}")),
            packages=settings.python_package,
            entry_points=[entry_point],
        )
        reference = row.text("reference", solution)
        return Task(row.identifier("task_id"), question, tests, reference)
