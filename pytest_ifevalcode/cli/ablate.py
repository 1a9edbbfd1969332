"""`ifevalcode ablate`: what each section of the guides, and each skill, is worth."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from ..config.options import OPTIONS
from ..config.revision import with_files_in_revision
from ..config.settings import Settings
from ..core.errors import ExitStatus, InputError
from ..core.replies import Usage
from ..core.text import plural
from ..engine.ablation import Ablation
from ..engine.engine import Engine
from ..engine.estimate import Estimate, estimate
from ..engine.evaluation import Evaluation
from ..engine.extensions import Extensions
from ..reports.ablation import PartRow, print_table
from ..reports.figures import dollars
from ..reports.page import Page
from ..runs.run import Run
from ..stats.ablation import worth_of
from .combinations import FOR_ONE_RUN
from .options import PATH, find_plugins, plugin_option, read_flags, shared_options, workers_option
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
@click.option("-k", "keywords", default="", metavar="EXPRESSION", help="as for pytest")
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
    extensions = Extensions(find_plugins(plugins, project).hook)
    with Engine(settings, extensions, notify, workers) as engine:
        ablation = Ablation(engine, keywords)
        if not ablation.whole.items:
            notify("nothing was selected")
            return ExitStatus.NOTHING_SELECTED
        largest = [ablation.evaluation_of(omission) for omission in ablation.omissions()]
        bill = _bill([ablation.whole, *largest])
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


def _settings(project: PytestProject, typed: dict[str, Any]) -> Settings:
    options = project.options | typed
    for name in (*FOR_ONE_RUN, "estimate"):
        options.pop(name, None)
    if not isinstance(options.get("epochs"), int):  # 'auto' is a plan for one comparison
        options["epochs"] = _USUAL_EPOCHS
    settings = with_files_in_revision(Settings.of(**options), project.root)
    model = settings.model
    if not model.name:
        raise InputError("name a model, with --model or as ifevalcode_model in evals/pytest.ini")
    if model.name == "reference" or model.replayed:
        raise InputError(f"{model.name} reads no guidance; name a model that can be called")
    if "dataset" not in options:
        raise InputError("name your samples with --dataset, or run 'ifevalcode init' first")
    return settings


def _bill(evaluations: Sequence[Evaluation]) -> Estimate:
    return Estimate.total([estimate(evaluation) for evaluation in evaluations])


def _run(ablation: Ablation, keywords: str) -> int:
    notify("running with all of the guidance")
    whole = ablation.whole.run(keywords)
    if not whole.complete:
        _say_why_incomplete(whole)
        return ExitStatus.ERROR

    omissions = ablation.omissions(whole)
    due = [omission for omission in omissions if omission.cases]
    runs = [whole]
    rows = []
    for omission in omissions:
        worth = None
        if omission.cases and runs[-1].complete:
            notify(f"run {len(runs)} of {len(due)}: without {omission.name}")
            run = ablation.evaluation_of(omission).run(keywords)
            runs.append(run)
            if run.complete:
                worth = worth_of(whole, run, ablation.whole.gate.scorer, len(due))
        rows.append(PartRow(omission.name, omission.tokens, omission.samples, worth))

    page = Page(**terminal())
    print_table(page, rows, len({record.sample for record in whole.records}), whole.epochs)
    # The runs have one grader, whose count goes on from each to the next.
    spent = Usage.total([*(run.usage for run in runs), runs[-1].grader_usage])
    page.say(f"Spent by this command: {dollars(spent.cost)}, in {plural(spent.calls, 'call')}")
    print(page)
    if not runs[-1].complete:
        _say_why_incomplete(runs[-1])
        return ExitStatus.ERROR
    return ExitStatus.OK


def _say_why_incomplete(run: Run) -> None:
    errors = [record for record in run.records if record.verdict.status == "error"]
    causes = [f"{record.item}: {record.verdict.detail}" for record in errors] + run.gaps
    notify(f"stopped, as a run is incomplete: {causes[0]}")
