"""The commands that read saved runs: compare, report, show and merge. None calls a model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..core.errors import InputError
from ..core.text import as_message
from ..engine.outputs import require_safe_outputs, results_path, write_reports
from ..reports.sample_view import show_sample
from ..reports.terminal import gate_summary, side_by_side, summary
from ..runs import merge as shards
from ..runs.file import read_run, write_run
from ..runs.run import Run
from ..samples import scoring
from ..stats.gate import Condition, Decision, GateRules, decide
from ..stats.metrics import Scorer
from .baselines import up_to_date
from .invocation import ERROR, FAILED, OK, Invocation, terminal


def compare(invocation: Invocation) -> int:
    baseline, run = _read(invocation)
    return _conclude(invocation, [run], baseline)


def report(invocation: Invocation) -> int:
    return _conclude(invocation, _read(invocation))


def show(invocation: Invocation) -> int:
    (run,) = _read(invocation)
    print(show_sample(run, invocation.arguments.sample, **terminal()))
    return OK


def merge(invocation: Invocation) -> int:
    path = invocation.settings.compare
    return _conclude(
        invocation, [shards.merge(_read(invocation))], read_run(path) if path else None
    )


def _read(invocation: Invocation) -> list[Run]:
    require_safe_outputs(invocation.settings, invocation.arguments.runs)
    return [read_run(path) for path in invocation.arguments.runs]


def scorer_of(invocation: Invocation, runs: Sequence[Run]) -> Scorer:
    names = sorted({run.benchmark for run in runs})
    if len(names) > 1:
        raise InputError(f"these runs are of different benchmarks: {', '.join(names)}")
    for benchmark in invocation.extensions.benchmarks:
        if benchmark.name == names[0]:
            return scoring.scorer(benchmark)
    raise InputError(f"{names[0]} is not a built-in benchmark; name its module: --plugin=conftest")


def _conclude(invocation: Invocation, runs: Sequence[Run], baseline: Run | None = None) -> int:
    settings, scorer = invocation.settings, scorer_of(invocation, runs)
    rules = GateRules.of(settings)
    decision: Decision | None = None
    notes: Sequence[str] = ()
    saved = baseline
    if baseline:
        baseline, notes = up_to_date(baseline, runs[0], invocation)
    if baseline or rules != GateRules():
        decision = decide(runs[0], scorer, rules, baseline, saved=saved)
        conditions = [*(Condition(True, each) for each in notes), *decision.conditions]
        decision = replace(decision, conditions=conditions)
    if len(runs) > 1:
        print(side_by_side(runs, scorer, **terminal()))
    else:
        print(summary(runs[0], scorer, **terminal()))
    if path := results_path(settings, decision):
        print(as_message(f"Results: {write_run(path, runs[0])}"))
    for what, path in write_reports(settings, runs, scorer, decision, baseline):
        print(as_message(f"{what}: {path}"))
    if decision:
        print(f"\n{gate_summary(decision, **terminal())}")
    if not all(run.complete for run in runs):
        return ERROR
    return OK if decision is None or decision.holds else FAILED
