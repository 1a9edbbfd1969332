"""`ifevalcode audit`: finds the samples whose verdicts say nothing about a model."""

from __future__ import annotations

import contextlib
import functools
import json
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..agents import Agent, agent_named
from ..core.checks import Case, Check, Origin, Reason, Verdict
from ..core.errors import FatalFault, Fault
from ..core.jobs import Job, Sandbox
from ..core.replies import Reply
from ..core.text import as_message, clip, plural
from ..core.verifier import Context, Grader
from ..data.storage import replacing
from ..engine.outputs import require_safe_outputs
from ..engine.pool import Pool
from ..reports.grading import grader_usage
from ..rules.verdicts import blank_reply, verdict_on
from ..samples.benchmark import Benchmark
from ..samples.loading import survey
from .invocation import FAILED, NOTHING_SELECTED, OK, Invocation, notify

# A check is run at least twice, and again while that is cheap: a coin toss rarely survives ten.
_MOST_RUNS = 10
_SECONDS_FOR_REPEATS = 1
_SECONDS_FOR_REPEATS_IN_A_REPOSITORY = 6
_SECONDS_BETWEEN_LINES = 30


class Flaw(NamedTuple):
    sample: str
    language: str
    check: str
    turn: int | None
    flaw: str
    detail: str


def audit(invocation: Invocation) -> int:
    settings = invocation.settings
    require_safe_outputs(settings)
    dataset = survey(settings, invocation.extensions.benchmarks, invocation.extensions.catalog)
    for note in dataset.notes:
        notify(note)
    flaws = [
        Flaw(row.id, row.language or "unknown", "row", None, "it cannot be read", row.cause)
        for row in dataset.odd_rows
    ]
    for flaw in flaws:
        print(_line(flaw), flush=True)
    said, grader = time.monotonic(), invocation.grader
    with contextlib.closing(Pool(settings, invocation.arguments.workers, notify)) as pool:
        agents = invocation.extensions.agents
        audit_case = functools.partial(_audit_case, dataset.benchmark, agents, grader)
        audited = pool.map(audit_case, dataset.cases)
        for done, found in enumerate(audited, 1):
            for flaw in found:
                print(_line(flaw), flush=True)
            flaws += found
            if time.monotonic() - said > _SECONDS_BETWEEN_LINES:
                notify(f"{done:,} of {len(dataset.cases):,} audited")
                said = time.monotonic()
    samples = {case.id for case in dataset.cases} | {row.id for row in dataset.odd_rows}
    print(f"{len({flaw.sample for flaw in flaws}):,} of {plural(len(samples), 'sample')} flawed.")
    if bare := {case.id for case in dataset.cases if dataset.benchmark.reference(case, 1) is None}:
        print(f"With no reference, so not shown to be solvable: {plural(len(bare), 'sample')}.")
    if grader:
        print(grader_usage(grader.usage))
    elif any(check.verifier.asks_grader for case in dataset.cases for check in case.checks):
        print("Graded checks were left out; --grader=MODEL tries them on the references.")
    if settings.save:
        with replacing(settings.save) as file:
            file.writelines(json.dumps(flaw._asdict()) + "\n" for flaw in flaws)
        if flaws:
            print(as_message(f"Leave them out with --ifevalcode-exclude={settings.save}"))
    elif flaws:
        print("To leave them out of a run, add --save=PATH, then use --ifevalcode-exclude=PATH")
    return FAILED if flaws else OK if samples else NOTHING_SELECTED


def _line(flaw: Flaw) -> str:
    turn = f", turn {flaw.turn}" if flaw.turn else ""
    lines = [line.strip() for line in flaw.detail.split("\n") if line.strip()]
    text = f"{flaw.language}-{flaw.sample} ({flaw.check}{turn}): {flaw.flaw}"
    return as_message(": ".join([text, clip(" ".join(lines), 1, 300)] if lines else [text]))


def _not_to_be_had(
    benchmark: Benchmark, agents: Sequence[Agent], case: Case, sandbox: Sandbox
) -> Iterator[tuple[str, str]]:
    """What the task names, and this machine lacks."""
    try:
        if agent := benchmark.agent(case):
            agent_named(agent, agents)
    except ValueError as error:
        yield "agent", str(error)
    try:
        if case.workspace and case.workspace.environment.image:
            sandbox.run(Job(["true"], workspace=case.workspace))
    except FatalFault:
        raise
    except Fault as fault:
        yield "image", str(fault)


def _audit_case(
    benchmark: Benchmark,
    agents: Sequence[Agent],
    grader: Grader | None,
    case: Case,
    sandbox: Sandbox,
) -> list[Flaw]:
    if lacking := list(_not_to_be_had(benchmark, agents, case, sandbox)):
        return [
            Flaw(case.id, case.language, what, None, "it is not to be had", cause)
            for what, cause in lacking
        ]
    # A benchmark's instructions were attached after its references were written; a team's were not.
    due = (each for each in case.checks if each.rule is None or each.origin is not Origin.BENCHMARK)
    checks = {(each.hash, each.turn): each for each in due}
    return [
        Flaw(case.id, case.language, check.rule or check.kind, check.turn, flaw, detail)
        for check in checks.values()
        for flaw, detail in _audit_check(benchmark, case, check, Context(sandbox, grader))
    ]


def _audit_check(
    benchmark: Benchmark, case: Case, check: Check, context: Context
) -> Iterator[tuple[str, str]]:
    verifier = check.verifier.loaded()

    def judged(replies: Sequence[Reply]) -> Verdict:
        verdict = verdict_on(verifier, benchmark.submission(case, replies), context)
        if verdict.status == "error" and verdict.reason == Reason.JUDGE:  # ours, not the sample's
            raise Fault(f"sample {case.id}: {verdict.detail}")
        return verdict

    yield from (("the check is flawed", flaw) for flaw in verifier.flaws())
    turns = range(1, (check.turn or 1) + 1)
    blanks = [Reply("", files={}) if case.workspace else Reply(blank_reply(case.language))] * len(
        turns
    )
    references = [reply for turn in turns if (reply := benchmark.reference_reply(case, turn))]
    replies = references if len(references) == len(turns) else blanks
    if verifier.asks_grader and (replies is blanks or not context.grader):
        return

    seconds = _SECONDS_FOR_REPEATS_IN_A_REPOSITORY if case.workspace else _SECONDS_FOR_REPEATS
    deadline = time.monotonic() + seconds
    verdicts = [judged(replies), judged(replies)]
    while len(verdicts) < _MOST_RUNS and time.monotonic() < deadline:
        verdicts.append(judged(replies))
    first = verdicts[0]
    if len(statuses := sorted({verdict.status for verdict in verdicts})) > 1:
        yield "the verdict varies between runs", " and ".join(statuses)
    elif first.status == "error":
        yield "the check is malformed", first.detail
    elif first.inapplicable:
        return
    elif first.status == "skipped":
        yield first.reason, first.detail
    elif replies is references and not first.passed:
        yield "the reference fails", f"{first.reason}: {first.detail}"
    # Code that does nothing does follow many an instruction, such as "no loops".
    elif check.kind == "correctness" and (first if replies is blanks else judged(blanks)).passed:
        yield "it passes with no edit" if case.workspace else "an empty answer passes", ""
    elif first.passed and first.reason:  # such as with some of its tests left out
        yield first.reason, first.detail
