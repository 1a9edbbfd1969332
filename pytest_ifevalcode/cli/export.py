"""`ifevalcode export`: writes a run or its samples in a format that other tools read."""

import functools
from dataclasses import replace
from pathlib import Path

import click

from ..config.settings import GuidanceSettings, option_names
from ..core.errors import ExitStatus, FatalFault, InputError
from ..data.rows import DOCUMENT_SUFFIXES, is_results_file
from ..engine.engine import Engine
from ..engine.saved import samples_of
from ..export.harbor.tasks import write_tasks
from ..export.output import Exported
from ..export.predictions import write_predictions
from ..export.trajectories import write_trajectories
from ..runs.file import read_run
from ..samples.loading import Dataset
from .options import PATH, save_option, with_engine
from .terminal import notify, say

_SAMPLES = ("dataset", "clones", "rules", "exclude", *option_names(GuidanceSettings))
_TASKS = ("docker_base_image", "agent_timeout", "timeout")


@click.command()
@click.argument("file", type=PATH)
@click.option(
    "--format",
    "form",
    type=click.Choice(["swe-bench", "atif", "harbor"], case_sensitive=False),
    required=True,
    help="SWE-bench predictions, ATIF trajectories or Harbor tasks",
)
@save_option("a new file of predictions, or a new folder", required=True)
@with_engine(*_SAMPLES, *_TASKS)
def export(engine: Engine, file: Path, form: str) -> int:
    """Write a run or its samples for SWE-bench or Harbor.

    FILE is a results file. For Harbor tasks it may also be a sample file, a folder or a name.
    """
    path = engine.settings.output.save
    assert path
    try:
        exported = _export(engine, file, form, path)
    except OSError as error:
        raise FatalFault(f"cannot write {path}: {error.strerror or error}") from None
    for line in exported.lines:
        say(line)
    for gap in exported.gaps:
        notify(gap)
    return ExitStatus.ERROR if exported.gaps else ExitStatus.OK


def _export(engine: Engine, file: Path, form: str, path: Path) -> Exported:
    if form == "harbor":
        return write_tasks(_samples_in(engine, file), path, engine.settings)
    run = read_run(file)
    if form == "atif":
        return write_trajectories(run, path)
    return write_predictions(run, path, functools.cache(lambda: samples_of(engine, run)))


def _samples_in(engine: Engine, file: Path) -> Dataset:
    """Load a data set, or those of its samples that a saved run had."""
    may_be_results = file.is_file() and file.suffix.lower() not in DOCUMENT_SUFFIXES
    if not may_be_results or not is_results_file(file):
        return engine.load(dataset=str(file))
    run = read_run(file)
    dataset = samples_of(engine, run)
    run_samples = {record.sample for record in run.records}
    cases = [case for case in dataset.cases if case.id in run_samples]
    gone = run_samples - {case.id for case in cases}
    if gone:
        raise InputError(f"{file}: the data set no longer has {min(gone)}; export the samples")
    return replace(dataset, cases=cases)
