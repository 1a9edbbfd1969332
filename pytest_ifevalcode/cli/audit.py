"""`ifevalcode audit`: lists the samples whose verdicts say nothing about a model."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from ..core.checks import Case
from ..core.errors import ExitStatus
from ..core.text import clip, plural
from ..data.storage import write_atomically
from ..engine.audit import Audit, Flaw, given_away
from ..engine.engine import Engine
from ..engine.outputs import require_safe_outputs
from ..reports.notes import grader_usage
from ..samples.loading import Dataset
from .options import GRADER, SANDBOX, save_option, with_engine, workers_option
from .terminal import notify, say, with_progress

_CHOICE = ("languages", "samples_per_language", "limit", "shuffle", "question_language")
_OF_BENCHMARKS = ("mode", "instructions", "python_package", "clones")


@click.command()
@click.argument("dataset")
@save_option("the list, for --ifevalcode-exclude")
@workers_option
@with_engine(*_CHOICE, *_OF_BENCHMARKS, "rules", *GRADER, *SANDBOX)
def audit(engine: Engine) -> int:
    """List the samples that no answer can pass, or that any answer can.

    DATASET is a name, a file or a folder.
    """
    require_safe_outputs(engine.settings)
    dataset = engine.survey()
    for note in dataset.notes:
        notify(note)

    flaws = []
    for flaw in _flaws_in(dataset, engine):
        say(_line(flaw))
        flaws.append(flaw)
    for case in dataset.cases:
        hints = clip(", ".join(given_away(case)), lines=1, width=300)
        if hints:
            say(f"Note: today's guidance gives away part of the answer to {case.id}: {hints}")

    samples = {case.id for case in dataset.cases} | {row.id for row in dataset.odd_rows}
    flawed = {flaw.sample for flaw in flaws}
    say(f"{len(flawed):,} of {plural(len(samples), 'sample')} flawed.")
    unproven = {case.id for case in dataset.cases if dataset.benchmark.reference(case, 1) is None}
    if unproven:
        say(f"With no reference, so not shown to be solvable: {plural(len(unproven), 'sample')}.")
    if engine.grader:
        say(grader_usage(engine.grader.usage))
    elif any(_is_graded(case) for case in dataset.cases):
        say("Graded checks were left out; --grader=MODEL tries them on the references.")
    _save(flaws, engine.settings.output.save)

    if flaws:
        return ExitStatus.FAILED
    return ExitStatus.OK if samples else ExitStatus.NOTHING_SELECTED


def _flaws_in(dataset: Dataset, engine: Engine) -> Iterator[Flaw]:
    for row in dataset.odd_rows:
        yield Flaw(row.id, row.language or "unknown", "row", None, "it cannot be read", row.cause)
    audited = engine.pool.map(Audit(engine, dataset.benchmark).flaws_of, dataset.cases)
    for flaws in with_progress(audited, len(dataset.cases), "audited"):
        yield from flaws


def _is_graded(case: Case) -> bool:
    return any(check.verifier.asks_grader for check in case.checks)


def _line(flaw: Flaw) -> str:
    turn = f", turn {flaw.turn}" if flaw.turn else ""
    line = f"{flaw.language}-{flaw.sample} ({flaw.check}{turn}): {flaw.flaw}"
    detail = " ".join(flaw.detail.split())
    return f"{line}: {clip(detail, lines=1, width=300)}" if detail else line


def _save(flaws: Sequence[Flaw], path: Path | None) -> None:
    if path:
        with write_atomically(path) as file:
            file.writelines(json.dumps(flaw._asdict()) + "\n" for flaw in flaws)
    if flaws and path:
        say(f"Leave them out with --ifevalcode-exclude={path}")
    elif flaws:
        say("To leave them out of a run, add --save=PATH, then use --ifevalcode-exclude=PATH")
