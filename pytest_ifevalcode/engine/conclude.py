"""Step 5: saves a run and its reports, and says how it ended."""

from dataclasses import dataclass, field

from ..config.settings import Settings
from ..core.errors import ExitStatus, Fault, InputError
from ..runs.run import Run
from ..stats.gate import Decision
from ..stats.metrics import Scorer
from .gate import GateResult
from .outputs import save_results, write_reports


@dataclass
class Conclusion:
    run: Run
    scorer: Scorer
    decision: Decision | None = None
    """None if no gate was set."""
    notes: list[str] = field(default_factory=list)
    """Which files were written, or why one was not."""
    trouble: ExitStatus | None = None
    """The exit status, if something went wrong that is not the model's doing."""

    @property
    def status(self) -> ExitStatus:
        """Choose a command's exit status. pytest also weighs its own tests and interruptions."""
        if self.trouble:
            return self.trouble
        if not self.run.complete:
            return ExitStatus.ERROR
        if self.decision and not self.decision.holds:
            return ExitStatus.FAILED
        return ExitStatus.OK


def conclude(settings: Settings, run: Run, scorer: Scorer, gate: GateResult | None) -> Conclusion:
    conclusion = Conclusion(run, scorer)
    baseline = None
    if gate:
        conclusion.decision = gate.decision
        conclusion.trouble = gate.trouble
        baseline = gate.baseline
    if run.statuses["error"]:
        conclusion.trouble = ExitStatus.ERROR
    # A run that selected nothing leaves no file. An empty shard does, so that none is missing.
    if not (run.plan or run.records):
        return conclusion
    try:
        conclusion.notes += save_results(settings, run, conclusion.decision)
        conclusion.notes += write_reports(
            settings.output, [run], scorer, conclusion.decision, baseline
        )
    except (Fault, InputError) as error:
        conclusion.notes.append(str(error))
        conclusion.trouble = ExitStatus.ERROR
    return conclusion
