"""`ifevalcode matrix`: runs each model, prompt and agent on the same samples, and ranks them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from ..config.options import OPTIONS, as_flag
from ..config.settings import OutputSettings, Settings
from ..core.errors import ExitStatus
from ..core.replies import Usage
from ..core.text import plural
from ..data.storage import require_writable
from ..engine.engine import Engine
from ..engine.estimate import Estimate, estimate
from ..engine.evaluation import Evaluation
from ..engine.outputs import require_safe_outputs, write_reports
from ..reports.figures import dollars
from ..reports.page import Page
from ..reports.ranking import RankingView
from ..reports.view import ScoresView
from ..runs.file import write_run
from ..runs.run import Run
from ..stats.metrics import Scorer
from .combinations import (
    AXES,
    FILE_AXES,
    FOR_EVERY_RUN,
    Combination,
    combinations,
    options_in,
)
from .options import (
    REPORTS,
    Command,
    find_extensions,
    keywords_option,
    plugin_option,
    read_flags,
    save_option,
    shared_options,
    workers_option,
)
from .project import PytestProject
from .terminal import notify, say, terminal


def _axis_options(command: Command) -> Command:
    for axis in reversed(AXES):
        is_model = axis == "model"
        add_option: Callable[[Command], Command] = click.option(
            as_flag(axis, prefix=""),
            multiple=True,
            required=is_model,
            metavar=OPTIONS[axis].metavar,
            help="as often as you like" if is_model else "likewise; 'none' runs without",
        )
        command = add_option(command)
    return command


@click.command()
@_axis_options
@click.option("--rank-by", default="", metavar="METRIC", help="default: the first")
@click.option("--max-cost", metavar="DOLLARS", help="start no call once all runs cost this much")
@save_option("write each run's results file there", metavar="FOLDER")
@shared_options(REPORTS)
@keywords_option
@workers_option
@plugin_option
@shared_options(FOR_EVERY_RUN, hidden=True)
@click.argument("further", nargs=-1, metavar="")
def matrix(
    rank_by: str,
    keywords: str,
    workers: int | None,
    plugins: Sequence[str],
    further: Sequence[str],
    **flags: Any,
) -> int:
    """Run several models, prompts or agents, and rank them.

    Any other option of a run, such as --dataset, --rules or --epochs, goes to every run, and your
    ini file and conftest.py count. Options for one model alone follow its name, in quotes:

    \b
      --model='openai/local --api-base=http://localhost:8000/v1 --price=0,0'
    """
    axes = {axis: flags.pop(axis) for axis in AXES}
    planned = combinations(axes)
    typed_options = read_flags(flags) | read_flags(options_in(further, "after --"))
    output = Settings.of(**typed_options).output
    _require_safe_outputs(output, planned)

    project = PytestProject.find(Path.cwd())
    extensions = find_extensions(plugins, project)
    runs: list[Run] = []
    estimates = []
    for number, combination in enumerate(planned, 1):
        notify(f"run {number} of {len(planned)}: {combination.name}")
        options = {**typed_options, **combination.options}
        if "max_cost" in typed_options:
            options["max_cost"] = _money_left(typed_options["max_cost"], runs)
        with Engine(project.settings(options), extensions, notify, workers) as engine:
            evaluation = Evaluation(engine)
            if output.estimate:
                evaluation.select_matching(keywords)
                estimates.append(estimate(evaluation))
                continue
            run = evaluation.run(keywords)
        if not run.selected:
            notify("nothing was selected")
            return ExitStatus.NOTHING_SELECTED
        run.name = combination.name
        if output.save:
            run.path = write_run(output.save / combination.file_name, run)
        runs.append(run)

    if estimates:
        say("\n".join(Estimate.total(estimates).in_full()))
        return ExitStatus.OK
    _report(runs, evaluation.gate.scorer, output, rank_by.lower())
    return ExitStatus.OK if all(run.complete for run in runs) else ExitStatus.ERROR


def _require_safe_outputs(output: OutputSettings, planned: Sequence[Combination]) -> None:
    inputs = []
    for combination in planned:
        inputs += [combination.options[axis] for axis in FILE_AXES if combination.options.get(axis)]
        if output.save:
            require_writable(output.save / combination.file_name)
    require_safe_outputs(Settings.of(html=output.html, markdown=output.markdown), inputs)


def _money_left(max_cost: float, runs: Sequence[Run]) -> float:
    usages = [run.usage for run in runs] + [run.grader_usage for run in runs]
    spent = Usage.total(usages).cost
    if spent is None:
        return 0
    return max(max_cost - spent, 0)


def _report(runs: Sequence[Run], scorer: Scorer, output: OutputSettings, rank_by: str) -> None:
    view = ScoresView.of(runs, scorer)
    ranking = RankingView.of(runs, [run.name for run in runs], scorer, rank_by)
    if output.save:
        say(f"Results: {output.save}")
    for line in write_reports(output, runs, scorer, rank_by=rank_by):
        say(line)
    page = Page(**terminal())
    page.say(f"{plural(len(runs), 'run')} on {view.runs[0].extent}", "bold")
    page.say(f"Spent by this command: {_describe_cost([run.usage for run in runs], 'model call')}")
    if any(run.grader for run in runs):
        page.say(f"And on the grader: {_describe_cost([run.grader_usage for run in runs], 'call')}")
    page.tell(view.warnings)
    page.gap()
    ranking.print_on(page)
    print(page)


def _describe_cost(usages: Sequence[Usage], call: str) -> str:
    total = Usage.total(usages)
    return f"{dollars(total.cost)}, in {plural(total.calls, call)}"
