"""The gate of a run in progress: checked for sense before any call, and decided at the end."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

from ..config.settings import Settings
from ..core.checks import Verdict
from ..core.errors import ExitStatus, Fault, InputError
from ..core.names import unknown_name
from ..core.text import plural
from ..data.storage import same_file
from ..reports.figures import dollars
from ..runs.file import read_run
from ..runs.run import Run
from ..stats.comparable import require_usable, update_command
from ..stats.gate import Condition, Decision, decide, has_conditions, without_baseline
from ..stats.metrics import Scorer, measure
from ..stats.sequential import DrawsWanted, examine
from .plan import Item
from .record import record_of
from .rejudge import Rejudge, Rejudged
from .signals import allowing_interrupts, heed_interrupt

_NOT_REJUDGED = "The baseline could not be judged again"


@dataclass(frozen=True)
class GateResult:
    decision: Decision
    baseline: Run | None = None
    """As it was compared, with its verdicts brought up to date."""
    trouble: ExitStatus | None = None
    """The exit status, if the baseline had to be judged again and that did not finish."""

    @classmethod
    def from_objection(cls, objection: str, trouble: ExitStatus | None = None) -> "GateResult":
        """Fail a gate that could not compare any scores."""
        return cls(Decision([Condition.unmet(objection)]), trouble=trouble)


def with_remarks(decision: Decision, notes: Sequence[str], objections: Sequence[str]) -> Decision:
    """Add notes, which are only shown, and objections, which fail the gate."""
    conditions = [Condition.met(note) for note in notes]
    conditions += decision.conditions
    conditions += [Condition.unmet(objection) for objection in objections]
    return dataclasses.replace(decision, conditions=conditions)


class Gate:
    """Holds a run's baseline and limits. `Evaluation` asks it for further draws, then to decide."""

    def __init__(self, settings: Settings, scorer: Scorer, rejudge: Rejudge) -> None:
        self.scorer = scorer
        self.notes: list[str] = []
        """What is shown with the decision, whichever way it goes."""
        self.objections: list[str] = []
        """Why a gate against another commit fails, whatever the scores are."""
        self.baseline: Run | None = None
        """The baseline file as it was saved, if there is one."""
        self._rejudge = rejudge
        self._renewed: Rejudged | None = None
        self._settings = settings.gate

        path = settings.gate.compare
        replayed = settings.model.replayed
        # Judging a baseline again must work when the ini file names it as the one to compare with.
        is_renewing = same_file(path, replayed) and same_file(settings.output.save, replayed)
        if path and not is_renewing:
            if not path.exists():
                raise InputError(
                    f"there is no baseline at {path}; make one with --ifevalcode-save={path}"
                )
            self.baseline = rejudge.rename_rules(read_run(path))
        elif not settings.gate.against:
            # The ini file may say how to compare, for the runs that have a baseline.
            self._settings = without_baseline(self._settings)

        has_baseline = self.baseline is not None or bool(settings.gate.against)
        self.is_set = has_baseline or has_conditions(self._settings)
        if settings.gate.xfail and not (self.is_set or is_renewing):
            raise InputError("--ifevalcode-xfail needs a gate, or nothing could ever fail")

    def rehearse(self, description: Run, items: Sequence[Item]) -> None:
        """Try made-up verdicts, so that a gate that could never hold is refused before any call."""
        if not (self.is_set and items):
            return
        records = [record_of(item, Verdict("passed")) for item in items]
        run = dataclasses.replace(description, records=records)
        if self.baseline:
            require_usable(self.baseline, run)
            self._rejudge.out_of_date(self.baseline, run)  # raises if a reply is not stored
            if not run.shared_with(self.baseline).records:
                raise InputError(
                    f"this run and the baseline {self.baseline.path} have no samples in common, "
                    "or none with the same checks"
                )
        gated_metrics = [metric for metric, _ in self._settings.fail_under]
        gated_metrics += self._settings.gate_metric
        measured = measure(run, self.scorer) if gated_metrics else {}
        for metric in gated_metrics:
            if metric not in measured:
                hint = unknown_name("metric", metric, measured)
                raise InputError(f"for the gate on these samples: {hint}")

    def next_draws(self, run: Run, base: Run | None = None) -> DrawsWanted | None:
        """The draws that `auto` makes next. None if the gate is decided, or cannot be."""
        if not (run.complete and run.records):
            return None
        baseline = base
        if self.baseline:
            try:
                baseline = self._up_to_date(self.baseline, run).baseline
            except (Fault, InputError):  # `decide` meets it again, and reports it
                return None
        if baseline is None or not baseline.complete:
            return None
        outcome = examine(baseline, run, self.scorer, self._settings)
        return outcome if isinstance(outcome, DrawsWanted) else None

    def _up_to_date(self, baseline: Run, run: Run) -> Rejudged:
        if self._renewed is None:
            self._renewed = self._rejudge.renew(baseline, run)
        return self._renewed

    def decide(self, run: Run, objections: Sequence[str] = ()) -> GateResult:
        """Gate the run. This never raises, as the run's own results must still be saved."""
        baseline = self.baseline
        notes: list[str] = []
        if baseline and run.complete:
            try:
                with allowing_interrupts():
                    baseline, changes = self._up_to_date(baseline, run)
            except KeyboardInterrupt:
                heed_interrupt()
                cause = f"{_NOT_REJUDGED}: it was interrupted"
                return GateResult.from_objection(cause, ExitStatus.INTERRUPTED)
            except (Fault, InputError) as error:
                return GateResult.from_objection(f"{_NOT_REJUDGED}: {error}", ExitStatus.ERROR)
            command = update_command(baseline, run)
            notes = [f"{change} To store that: {command}" for change in changes]
        decision = decide(
            run,
            self.scorer,
            self._settings,
            baseline,
            saved=self.baseline,
            offered=self._rejudge.checks,
        )
        return GateResult(with_remarks(decision, notes, objections), baseline)

    def decide_unchanged(self, ref: str, objections: Sequence[str] = ()) -> GateResult:
        """Gate a change that asks the model just what `ref` does, so that nothing can drop."""
        text = f"Nothing that the model or its agent sees differs from {ref}, so nothing was run."
        decision = Decision([Condition.met(text)])
        return GateResult(with_remarks(decision, self.notes, [*self.objections, *objections]))

    def decide_against(self, base: Run, run: Run, objections: Sequence[str] = ()) -> GateResult:
        """Gate the run against a baseline that ran beside it, on the baseline's checks only."""
        notes = [*self.notes, _cost_of(base)]
        objections = [*self.objections, *objections]
        if not run.complete:
            decision = decide(run, self.scorer, self._settings)
            return GateResult(with_remarks(decision, notes, objections))
        if not base.complete:
            cause = f"The side of {base.name} is incomplete: {base.first_problem}"
            return GateResult.from_objection(cause, ExitStatus.ERROR)
        keys = {record.key for record in base.records}
        records = [record for record in run.records if record.key in keys]
        if not records:
            return GateResult.from_objection(f"No check of {base.name} was selected.")
        left_out = len(run.records) - len(records)
        gating = dataclasses.replace(run, records=records, selected=run.selected - left_out)
        decision = decide(gating, self.scorer, self._settings, base, offered=self._rejudge.checks)
        return GateResult(with_remarks(decision, notes, objections), base)


def _cost_of(base: Run) -> str:
    if not base.usage.calls:
        return f"The side of {base.name} took no model call."
    calls = plural(base.usage.calls, "model call")
    cost = "" if base.usage.cost is None else f" ({dollars(base.usage.cost)})"
    return f"The side of {base.name} took {calls} more{cost}, now cached."
