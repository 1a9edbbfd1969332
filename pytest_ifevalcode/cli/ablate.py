"""`ifevalcode ablate`: what each section of the guides, and each skill, is worth."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from ..config.options import OPTIONS
from ..config.settings import Settings
from ..core.errors import ExitStatus, InputError
from ..core.replies import Usage
from ..core.text import plural
from ..engine.ablation import Ablation
from ..engine.engine import Engine
from ..engine.estimate import Estimate, estimate
from ..reports.ablation import PartRow, print_table
from ..reports.figures import dollars
from ..reports.page import Page
from ..runs.run import Run
from ..stats.ablation import worth_of
from .combinations import FOR_ONE_RUN
from .options import (
    PATH,
    find_extensions,
    keywords_option,
    plugin_option,
    read_flags,
    shared_options,
    workers_option,
)
from .project import PytestProject
from .terminal import notify, say, terminal

_USUAL_EPOCHS = 3
_LISTED = ("model", "agent", "max_cost", "estimate")
_FURTHER = [name for name in OPTIONS if name not in (*_LISTED, *FOR_ONE_RUN, "epochs")]


@click.command()
@click.argument("folder", type=PATH, required=False)
@shared_options(_LISTED)
@click.option("--epochs", metavar="N", help=f"default: the ini file's number, or {_USUAL_EPOCHS}")
@click.option("--yes", "-y", is_flag=True, help="in a terminal, do not ask before paying")
@keywords_option
@workers_option
@plugin_option
@shared_options(_FURTHER, hidden=True)
def ablate(
    folder: Path | None,
    yes: bool,
    keywords: str,
    workers: int | None,
    plugins: Sequence[str],
    **flags: Any,
) -> int:
    """Run the samples without each section and each skill in turn.

    It has the settings of `pytest FOLDER`, which by default is evals. Any other option of a run,
    such as --dataset or --api-base, goes to every run.
    """
    project = PytestProject.find(_start(folder))
    settings = _settings(project, read_flags(flags))
    with Engine(settings, find_extensions(plugins, project), notify, workers) as engine:
        ablation = Ablation(engine, keywords)
        if not ablation.whole.items:
            notify("nothing was selected")
            return ExitStatus.NOTHING_SELECTED
        largest = [ablation.evaluation_of(omission) for omission in ablation.omissions()]
        bill = Estimate.total([estimate(evaluation) for evaluation in (ablation.whole, *largest)])
        say(bill.line())
        say(f"  That is if each of {plural(len(largest), 'part')} reaches every sample.")
        for assumption in bill.assumptions:
            say(f"  {assumption}")
        if flags["estimate"]:
            return ExitStatus.OK
        if bill.draws.high and sys.stdin.isatty() and not yes:
            click.confirm("Go on?", abort=True)
        return _run(ablation, keywords)


def _start(folder: Path | None) -> Path:
    if folder is None:
        has_own_settings = Path("evals/pytest.ini").is_file()
        return Path("evals" if has_own_settings else ".").resolve()
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder; name a sample file with --dataset")
    return folder.resolve()


def _settings(project: PytestProject, typed_options: dict[str, Any]) -> Settings:
    epochs = (project.options | typed_options).get("epochs")
    if not isinstance(epochs, int):  # 'auto' is a plan for one comparison
        epochs = _USUAL_EPOCHS
    settings = project.settings(typed_options | {"epochs": epochs, "estimate": False})
    model = settings.model
    if not model.name:
        raise InputError("name a model, with --model or as ifevalcode_model in evals/pytest.ini")
    if model.name == "reference" or model.replayed:
        raise InputError(f"{model.name} reads no guidance; name a model that can be called")
    if "dataset" not in settings.given:
        raise InputError("name your samples with --dataset, or run 'ifevalcode init' first")
    return settings


def _run(ablation: Ablation, keywords: str) -> int:
    notify("running with all of the guidance")
    whole = ablation.whole.run(keywords)
    if not whole.complete:
        return _stop_at(whole)

    omissions = ablation.omissions(whole)
    to_run = [omission for omission in omissions if omission.cases]
    runs = [whole]
    rows = []
    for omission in omissions:
        worth = None
        if omission.cases and runs[-1].complete:
            notify(f"run {len(runs)} of {len(to_run)}: without {omission.name}")
            run = ablation.evaluation_of(omission).run(keywords)
            runs.append(run)
            if run.complete:
                worth = worth_of(whole, run, ablation.whole.gate.scorer, len(to_run))
        rows.append(PartRow(omission.name, omission.tokens, omission.samples, worth))

    page = Page(**terminal())
    print_table(page, rows, len({record.sample for record in whole.records}), whole.epochs)
    # The runs have one grader, whose count goes on from each to the next.
    spent = Usage.total([*(run.usage for run in runs), runs[-1].grader_usage])
    page.say(f"Spent by this command: {dollars(spent.cost)}, in {plural(spent.calls, 'call')}")
    print(page)
    return ExitStatus.OK if runs[-1].complete else _stop_at(runs[-1])


def _stop_at(run: Run) -> int:
    notify(f"stopped, as a run is incomplete: {run.first_problem}")
    return ExitStatus.ERROR
