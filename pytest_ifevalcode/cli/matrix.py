"""`ifevalcode matrix`: runs pytest for each model, prompt and agent, and ends in one table."""

from __future__ import annotations

import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO

from ..config.settings import as_flag
from ..core.errors import Fault, InputError
from ..core.replies import Usage
from ..core.text import as_message, plural
from ..data.storage import require_writable
from ..engine.outputs import require_safe_outputs, write_reports
from ..reports.page import Page
from ..reports.ranking import RankingView
from ..reports.spending import dollars
from ..reports.view import ScoresView
from ..runs.file import read_run, write_run
from ..runs.run import Run
from .combinations import (
    OF_A_RUN,
    OF_THE_END,
    Combination,
    combinations,
    files_in,
    spelt,
    without_ini,
)
from .invocation import BAD_INPUT, ERROR, NOTHING_SELECTED, OK, Invocation, notify, terminal
from .runs import scorer_of

_INTERRUPTED = 2
_LAST_LINES = 20


def matrix(invocation: Invocation) -> int:
    settings = invocation.settings
    planned = combinations(invocation.arguments)
    require_safe_outputs(replace(settings, save=None), files_in(invocation.arguments))
    if settings.save:
        for each in planned:
            require_writable(settings.save / each.file_name)
    runs: list[Run] = []
    for number, each in enumerate(planned, 1):
        notify(f"run {number} of {len(planned)}: {each.name}")
        arguments = [*_shared(invocation), *each.arguments]
        if settings.max_cost is not None:  # it is the whole command's
            spent = Usage.total([u for run in runs for u in (run.usage, run.grader_usage)]).cost
            left = 0 if spent is None else max(settings.max_cost - spent, 0)
            arguments.append(f"{as_flag('max_cost')}={left}")
        if (run := _run(each, arguments)) is None:
            notify("nothing was selected")
            return NOTHING_SELECTED
        if settings.save:
            run.path = write_run(settings.save / each.file_name, run)
        runs.append(run)
    _conclude(invocation, runs)
    return OK if all(run.complete for run in runs) else ERROR


def _shared(invocation: Invocation) -> list[str]:
    given = invocation.arguments
    # The ini file's gate and reports are meant for one run.
    words = [word for name in OF_THE_END for word in without_ini(name)]
    for module in (name.removesuffix(".py") for name in given.plugin):
        if module.rpartition(".")[2] != "conftest":  # pytest finds those itself
            words += ["-p", module]
    for flag, value in (("-n", given.workers), ("-k", given.keywords)):
        words += [flag, value] if value else []
    return [*words, *spelt(given, OF_A_RUN), *given.for_pytest]


def _run(combination: Combination, arguments: Sequence[str]) -> Run | None:
    """None if it has no items."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as log:
        path = Path(folder, "results.jsonl")
        status = _pytest([*arguments, f"{as_flag('save')}={path}"], log)
        if status == NOTHING_SELECTED:
            return None
        if status == BAD_INPUT:
            raise InputError(f"pytest refused {combination.name}; any replies so far are cached")
        if status == _INTERRUPTED or status < 0 or not path.exists():
            log.seek(0)
            end = log.read().decode(errors="replace").splitlines()[-_LAST_LINES:]
            raise Fault("\n".join([f"pytest did not finish {combination.name}:", *end]))
        return replace(read_run(path), name=combination.name, path=None)


def _pytest(arguments: Sequence[str], log: IO[bytes]) -> int:
    """In its own process group, so that it is told once to stop, and keeps what it paid for."""
    command = [sys.executable, "-m", "pytest", *arguments]
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=log, process_group=0
        ) as run:
            try:
                return run.wait()
            except KeyboardInterrupt:
                run.terminate()
                run.wait()
                raise
    finally:
        signal.signal(signal.SIGTERM, before)


def _conclude(invocation: Invocation, runs: Sequence[Run]) -> None:
    settings, by = invocation.settings, invocation.arguments.rank_by
    scorer = scorer_of(invocation, runs)
    view = ScoresView.of(runs, scorer)
    ranking = RankingView.of(runs, [run.name for run in runs], scorer, by)
    if settings.save:
        print(as_message(f"Results: {settings.save}"))
    for what, path in write_reports(settings, runs, scorer, rank_by=by):
        print(as_message(f"{what}: {path}"))
    page = Page(**terminal())
    page.say(f"{plural(len(runs), 'run')} on {view.runs[0].extent}", "bold")
    page.say(f"Spent by this command: {_spent([run.usage for run in runs], 'model call')}")
    if any(run.grader for run in runs):
        page.say(f"And on the grader: {_spent([run.grader_usage for run in runs], 'call')}")
    page.tell(view.warnings)
    page.gap()
    ranking.print_on(page)
    print(page)


def _spent(usages: Sequence[Usage], call: str) -> str:
    total = Usage.total(usages)
    return f"{dollars(total.cost)}, in {plural(total.calls, call)}"
