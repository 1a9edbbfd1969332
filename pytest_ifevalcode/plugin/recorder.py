"""Hands the verdicts on pytest's reports to the evaluation. An item with none is an error."""

import json

import pytest

from ..core.checks import Reason, Verdict, verdict_from
from ..engine.evaluation import Evaluation


class VerdictRecorder:
    """Takes each item's verdict from its report, and gives it to the `Evaluation`."""

    def __init__(self, evaluation: Evaluation) -> None:
        self.model_failures = 0
        """How many of pytest's failures are the model's."""
        self._evaluation = evaluation
        self._items = {item.label.nodeid: item for item in evaluation.items}

    def is_ours(self, report: pytest.TestReport) -> bool:
        return report.nodeid in self._items

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not self.is_ours(report):
            return
        item = self._items[report.nodeid]
        self._evaluation.supplied.release(item)
        verdict = self._verdict_in(report)
        if verdict:
            self._evaluation.record(item.position, verdict)

    def _verdict_in(self, report: pytest.TestReport) -> Verdict | None:
        attached = vars(report).pop("ifevalcode_verdict", None)
        if attached:
            verdict = verdict_from(json.loads(attached))
            if verdict.status == "failed" and report.failed:
                self.model_failures += 1
            if verdict.passed and report.failed:
                return _no_verdict(report)
            return verdict
        if report.passed and report.when != "call":
            return None
        if report.skipped and not hasattr(report, "wasxfail"):
            return None  # by the user's marker or hook, which leaves the run incomplete
        return _no_verdict(report)


def _no_verdict(report: pytest.TestReport) -> Verdict:
    """Make the error for an item whose worker crashed, or whose user's fixture failed."""
    lines = report.longreprtext.strip().split("\n")
    errors = [line.removeprefix("E").strip() for line in lines if line.startswith("E ")]
    return Verdict("error", Reason.NO_VERDICT, (errors or lines)[-1])
