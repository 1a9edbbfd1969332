"""CodeFlowBench: a solution is built one function a turn, on the model's own earlier code."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ...config.settings import SampleSettings
from ...core.checks import Case, Check
from ...core.replies import Prompt, Reply, SavedReply
from ...core.row import Row
from ...core.scores import Record, Score
from ...core.text import fenced
from ...data.download import downloaded_rows
from ...data.sources import bundled_rows
from ...samples.benchmark import Benchmark
from ...samples.odd_rows import row_by_row
from . import metrics, prompts
from .judging import TurnTests
from .metrics import SINGLE_TURN
from .problems import Problem, SampleNames, read_problem, subproblems
from .references import joined, references
from .spellings import parsed

_COMMIT = "a39d5982aae97ae9143ada75db45dd74984dd697"
_PUBLISHED = f"https://raw.githubusercontent.com/Rise-1210/codeflow/{_COMMIT}/data"
ADDRESSES = {
    "comp": f"{_PUBLISHED}/codeflowbench_comp_test.json",
    "repo": f"{_PUBLISHED}/codeflowbench_repo.json",
}


class CodeFlow(Benchmark):
    name = "codeflow"
    datasets = ("codeflow-comp", "codeflow-repo", "starter-comp", "starter-repo")
    fields = ("problem-id", "subproblems")
    block = "last"
    used_options = ("mode", "python_package")

    def __init__(self) -> None:
        self._names = SampleNames()

    def rows(self, dataset: str, settings: SampleSettings) -> Iterable[Row]:
        source, _, subset = dataset.partition("-")
        if source == "starter":
            return bundled_rows(f"{subset}.json")
        return downloaded_rows(ADDRESSES[subset], instead=f"starter-{subset}")

    def cases(self, rows: Iterable[Row], settings: SampleSettings) -> Iterator[Case]:
        self._names = SampleNames()
        return row_by_row(rows, lambda row: self._cases_of(row, settings), self._names.give)

    def _cases_of(self, row: Row, settings: SampleSettings) -> Iterator[Case]:
        problem, sample = read_problem(row), self._names.give(row)
        codes = references(problem)
        if SINGLE_TURN not in settings.mode or len(settings.mode) > 1:
            yield _multi_turn(sample, problem, codes, settings)
        if SINGLE_TURN in settings.mode:
            yield _single_turn(sample, problem, codes and [joined(codes)], settings)

    def prompt(self, case: Case, replies: Sequence[str]) -> Prompt:
        single = case.variant == SINGLE_TURN
        text = prompts.single_turn(case.data) if single else prompts.multi_turn(case.data, replies)
        return Prompt([{"role": "user", "content": text}], {"temperature": 0})

    def reference(self, case: Case, turn: int) -> str | None:
        codes = case.data["reference"]
        return fenced(codes[turn - 1], "python") if codes else None

    def saved_replies(self, row: Row, settings: SampleSettings) -> Iterator[SavedReply]:
        if row.get("subproblems") is None:
            return
        parts, sample = list(subproblems(row)), self._names.find(row)
        answered = {n: part for n, part in enumerate(parts, 1) if part.get("generated") is not None}
        replies = {turn: _reply(part.text("generated")) for turn, part in answered.items()}
        *earlier, last = parts
        if list(replies) != [len(parts)] or not earlier:
            yield from (SavedReply(sample, reply, "", turn) for turn, reply in replies.items())
        # A single-turn run fills in only the last, whose code then needs no earlier reply.
        needed = (each.text("name", "") for each in earlier if each.text("generated", "").strip())
        if len(parts) in replies and all(
            f"def {name.strip()}(" in last.text("generated") for name in needed
        ):
            yield SavedReply(sample, replies[len(parts)], SINGLE_TURN, 1)

    def scores(self, records: Sequence[Record]) -> Iterable[Score]:
        return metrics.scores(records)


def _reply(generated: str) -> Reply:
    """The authors save the bare code, as a rule."""
    bare = generated.strip() and parsed(generated)
    return Reply(fenced(generated, "python") if bare else generated)


def _multi_turn(sample: str, problem: Problem, codes: list[str], settings: SampleSettings) -> Case:
    names = [turn.name for turn in problem.turns]
    tested = [number for number, turn in enumerate(problem.turns, 1) if turn.readable]
    checks = []
    for number, turn in enumerate(problem.turns, 1):
        own = {"function": turn.name, "dependencies": turn.dependencies}
        tests = TurnTests(
            turn.name,
            turn.style,
            turn.tests,
            reference=codes[:number],
            earlier=names[: number - 1],
            dependencies=turn.dependencies,
            packages=settings.python_package,
        )
        facts = _facts(problem) | own | {"depth": turn.depth, "tested_turns": tested}
        checks.append(Check("correctness", tests, number, facts=facts))
    return Case(sample, "python", checks, _data(problem, codes, examples=True))


def _single_turn(sample: str, problem: Problem, codes: list[str], settings: SampleSettings) -> Case:
    last = problem.turns[-1]
    tests = TurnTests(last.name, last.style, last.tests, codes, packages=settings.python_package)
    check = Check("correctness", tests, facts=_facts(problem))
    return Case(sample, "python", [check], _data(problem, codes, examples=False), SINGLE_TURN)


def _facts(problem: Problem) -> dict[str, Any]:
    turns = len(problem.turns)
    return {"subset": problem.subset, "overall_turns": turns, "overall_depth": problem.depth}


def _data(problem: Problem, codes: list[str], *, examples: bool) -> dict[str, Any]:
    briefs = prompts.briefs(problem, examples=examples)
    return {"description": problem.description, "briefs": briefs, "reference": codes}
