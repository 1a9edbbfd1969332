"""CodeFlowBench: a solution is built one function a turn, on the model's own earlier code."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ...core.benchmark import Benchmark
from ...core.checks import Case, Check, Verdict
from ...core.errors import FatalFault
from ...core.jobs import Sandbox, Toolchain
from ...core.replies import Prompt, Reply, SavedReply
from ...core.row import Row
from ...core.scores import Record, Score
from ...core.settings import Settings
from ...core.text import fenced
from ...data.download import downloaded_rows
from ...data.sources import bundled_rows
from ..odd_rows import row_by_row
from . import libraries, metrics, prompts
from .judging import expects_nothing, judge_turn
from .metrics import SINGLE_TURN
from .problems import Problem, SampleNames, Turn, read_problem, subproblems
from .references import joined, references
from .screening import unreadable
from .spellings import Style, parsed, read_test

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

    def __init__(self) -> None:
        self._names = SampleNames()

    def rows(self, dataset: str, settings: Settings) -> Iterable[Row]:
        source, _, subset = dataset.partition("-")
        if source == "starter":
            return bundled_rows(f"{subset}.json")
        return downloaded_rows(ADDRESSES[subset], instead=f"starter-{subset}")

    def cases(self, rows: Iterable[Row], settings: Settings) -> Iterator[Case]:
        self._names = SampleNames()
        return row_by_row(rows, lambda row: self._cases_of(row, settings), self._names.give)

    def _cases_of(self, row: Row, settings: Settings) -> Iterator[Case]:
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

    def judge(self, check: Check, replies: Sequence[str], sandbox: Sandbox) -> Verdict:
        spec = check.spec
        codes = prompts.codes_of(replies, [*spec["earlier"], spec["function"]])
        return judge_turn(sandbox, spec, codes)

    def toolchains(self, check: Check) -> Sequence[Toolchain]:
        return libraries.toolchains(check.spec["packages"], check.spec["style"])

    def probe(self, check: Check, sandbox: Sandbox) -> None:
        style: Style = "value" if check.spec["style"] == "value" else "printed"
        arguments = "mpz(21), np.int64(1)"
        given = f"(({arguments}), {{}})" if style == "value" else f"({arguments})"
        test = read_test(1, {"input": given, "output": "42"}, style)
        spec = {**check.spec, "function": "f", "style": style, "tests": [test], "reference": []}
        for factor, expected in ((2, "passed"), (3, "failed")):
            verdict = judge_turn(sandbox, spec, [f"def f(n, _):\n    return n * {factor}\n"])
            if verdict.status != expected:
                raise FatalFault(
                    f"the python toolchain does not work: a probe that should have {expected} gave "
                    f"'{verdict.status}'. {libraries.REMEDY}\n{verdict.detail}"
                )

    def flaws(self, check: Check) -> Iterator[str]:
        found = unreadable(check.spec)
        # A skip names them by itself, and so does the reference's pass.
        if len(found) < len(check.spec["tests"]) and not check.spec["reference"]:
            yield from map(str, found)
        if expects_nothing(check.spec):
            yield "every test expects None, so a function that does nothing passes"

    def reference(self, case: Case, turn: int) -> str | None:
        codes = case.data["reference"]
        return fenced(codes[turn - 1], "python") if codes else None

    def saved_replies(self, row: Row, settings: Settings) -> Iterator[SavedReply]:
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


def _multi_turn(sample: str, problem: Problem, codes: list[str], settings: Settings) -> Case:
    names = [turn.name for turn in problem.turns]
    tested = [number for number, turn in enumerate(problem.turns, 1) if turn.readable]
    checks = []
    for number, turn in enumerate(problem.turns, 1):
        own = {"function": turn.name, "dependencies": turn.dependencies}
        spec = _spec(turn, codes[:number], settings) | own | {"earlier": names[: number - 1]}
        facts = _facts(problem) | own | {"depth": turn.depth, "tested_turns": tested}
        checks.append(Check("correctness", spec, number, facts=facts))
    return Case(sample, "python", checks, _data(problem, codes, examples=True))


def _single_turn(sample: str, problem: Problem, codes: list[str], settings: Settings) -> Case:
    last = problem.turns[-1]
    spec = _spec(last, codes, settings) | {"function": last.name, "dependencies": [], "earlier": []}
    check = Check("correctness", spec, facts=_facts(problem))
    return Case(sample, "python", [check], _data(problem, codes, examples=False), SINGLE_TURN)


def _spec(turn: Turn, codes: list[str], settings: Settings) -> dict[str, Any]:
    return {
        "style": turn.style,
        "tests": turn.tests,
        "reference": codes,
        "packages": list(settings.python_package),
    }


def _facts(problem: Problem) -> dict[str, Any]:
    turns = len(problem.turns)
    return {"subset": problem.subset, "overall_turns": turns, "overall_depth": problem.depth}


def _data(problem: Problem, codes: list[str], *, examples: bool) -> dict[str, Any]:
    briefs = prompts.briefs(problem, examples=examples)
    return {"description": problem.description, "briefs": briefs, "reference": codes}
