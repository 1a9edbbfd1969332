"""Gates and updates runs that were saved earlier, for `compare`, `merge` and `update`.

A results file says which samples it was made of. They are loaded only if it must be judged again.
"""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..config.sources import OptionSource
from ..core.errors import InputError
from ..core.scores import Record
from ..reports.notes import grader_usage
from ..runs.pairing import named_as_run
from ..runs.run import Run
from ..samples.loading import Dataset
from ..stats.comparable import grader_flags, judged_otherwise, require_usable, update_command
from ..stats.gate import decide, has_conditions
from ..stats.metrics import Scorer
from .engine import Engine
from .gate import GateResult, with_remarks
from .judge import Judging, run_judge_hash
from .record import RECORDED_OPTIONS
from .rejudge import Rejudge, Rejudged

# A run's samples are looked up among all, as one that was added since would push another out.
_IGNORED_OPTIONS = ("limit", "samples_per_language", "shuffle")


def gate_saved(engine: Engine, run: Run, scorer: Scorer, saved: Run | None) -> GateResult | None:
    """Decide the gate for a finished run and its baseline, if there is one. None if none is set."""
    settings = engine.settings.gate
    if saved is None:
        return GateResult(decide(run, scorer, settings)) if has_conditions(settings) else None
    baseline, notes = _up_to_date(engine, saved, run)
    decision = decide(run, scorer, settings, baseline, saved=saved)
    return GateResult(with_remarks(decision, notes, ()), baseline)


def update_run(engine: Engine, saved: Run) -> tuple[Run, list[str], int]:
    """The run as the present checks judge it, notes on that, and how many of its items are gone."""
    rejudge = _rejudge_for(engine, saved)
    paired = rejudge.rename_rules(saved)
    run, notes = rejudge.renew(paired, paired)
    present = [record for record in run.records if record.key in rejudge.checks]
    if run.complete and not present:
        raise InputError(f"{saved.path}: none of its items is in the data set")

    toolchains = dict(run.toolchains)
    for record in present:
        for toolchain in rejudge.checks[record.key].verifier.toolchains:
            toolchains[toolchain.name] = toolchain.hash
    records = []
    for record in run.records:
        # An item that returns to the data set must not pass for one judged under the new limits.
        is_stale = record.key not in rejudge.checks and run.limits != rejudge.limits
        records.append(replace(record, check_hash="") if is_stale else record)
    options = dict(run.options)
    for name, value in _typed_options(engine).items():
        options[name] = str(value) if isinstance(value, Path) else value
    run = replace(
        run,
        records=records,
        judge=run_judge_hash(rejudge.benchmark),
        grader=engine.grader.description if engine.grader and run.grader else run.grader,
        limits=rejudge.limits,
        options=options,
        toolchains=toolchains,
    )
    return run, list(notes), len(records) - len(present)


def _up_to_date(engine: Engine, saved: Run, run: Run) -> Rejudged:
    """The baseline, named and judged as `run` was."""
    baseline = named_as_run(saved, run)
    if not run.complete:  # the gate fails whatever the baseline holds
        return Rejudged(baseline, ())
    require_usable(baseline, run)
    changed = judged_otherwise(baseline, run)
    if not changed and baseline.limits == run.limits:
        return Rejudged(baseline, ())
    try:
        rejudge = _rejudge_for(engine, run)
        baseline = rejudge.rename_rules(saved)
        _require_current(run, rejudge, rejudge.out_of_date(baseline, run) + changed)
    except InputError as error:
        if changed:
            raise InputError(f"{saved.path} has verdicts that are out of date. {error}") from None
        engine.notify(
            f"the runs' limits differ, but their verdicts are compared as they stand. {error}"
        )
        return Rejudged(baseline, ())
    rejudged = rejudge.renew(baseline, run)
    if engine.grader:
        engine.notify(grader_usage(engine.grader.usage))
    return rejudged


def _require_current(run: Run, rejudge: Rejudge, stale: Sequence[Record]) -> None:
    """Refuse a run whose own checks are out of date, as the baseline's would then differ."""
    keys = {record.key for record in stale}
    for record in run.records:
        if record.key not in keys:
            continue
        if record.key not in rejudge.checks:
            raise InputError(f"The data set no longer has {record.item}.")
        if record.check_hash != rejudge.checks[record.key].hash:
            remedy = update_command(run) if run.path else "ifevalcode update SHARD"
            raise InputError(
                f"The run's verdict of {record.item} is not that of the present check either. "
                f"First: {remedy}"
            )


def _rejudge_for(engine: Engine, run: Run) -> Rejudge:
    """Make a `Rejudge` with the samples and the limits of a saved run."""
    # A grader is sent a key and is paid, so a mere file may not name one.
    if run.grader and not engine.grader:
        raise InputError(
            f"{run.path or 'The run'} has graded verdicts. Name the grader to use; its own was "
            + shlex.join(grader_flags(run))
        )
    as_recorded, dataset = _load_as_recorded(engine, run)
    judging = Judging(dataset.benchmark, engine.grader, as_recorded.verdict_cache())
    return Rejudge(as_recorded, judging, dataset.cases)


def samples_of(engine: Engine, run: Run) -> Dataset:
    """Load the data set that a saved run was made of, as it is today."""
    _, dataset = _load_as_recorded(engine, run)
    return dataset


def _load_as_recorded(engine: Engine, run: Run) -> tuple[Engine, Dataset]:
    """Return an engine with the options of a saved run, and the samples that it loads."""
    try:
        settings = engine.settings.with_options(**_options_of(engine, run))
        as_recorded = engine.with_settings(settings)
        dataset = as_recorded.survey()
        if dataset.benchmark.name != run.benchmark:
            raise InputError(f"they are read as {dataset.benchmark.name}, not {run.benchmark}")
        samples = {record.sample for record in run.records}
        for row in dataset.odd_rows:
            if row.id in samples:
                raise InputError(row.cause)
    except InputError as error:
        raise InputError(
            f"The samples of {run.path or 'the run'} cannot be loaded: {error}\n"
            "Start in the folder where pytest ran, or give --dataset, --rules or --plugin."
        ) from None
    return as_recorded, dataset


def _options_of(engine: Engine, run: Run) -> dict[str, Any]:
    """The options that the run recorded, under those of the command line."""
    recorded = {}
    for name, value in {"dataset": run.dataset, **run.options, **run.limits}.items():
        if name in RECORDED_OPTIONS and name not in _IGNORED_OPTIONS and value != []:
            recorded[name] = value
    options = OptionSource(recorded, lambda name: f"its option {name}").read()
    # Installing a package runs its code outside the sandbox, so a mere file may not ask for that.
    packages = options.get("python_package")
    if packages and not engine.settings.samples.python_package:
        flags = shlex.join(f"--python-package={package}" for package in packages)
        raise InputError(f"it was judged with further packages; to install them, add {flags}")
    # The model's name may be that of a file of replies, which lies among the samples.
    options["model"] = str(run.model.get("model", ""))
    return options | _typed_options(engine)


def _typed_options(engine: Engine) -> dict[str, Any]:
    options = engine.settings.given
    return {name: options[name] for name in RECORDED_OPTIONS if name in options}
