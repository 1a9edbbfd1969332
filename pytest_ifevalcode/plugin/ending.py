"""The end of a pytest run: the gate as an item, the summary, and the exit status."""

from collections.abc import Generator

import pytest

from ..core.checks import Reason
from ..core.text import as_message
from ..engine.conclude import Conclusion
from ..engine.evaluation import Evaluation
from ..engine.plan import GATE_ID, MODULE
from ..engine.signals import holding_interrupts
from ..reports.terminal import gate_summary, summary
from ..stats.gate import Decision
from .recorder import VerdictRecorder


class Ending:
    """The controller's hooks that conclude the run, print its summary and set the exit status."""

    def __init__(
        self, evaluation: Evaluation, recorder: VerdictRecorder, most_failures: int
    ) -> None:
        self._evaluation = evaluation
        self._recorder = recorder
        self._most_failures = most_failures
        self._conclusion: Conclusion | None = None
        self._was_interrupted = False

    @pytest.hookimpl(tryfirst=True)
    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self._was_interrupted = excinfo.type is KeyboardInterrupt

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        if session.config.option.collectonly:
            return (yield)
        try:
            outcome = yield
            if not _chooses_by_verdicts(session.config):
                self._evaluation.draw_further()
            return outcome
        finally:
            with holding_interrupts():
                self._conclude(session)

    def _conclude(self, session: pytest.Session) -> None:
        unfinished = []
        if _chooses_by_verdicts(session.config):
            unfinished.append("--lf and --sw choose items by an earlier run's verdicts")
        run = self._evaluation.finish(unfinished)

        objections = []
        if self._has_other_failures(session) and not run.statuses["error"]:
            objections.append("A test of your own, or a collection, failed.")
        gated = self._evaluation.gate.is_set and bool(run.selected or session.testscollected)
        self._conclusion = self._evaluation.conclude(run, gated=gated, objections=objections)
        if self._conclusion.decision:
            _report_gate(session, self._conclusion.decision)

    def _has_other_failures(self, session: pytest.Session) -> bool:
        return session.testsfailed != self._recorder.model_failures

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        conclusion = self._conclusion
        status = session.exitstatus
        if conclusion is None or self._was_interrupted:
            return
        if conclusion.trouble:
            session.exitstatus = pytest.ExitCode(conclusion.trouble)
        elif conclusion.decision and status != pytest.ExitCode.INTERNAL_ERROR:
            # Another plugin may have counted a failure of its own since the gate was decided.
            ended_normally = status in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
            is_clean = ended_normally and not self._has_other_failures(session)
            holds = conclusion.decision.holds and is_clean
            session.exitstatus = pytest.ExitCode.OK if holds else pytest.ExitCode.TESTS_FAILED
        elif self._evaluation.gate.is_set and status == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.NO_TESTS_COLLECTED

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(
        self, terminalreporter: pytest.TerminalReporter
    ) -> Generator[None, None, None]:
        """Print few of the failures: most items fail, and pytest takes quadratic time over them."""
        stats = terminalreporter.stats
        all_failures = {key: stats[key] for key in stats if key in ("failed", "error")}
        hidden = 0
        for key, reports in all_failures.items():
            ours = [report for report in reports if self._recorder.is_ours(report)]
            foreign_reports = [report for report in reports if not self._recorder.is_ours(report)]
            stats[key] = ours[: self._most_failures] + foreign_reports
            hidden += len(reports) - len(stats[key])
        try:
            yield
        finally:
            stats.update(all_failures)
        if hidden:
            terminalreporter.write_line(
                f"... and {hidden:,} more. Add an item's id to the command to run it alone, or "
                "raise --ifevalcode-show-failures."
            )
        conclusion = self._conclusion
        if conclusion and (conclusion.run.selected or conclusion.decision):
            _print_summary(terminalreporter, conclusion)


class Estimating:
    """With `--ifevalcode-estimate`, prints the bill for the collected items, and runs none."""

    def __init__(self, evaluation: Evaluation) -> None:
        self._evaluation = evaluation

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if session.items:
            writer = session.config.get_terminal_writer()
            writer.line()
            for line in self._evaluation.bill.estimate().in_full():
                writer.line(line)
        return True


def _chooses_by_verdicts(config: pytest.Config) -> bool:
    return bool(config.getoption("lf", False) or config.getoption("stepwise", False))


def _report_gate(session: pytest.Session, decision: Decision) -> None:
    """Report the gate's item from the controller, since no worker has every verdict."""
    hook = session.config.hook
    location = (MODULE, None, "test_gate")
    objections = [condition.text for condition in decision.conditions if not condition.holds]
    session.testscollected += 1
    hook.pytest_runtest_logstart(nodeid=GATE_ID, location=location)
    for phase in ("setup", "call", "teardown"):
        report = pytest.TestReport(GATE_ID, location, {}, "passed", None, phase)
        if phase == "call" and not decision.holds:
            report.outcome = "failed"
            report.longrepr = "\n".join(as_message(objection) for objection in objections)
        hook.pytest_runtest_logreport(report=report)
    hook.pytest_runtest_logfinish(nodeid=GATE_ID, location=location)


def _print_summary(reporter: pytest.TerminalReporter, conclusion: Conclusion) -> None:
    run = conclusion.run
    color = reporter.hasmarkup
    width = reporter.config.get_terminal_writer().fullwidth
    reporter.write_sep("=", "ifevalcode")
    if run.selected:
        reporter.write_line(summary(run, conclusion.scorer, color=color, width=width).rstrip())
    if any(record.verdict.reason == Reason.BROKEN_CHECK for record in run.records):
        reporter.write_line(
            "To leave out broken samples: ifevalcode audit DATASET --save=flawed.jsonl, "
            "then --ifevalcode-exclude=flawed.jsonl"
        )
    for note in conclusion.notes:
        reporter.write_line(as_message(note))
    if conclusion.decision:
        reporter.write_sep("-", "gate")
        reporter.write_line(gate_summary(conclusion.decision, color=color, width=width).rstrip())
