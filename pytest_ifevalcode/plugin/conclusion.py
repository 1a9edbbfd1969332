"""The end of a run: the gate, the files, the summary and the exit status."""

from __future__ import annotations

import traceback
from collections.abc import Callable, Generator
from dataclasses import replace
from pathlib import Path

import pytest

from ..config.settings import Settings
from ..core.checks import Reason
from ..core.errors import Fault, InputError
from ..core.text import as_message
from ..engine.outputs import require_safe_outputs, results_path, write_reports
from ..reports.terminal import gate_summary, summary
from ..runs.file import write_run
from ..runs.run import Run
from ..samples.benchmark import Benchmark
from ..samples.scoring import scorer
from ..stats.gate import Decision
from .gate import Gate, report_gate
from .recorder import Recorder

ERROR = pytest.ExitCode.INTERNAL_ERROR


class Conclusion:
    def __init__(
        self,
        settings: Settings,
        benchmark: Benchmark,
        gate: Gate,
        recorder: Recorder,
        finish: Callable[[], Run],
    ) -> None:
        self._settings, self._benchmark = settings, benchmark
        self._gate, self._recorder, self._finish = gate, recorder, finish
        self._run: Run | None = None
        self._decision: Decision | None = None
        self._notes: list[str] = []
        self._lost_output = self._interrupted = False
        require_safe_outputs(settings)

    @pytest.hookimpl(tryfirst=True)
    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self._interrupted = excinfo.type is KeyboardInterrupt
        # A signal can land on an instruction that has no line. pytest then crashes as it prints
        # the place, with the status of a failed gate.
        *_, (_, line) = traceback.walk_tb(excinfo.tb)
        if line is None:
            excinfo.traceback = excinfo.traceback[:-1]

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        try:
            return (yield)
        finally:
            if not session.config.option.collectonly:
                self._conclude(session)

    def _conclude(self, session: pytest.Session) -> None:
        self._run = run = self._finish()
        if self._gate.is_set and (run.selected or session.testscollected):
            others = session.testsfailed - self._recorder.model_failures
            objections = ["A test of your own, or a collection, failed."] if others else []
            self._decision = self._gate.decide(run, [] if run.statuses["error"] else objections)
            report_gate(session, self._decision)
            # The grader may have been asked about the baseline since.
            self._run = run = replace(run, grader_usage=self._finish().grader_usage)
        if run.plan:  # also for an empty shard, so that none is missing
            try:
                self._write_files(run)
            except (Fault, InputError) as error:
                self._lost_output = True
                self._notes.append(str(error))

    def _write_files(self, run: Run) -> None:
        if path := results_path(self._settings, self._decision):
            self._wrote("Results", write_run(path, run))
        scores, baseline = scorer(self._benchmark), self._gate.baseline
        for what, path in write_reports(self._settings, [run], scores, self._decision, baseline):
            self._wrote(what, path)

    def _wrote(self, what: str, path: Path) -> None:
        shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
        self._notes.append(f"{what}: {shown}")

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        status = session.exitstatus
        if self._run is None or self._interrupted:
            return
        if self._run.statuses["error"] or self._lost_output:
            session.exitstatus = ERROR
        elif self._gate.cut_short:
            session.exitstatus = self._gate.cut_short
        elif self._decision and status != ERROR:
            # Another plugin may have counted a failure of its own since the gate was decided.
            clean = session.testsfailed == self._recorder.model_failures and status in (0, 1)
            holds = self._decision.holds and clean
            session.exitstatus = pytest.ExitCode.OK if holds else pytest.ExitCode.TESTS_FAILED
        elif self._gate.is_set and status == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.NO_TESTS_COLLECTED

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(
        self, terminalreporter: pytest.TerminalReporter
    ) -> Generator[None, None, None]:
        """Print few of the failures: most items fail, and pytest takes quadratic time over them."""
        stats, most = terminalreporter.stats, self._settings.show_failures
        whole = {key: stats[key] for key in stats if key in ("failed", "error")}
        hidden = 0
        for key, reports in whole.items():
            ours = [each for each in reports if self._recorder.is_ours(each)]
            stats[key] = ours[:most] + [
                each for each in reports if not self._recorder.is_ours(each)
            ]
            hidden += len(ours[most:])
        try:
            yield
        finally:
            stats.update(whole)
        if hidden:
            terminalreporter.write_line(
                f"... and {hidden:,} more. Paste an item's id to run it alone, or raise "
                "--ifevalcode-show-failures."
            )
        if self._run and (self._run.selected or self._decision):
            self._print_summary(terminalreporter, self._run)

    def _print_summary(self, reporter: pytest.TerminalReporter, run: Run) -> None:
        color, width = reporter.hasmarkup, reporter.config.get_terminal_writer().fullwidth
        reporter.write_sep("=", "ifevalcode")
        reporter.write_line(
            summary(run, scorer(self._benchmark), color=color, width=width).rstrip()
        )
        if any(record.verdict.reason == Reason.BROKEN_CHECK for record in run.records):
            reporter.write_line(
                "To leave out broken samples: ifevalcode audit DATASET --save=flawed.jsonl, "
                "then --ifevalcode-exclude=flawed.jsonl"
            )
        for note in self._notes:
            reporter.write_line(as_message(note))
        if self._decision:
            reporter.write_sep("-", "gate")
            reporter.write_line(gate_summary(self._decision, color=color, width=width).rstrip())
