"""Judges a baseline again outside pytest: for `ifevalcode update`, and before a comparison."""

from __future__ import annotations

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..config.settings import OPTIONS, RECORDED, Settings
from ..core.errors import InputError
from ..core.scores import Record
from ..core.text import as_message, plural
from ..data.storage import require_writable
from ..engine.identity import run_judge_hash
from ..engine.rejudge import Rejudge, Rejudged
from ..reports.grading import grader_usage
from ..runs.file import read_run, write_run
from ..runs.pairing import named_as_run
from ..runs.run import Run
from ..samples.loading import survey
from ..stats.comparable import grader_flags, judged_otherwise, require_usable, update_command
from .invocation import ERROR, OK, Invocation, notify

# A run's samples are looked up among all, as one that was added since would push another out.
_UNUSED = ("limit", "samples_per_language", "shuffle")


def update(invocation: Invocation) -> int:
    path = invocation.arguments.baseline
    old = read_run(path)
    require_writable(path)
    rejudge = _rejudge_as(old, invocation)
    paired = rejudge.paired(old)
    new, notes = rejudge(paired, paired)
    if not new.complete:
        notify(f"{path} is left as it is, being incomplete: {'; '.join(new.gaps)}")
        return ERROR
    gone = sum(record.key not in rejudge.checks for record in new.records)
    if gone == len(old.records):
        raise InputError(f"{path}: none of its items is in the data set")
    if gone:
        print(f"Kept, but no longer in the data set: {plural(gone, 'item')}.")
    new = _described(new, rejudge, invocation)
    if notes and invocation.grader:
        notes = [*notes, grader_usage(invocation.grader.usage)]
    if notes or new.options != old.options or new.records != old.records:
        print(*notes, as_message(f"Results: {write_run(path, new)}"), sep="\n")
    else:
        print(as_message(f"{path} is up to date."))
    return OK


def _described(run: Run, rejudge: Rejudge, invocation: Invocation) -> Run:
    """With the conditions under which it has now been judged."""
    given = {name: str(v) if isinstance(v, Path) else v for name, v in _given(invocation).items()}
    toolchains = {
        each.name: each.hash
        for record in run.records
        if record.key in rejudge.checks
        for each in rejudge.checks[record.key][1].verifier.toolchains
    }
    records, grader = run.records, invocation.grader
    if run.limits != rejudge.limits:  # an item that returns must not pass for one judged so
        records = [r if r.key in rejudge.checks else replace(r, check_hash="") for r in records]
    return replace(
        run,
        records=records,
        judge=run_judge_hash(rejudge.benchmark),
        grader=grader.description if grader and run.grader else run.grader,
        limits=rejudge.limits,
        options=run.options | given,
        toolchains=run.toolchains | toolchains,
    )


def up_to_date(baseline: Run, run: Run, invocation: Invocation) -> Rejudged:
    """The baseline, named and judged as `run` was. The samples are loaded only if need be."""
    saved, baseline = baseline, named_as_run(baseline, run)
    if not run.complete:  # the gate fails whatever the baseline holds
        return Rejudged(baseline, ())
    require_usable(baseline, run)
    changed = judged_otherwise(baseline, run)
    if not changed and baseline.limits == run.limits:
        return Rejudged(baseline, ())
    try:
        rejudge = _rejudge_as(run, invocation)
        baseline = rejudge.paired(saved)
        _require_current(run, rejudge, rejudge.out_of_date(baseline, run) + changed)
    except InputError as error:
        if changed:
            raise InputError(
                f"{baseline.path} has verdicts that are out of date. {error}"
            ) from None
        notify(f"the runs' limits differ, but their verdicts are compared as they stand. {error}")
        return Rejudged(baseline, ())
    rejudged = rejudge(baseline, run)
    if invocation.grader:
        notify(grader_usage(invocation.grader.usage))
    return rejudged


def _require_current(run: Run, rejudge: Rejudge, due: list[Record]) -> None:
    """Or the baseline would be judged by checks other than the run's."""
    keys = {record.key for record in due}
    for record in run.records:
        if record.key not in keys:
            continue
        if record.key not in rejudge.checks:
            raise InputError(f"The data set no longer has {record.item}.")
        if record.check_hash != rejudge.checks[record.key][1].hash:
            remedy = update_command(run) if run.path else "ifevalcode update SHARD"
            raise InputError(
                f"The run's verdict of {record.item} is not that of the present check either. "
                f"First: {remedy}"
            )


def _rejudge_as(run: Run, invocation: Invocation) -> Rejudge:
    # A grader is sent a key and is paid, so a mere file may not name one.
    if run.grader and not invocation.grader:
        raise InputError(
            f"{run.path or 'The run'} has graded verdicts. Name the grader to use; its own was "
            + shlex.join(grader_flags(run))
        )
    try:
        settings, extensions = _settings(run, invocation), invocation.extensions
        dataset = survey(settings, extensions.benchmarks, extensions.catalog)
        if dataset.benchmark.name != run.benchmark:
            raise InputError(f"they are read as {dataset.benchmark.name}, not {run.benchmark}")
        samples = {record.sample for record in run.records}
        if odd := [row for row in dataset.odd_rows if row.id in samples]:
            raise InputError(odd[0].cause)
    except InputError as error:
        raise InputError(
            f"The samples of {run.path or 'the run'} cannot be loaded: {error}\n"
            "Start in the folder where pytest ran, or give --dataset, --rules or --plugin."
        ) from None
    return Rejudge(dataset.benchmark, dataset.cases, settings, notify, invocation.grader)


def _settings(run: Run, invocation: Invocation) -> Settings:
    """The run's recorded options, under those of the command line."""
    recorded: dict[str, Any] = {}
    for name, value in {"dataset": run.dataset, **run.options, **run.limits}.items():
        if name not in RECORDED or name in _UNUSED or value in (None, []):
            continue
        try:
            recorded[name] = OPTIONS[name].read_recorded(value)
        except ValueError as error:
            raise InputError(f"its option {name}: {error}") from None
    # Installing a package runs its code outside the sandbox, so a mere file may not ask for that.
    if (packages := recorded.get("python_package")) and not invocation.settings.python_package:
        flags = shlex.join(f"--python-package={each}" for each in packages)
        raise InputError(f"it was judged with further packages; to install them, add {flags}")
    # A file of replies may lie among the samples.
    model = str(run.model.get("model", ""))
    return replace(invocation.settings, **recorded | _given(invocation), model=model)


def _given(invocation: Invocation) -> dict[str, Any]:
    named = (name for name in RECORDED if getattr(invocation.arguments, name, None) is not None)
    return {name: getattr(invocation.settings, name) for name in named}
