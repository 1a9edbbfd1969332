"""Refuses a baseline whose verdicts do not mean what the run's do."""

import json
import shlex

from ..core.checks import Reason
from ..core.errors import InputError
from ..core.scores import Record
from ..core.text import escape_controls, plural
from ..runs.run import Run


def require_usable(baseline: Run, run: Run) -> None:
    """Refuse a baseline that judging its replies again would not mend."""
    if baseline.benchmark != run.benchmark:
        raise _refusal(baseline, f"its benchmark is {baseline.benchmark}, not {run.benchmark}.")
    if not baseline.complete:
        raise _refusal(
            baseline,
            f"it is incomplete ({'; '.join(baseline.gaps)}).\nRun it again with its model or, if "
            f"all its replies are stored, judge those again:\n  {update_command(baseline)}",
        )


def require_comparable(baseline: Run, run: Run) -> None:
    require_usable(baseline, run)
    changed = judged_otherwise(baseline, run)
    if changed:
        raise _refusal(
            baseline,
            f"the check has changed in {plural(len(changed), 'item')}, first in {changed[0].item}."
            "\nJudge its stored replies again, with no call to its model:\n  "
            + update_command(baseline, run),
        )


def judged_otherwise(baseline: Run, run: Run) -> list[Record]:
    """Find the baseline's records whose check the run has in another form."""
    hashes = {record.key: record.check_hash for record in run.records}
    changed = []
    for record in baseline.records:
        if record.verdict.reason == Reason.NOT_ASKED:  # it rests on no check of its own
            continue
        if record.key in hashes and hashes[record.key] != record.check_hash:
            changed.append(record)
    return changed


def _refusal(baseline: Run, cause: str) -> InputError:
    name = baseline.path or "The baseline"
    return InputError(escape_controls(f"{name} cannot be compared with this run: {cause}"))


def update_command(run: Run, graded_as: Run | None = None) -> str:
    """Write the command that judges a saved run again, with the grader of `graded_as` if any."""
    graded = graded_as if graded_as and graded_as.grader else run
    return shlex.join(["ifevalcode", "update", str(run.path or "BASELINE"), *grader_flags(graded)])


def grader_flags(run: Run) -> list[str]:
    """Write the options that name the grader which the run had."""
    flags = []
    for flag, key in (("--grader", "model"), ("--grader-api-base", "endpoint")):
        if run.grader.get(key):
            flags.append(f"{flag}={run.grader[key]}")
    parameters = run.grader.get("parameters")
    if isinstance(parameters, dict):
        for name, value in parameters.items():
            flags.append(f"--grader-param={name}={json.dumps(value)}")
    return flags
