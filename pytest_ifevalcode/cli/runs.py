"""The commands that work on saved runs. None of them calls the model under test."""

from collections.abc import Sequence
from pathlib import Path

import click

from ..config.options import GATE_OPTIONS
from ..core.errors import ExitStatus, InputError
from ..core.text import plural
from ..data.storage import require_writable
from ..engine.conclude import conclude
from ..engine.engine import Engine
from ..engine.outputs import require_safe_outputs, write_reports
from ..engine.saved import gate_saved, update_run
from ..reports.notes import grader_usage
from ..reports.sample_view import show_sample
from ..reports.terminal import gate_summary, side_by_side, summary
from ..runs import merge as shards
from ..runs.file import read_run, write_run
from ..runs.run import Run
from .options import GRADER, PATH, REPORTS, SANDBOX, save_option, with_engine
from .terminal import notify, say, terminal

_JUDGING = ("dataset", "rules", "python_package", "clones", *GRADER, *SANDBOX)
# A baseline is judged again under the limits of the run that it is compared with.
_GATING = [name for name in (*GATE_OPTIONS, *_JUDGING) if name not in ("timeout", "memory")]


@click.command()
@click.argument("baseline", type=PATH)
@click.argument("run", type=PATH)
@with_engine(*[name for name in _GATING if name != "compare"], *REPORTS)
def compare(engine: Engine, baseline: Path, run: Path) -> int:
    """Gate a saved run against a baseline."""
    older, newer = _read(engine, [baseline, run])
    return _gate(engine, newer, older)


@click.command()
@click.argument("paths", metavar="SHARD...", type=PATH, nargs=-1, required=True)
@save_option("write the joined results file")
@with_engine(*_GATING, *REPORTS)
def merge(engine: Engine, paths: Sequence[Path]) -> int:
    """Join a run's shards, and gate it."""
    run = shards.merge(_read(engine, paths))
    baseline = engine.settings.gate.compare
    return _gate(engine, run, read_run(baseline) if baseline else None)


@click.command()
@click.argument("paths", metavar="RUN...", type=PATH, nargs=-1, required=True)
@with_engine(*REPORTS)
def report(engine: Engine, paths: Sequence[Path]) -> int:
    """Show saved runs' scores, side by side."""
    runs = _read(engine, paths)
    scorer = engine.scorer(_benchmark_of(runs))
    if len(runs) > 1:
        print(side_by_side(runs, scorer, **terminal()))
    else:
        print(summary(runs[0], scorer, **terminal()))
    for line in write_reports(engine.settings.output, runs, scorer):
        say(line)
    return ExitStatus.OK if all(run.complete for run in runs) else ExitStatus.ERROR


@click.command()
@click.argument("run", type=PATH)
@click.argument("sample")
def show(run: Path, sample: str) -> int:
    """Show one sample's prompt, reply and verdicts.

    SAMPLE is an id such as 17 or java-17, or a node id.
    """
    print(show_sample(read_run(run), sample, **terminal()))
    return ExitStatus.OK


@click.command()
@click.argument("baseline", type=PATH)
@with_engine(*_JUDGING)
def update(engine: Engine, baseline: Path) -> int:
    """Judge a baseline's stored replies again, and save over it."""
    old = read_run(baseline)
    require_writable(baseline)
    new, notes, gone = update_run(engine, old)
    if not new.complete:
        notify(f"{baseline} is left as it is, being incomplete: {'; '.join(new.gaps)}")
        return ExitStatus.ERROR
    if gone:
        say(f"Kept, but no longer in the data set: {plural(gone, 'item')}.")
    if not notes and new.options == old.options and new.records == old.records:
        say(f"{baseline} is up to date.")
        return ExitStatus.OK
    for note in notes:
        say(note)
    if notes and engine.grader:
        say(grader_usage(engine.grader.usage))
    say(f"Results: {write_run(baseline, new)}")
    return ExitStatus.OK


def _read(engine: Engine, paths: Sequence[Path]) -> list[Run]:
    require_safe_outputs(engine.settings, paths)
    return [read_run(path) for path in paths]


def _benchmark_of(runs: Sequence[Run]) -> str:
    names = sorted({run.benchmark for run in runs})
    if len(names) > 1:
        raise InputError(f"these runs are of different benchmarks: {', '.join(names)}")
    return names[0]


def _gate(engine: Engine, run: Run, baseline: Run | None) -> int:
    scorer = engine.scorer(run.benchmark)
    conclusion = conclude(engine.settings, run, scorer, gate_saved(engine, run, scorer, baseline))
    print(summary(run, scorer, **terminal()))
    for note in conclusion.notes:
        say(note)
    if conclusion.decision:
        print(f"\n{gate_summary(conclusion.decision, **terminal())}")
    return conclusion.status
