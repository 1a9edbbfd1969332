"""The gate as pytest sees it: checked for sense before any call, and reported as an item."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path

import pytest

from ..config.settings import Settings
from ..core.checks import Verdict
from ..core.errors import Fault, InputError
from ..core.names import unknown
from ..core.text import as_message
from ..data.storage import same_file
from ..engine.plan import GATE_ID, MODULE, Item
from ..engine.rejudge import Rejudge
from ..runs.file import read_run
from ..runs.run import Run
from ..stats.comparable import require_usable, update_command
from ..stats.gate import Condition, Decision, GateRules, decide
from ..stats.metrics import Scorer, measure
from .recorder import record_of


class Gate:
    def __init__(
        self,
        settings: Settings,
        run: Run,
        items: Mapping[str, Item],
        scorer: Scorer,
        rejudge: Rejudge,
    ) -> None:
        """`run` has no records yet. Raises InputError for a gate that could never hold."""
        self.baseline: Run | None = None
        self.cut_short: pytest.ExitCode | None = None
        """The exit status, if the baseline had to be judged again and that did not finish."""
        self._scorer, self._rejudge = scorer, rejudge
        replayed = Path(settings.model.removeprefix("replay:"))
        # Judging a baseline again must work when the ini file names it as the one to compare with.
        renewing = same_file(settings.compare, replayed) and same_file(settings.save, replayed)
        if settings.compare and not renewing:
            self.baseline = rejudge.paired(_read_baseline(settings.compare))
        # The ini file may say how to compare, for the runs that have a baseline.
        rules = GateRules.of(settings)
        self._rules = rules if self.baseline else rules.without_baseline
        self.is_set = bool(self.baseline) or self._rules != GateRules()
        if settings.xfail and not (self.is_set or renewing):
            raise InputError("--ifevalcode-xfail needs a gate, or nothing could ever fail")
        if self.is_set and items:
            records = [record_of(item, Verdict("passed")) for item in items.values()]
            self._rehearse(dataclasses.replace(run, records=records))

    def _rehearse(self, run: Run) -> None:
        """With made-up verdicts, so that what `decide` would refuse is refused before any call."""
        if self.baseline:
            require_usable(self.baseline, run)
            self._rejudge.out_of_date(self.baseline, run)  # raises if a reply is not stored
            if not run.sharing(self.baseline).records:
                raise InputError(
                    f"this run and the baseline {self.baseline.path} have no samples in common, "
                    "or none with the same checks"
                )
        names = [*(name for name, _ in self._rules.fail_under), *self._rules.metrics]
        known = measure(run, self._scorer) if names else {}
        for name in names:
            if name not in known:
                raise InputError(f"for the gate on these samples: {unknown('metric', name, known)}")

    def decide(self, run: Run, objections: Sequence[str]) -> Decision:
        notes: Sequence[str] = ()
        saved = self.baseline
        if self.baseline and run.complete:
            try:
                self.baseline, said = self._rejudge(self.baseline, run)
                command = update_command(self.baseline, run)
                notes = [f"{each} To store that: {command}" for each in said]
            except KeyboardInterrupt:  # the run's own results must still be saved
                return self._give_up(pytest.ExitCode.INTERRUPTED, "it was interrupted")
            except (Fault, InputError) as error:
                return self._give_up(pytest.ExitCode.INTERNAL_ERROR, str(error))
        decision = decide(
            run, self._scorer, self._rules, self.baseline, saved=saved, offered=self._rejudge.checks
        )
        conditions = [
            *(Condition(True, each) for each in notes),
            *decision.conditions,
            *(Condition(False, each) for each in objections),
        ]
        return dataclasses.replace(decision, conditions=conditions)

    def _give_up(self, status: pytest.ExitCode, cause: str) -> Decision:
        self.baseline, self.cut_short = None, status
        return Decision([Condition(False, f"The baseline could not be judged again: {cause}")])


def _read_baseline(path: Path) -> Run:
    if not path.exists():
        raise InputError(f"there is no baseline at {path}; make one with --ifevalcode-save={path}")
    return read_run(path)


def report_gate(session: pytest.Session, decision: Decision) -> None:
    """No worker has every verdict, so the controller reports this item itself."""
    hook, location = session.config.hook, (MODULE, None, "test_gate")
    failing = [condition for condition in decision.conditions if not condition.holds]
    objections = "\n".join(as_message(condition.text) for condition in failing)
    session.testscollected += 1
    hook.pytest_runtest_logstart(nodeid=GATE_ID, location=location)
    for when in ("setup", "call", "teardown"):
        failed = when == "call" and not decision.holds
        report = pytest.TestReport(
            GATE_ID,
            location,
            {},
            "failed" if failed else "passed",
            objections if failed else None,
            when,
        )
        hook.pytest_runtest_logreport(report=report)
    hook.pytest_runtest_logfinish(nodeid=GATE_ID, location=location)
