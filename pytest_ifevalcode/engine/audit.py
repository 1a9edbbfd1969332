"""Finds the samples whose verdicts would say nothing about a model, for `ifevalcode audit`."""

import re
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..agents import agent_named
from ..core.checks import Case, Check, Origin, Reason, Verdict
from ..core.errors import FatalFault, Fault
from ..core.jobs import Job, Sandbox
from ..core.replies import Reply
from ..repos.mining.leaks import leaks_in
from ..repos.mining.needs import TaskChange
from ..repos.mining.scanning import mentions
from ..repos.testing import RepositoryTests, changes_between
from ..repos.testing.declarations import text_of
from ..repos.testing.trials import contents
from ..rules.verdicts import blank_reply
from ..samples.benchmark import Benchmark, reference_of
from .engine import Engine
from .judge import Judging

# A check is run at least twice, and again while that is cheap: a coin toss rarely survives ten.
_MOST_RUNS = 10
_SECONDS_FOR_REPEATS = 1
_SECONDS_FOR_REPEATS_IN_A_REPOSITORY = 6
_UNFAIR = "its tests need what the prompt does not give"
_LEAKS = "its environment holds a copy of its solution"


class Flaw(NamedTuple):
    """One line of the audit's list."""

    sample: str
    language: str
    check: str
    turn: int | None
    flaw: str
    detail: str


class Audit:
    def __init__(self, engine: Engine, benchmark: Benchmark) -> None:
        self._benchmark = benchmark
        self._agents = engine.extensions.agents
        self._has_grader = engine.grader is not None
        self._judging = Judging(benchmark, engine.grader)

    def flaws_of(self, case: Case, sandbox: Sandbox) -> list[Flaw]:
        flaws = []
        for missing, cause in self._unmet_needs(case, sandbox):
            flaws.append(Flaw(case.id, case.language, missing, None, "it is not to be had", cause))
        if flaws:
            return flaws
        for check, prompt, change in _tasks_of(case):
            lacking = ", ".join(str(need) for need in change.lacking_in(prompt))
            if lacking:
                flaws.append(Flaw(case.id, case.language, check.kind, check.turn, _UNFAIR, lacking))
        for check in _checks_to_audit(case):
            name = check.rule or check.kind
            for flaw, detail in self._flaws_of_check(case, check, sandbox):
                flaws.append(Flaw(case.id, case.language, name, check.turn, flaw, detail))
        return flaws

    def _unmet_needs(self, case: Case, sandbox: Sandbox) -> Iterator[tuple[str, str]]:
        """What the task names and this machine lacks, with the cause."""
        agent = self._benchmark.agent(case)
        if agent:
            try:
                agent_named(agent, self._agents)
            except ValueError as error:
                yield "agent", str(error)
        if case.workspace and case.workspace.environment.image:
            try:
                sandbox.run(Job(["true"], workspace=case.workspace))
            except FatalFault:
                raise
            except Fault as fault:
                yield "image", str(fault)

    def _flaws_of_check(
        self, case: Case, check: Check, sandbox: Sandbox
    ) -> Iterator[tuple[str, str]]:
        for flaw in check.verifier.loaded().flaws():
            yield "the check is flawed", flaw

        turns = check.turn or 1
        references = self._references(case, turns)
        if check.verifier.asks_grader and not (references and self._has_grader):
            return
        blank = Reply("", files={}) if case.workspace else Reply(blank_reply(case.language))
        blanks = [blank] * turns

        verdicts = self._repeated_verdicts(case, check, references or blanks, sandbox)
        verdict = verdicts[0]
        statuses = sorted({repeat.status for repeat in verdicts})
        if len(statuses) > 1:
            yield "the verdict varies between runs", " and ".join(statuses)
        elif verdict.status == "error":
            yield "the check is malformed", verdict.detail
        elif verdict.status == "skipped":
            if not verdict.inapplicable:
                yield verdict.reason, verdict.detail
        elif references and not verdict.passed:
            yield "the reference fails", f"{verdict.reason}: {verdict.detail}"
        # Only tests must fail code that does nothing: it does follow a rule such as "no loops".
        elif check.kind == "correctness" and self._verdict(case, check, blanks, sandbox).passed:
            yield "it passes with no edit" if case.workspace else "an empty answer passes", ""
        elif verdict.passed and verdict.reason:  # such as with some of its tests left out
            yield verdict.reason, verdict.detail
        if verdict.passed and isinstance(check.verifier, RepositoryTests):
            yield from _leak_flaws(check.verifier, sandbox)

    def _references(self, case: Case, turns: int) -> list[Reply]:
        """One for each turn, or none at all."""
        references = []
        for turn in range(1, turns + 1):
            reference = reference_of(self._benchmark, case, turn)
            if reference is None:
                return []
            references.append(reference)
        return references

    def _repeated_verdicts(
        self, case: Case, check: Check, replies: Sequence[Reply], sandbox: Sandbox
    ) -> list[Verdict]:
        seconds = _SECONDS_FOR_REPEATS_IN_A_REPOSITORY if case.workspace else _SECONDS_FOR_REPEATS
        deadline = time.monotonic() + seconds
        verdicts: list[Verdict] = []
        while len(verdicts) < 2 or (len(verdicts) < _MOST_RUNS and time.monotonic() < deadline):
            verdicts.append(self._verdict(case, check, replies, sandbox))
        return verdicts

    def _verdict(
        self, case: Case, check: Check, replies: Sequence[Reply], sandbox: Sandbox
    ) -> Verdict:
        verdict = self._judging.verdict(case, check, replies, sandbox)
        if verdict.status == "error" and verdict.reason == Reason.JUDGE:  # ours, not the sample's
            raise Fault(f"sample {case.id}: {verdict.detail}")
        return verdict


def _leak_flaws(tests: RepositoryTests, sandbox: Sandbox) -> Iterator[tuple[str, str]]:
    try:
        leaks = leaks_in(tests, sandbox)
    except FatalFault:
        raise
    except Fault as fault:
        yield "its environment cannot be searched", str(fault)
        return
    if leaks:
        yield _LEAKS, ", ".join(map(str, leaks))


def given_away(case: Case) -> list[str]:
    """Return the lines and the new names of the reference that today's guidance holds."""
    if not case.guidance:
        return []
    files = case.guidance.files
    guidance = "\n".join(text_of(files.read(path)) for path in files.paths)
    if not guidance:
        return []
    hints = []
    for _, prompt, change in _tasks_of(case):
        hints += change.quoted_in(guidance)
        for name in change.new_definitions():
            is_coined = re.search(r"[a-z][_A-Z]", name)  # a plain word is there by chance
            if is_coined and mentions(guidance, name) and not mentions(prompt, name):
                hints.append(name)
    return list(dict.fromkeys(hints))


def _tasks_of(case: Case) -> Iterator[tuple[Check, str, TaskChange]]:
    """Yield each turn's tests that have a reference, with the prompts up to that turn."""
    for check in case.checks:
        tests = check.verifier
        if isinstance(tests, RepositoryTests) and tests.solved and case.workspace:
            before = case.workspace.snapshot
            hidden = changes_between(before, before.with_files(contents(tests.hidden)))
            sources = {path: file for path, file in tests.reference.items() if path not in hidden}
            yield check, tests.prompt, TaskChange(hidden, sources, before)


def _checks_to_audit(case: Case) -> list[Check]:
    distinct = {}
    for check in case.checks:
        # A benchmark's instructions were attached after its references were written.
        if check.rule is None or check.origin is not Origin.BENCHMARK:
            distinct[check.hash, check.turn] = check
    return list(distinct.values())
