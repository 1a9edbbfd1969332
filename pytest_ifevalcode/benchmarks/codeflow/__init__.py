"""CodeFlowBench: a solution is built one function a turn, on the model's own earlier code."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ...config.settings import SampleSettings
from ...core.checks import STATEMENT, Case, Check
from ...core.replies import Prompt, Reply, SavedReply
from ...core.row import Row
from ...core.scores import Record, Score
from ...core.text import clip, fence_code
from ...data.sources import bundled_rows, downloaded_rows
from ...samples.benchmark import Benchmark
from ...samples.odd_rows import row_by_row
from . import metrics, prompts
from .judging import TurnTests
from .metrics import SINGLE_TURN
from .parsing import try_parse
from .problems import Problem, SampleNames, read_problem, subproblem_rows
from .references import join_modules, references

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
        return row_by_row(rows, lambda row: self._cases_of(row, settings), self._names.assign)

    def _cases_of(self, row: Row, settings: SampleSettings) -> Iterator[Case]:
        problem = read_problem(row)
        sample = self._names.assign(row)
        codes = references(problem)
        if SINGLE_TURN not in settings.mode or len(settings.mode) > 1:
            yield _multi_turn(sample, problem, codes, settings)
        if SINGLE_TURN in settings.mode:
            yield _single_turn(sample, problem, codes, settings)

    def prompt(self, case: Case, replies: Sequence[str]) -> Prompt:
        if case.variant == SINGLE_TURN:
            text = prompts.single_turn(case.data)
        else:
            text = prompts.multi_turn(case.data, replies)
        return Prompt([{"role": "user", "content": text}], {"temperature": 0})

    def reference(self, case: Case, turn: int) -> str | None:
        codes = case.data["reference"]
        return fence_code(codes[turn - 1], "python") if codes else None

    def saved_replies(self, row: Row, settings: SampleSettings) -> Iterator[SavedReply]:
        if row.get("subproblems") is None:
            return
        parts = list(subproblem_rows(row))
        sample = self._names.find(row)
        replies = {}
        for turn, part in enumerate(parts, 1):
            if part.get("generated") is not None:
                replies[turn] = _reply(part.text("generated"))
        last_turn = len(parts)
        # The authors' single-turn run fills in only the last subproblem.
        is_single_turn = last_turn > 1 and list(replies) == [last_turn]
        if not is_single_turn:
            for turn, reply in replies.items():
                yield SavedReply(sample, reply, "", turn)
        if last_turn in replies and _last_reply_stands_alone(parts):
            yield SavedReply(sample, replies[last_turn], SINGLE_TURN, 1)

    def scores(self, records: Sequence[Record]) -> Iterable[Score]:
        return metrics.scores(records)


def _reply(generated: str) -> Reply:
    """Put a fence around bare code, which is what the authors usually save."""
    if generated.strip() and try_parse(generated):
        return Reply(fence_code(generated, "python"))
    return Reply(generated)


def _last_reply_stands_alone(parts: Sequence[Row]) -> bool:
    """Tell whether the last reply defines every function that an earlier reply gave."""
    last_reply = parts[-1].text("generated")
    for part in parts[:-1]:
        if part.text("generated", "").strip():
            name = part.text("name", "").strip()
            if f"def {name}(" not in last_reply:
                return False
    return True


def _multi_turn(sample: str, problem: Problem, codes: list[str], settings: SampleSettings) -> Case:
    names = [part.name for part in problem.subproblems]
    tested_turns = [turn for turn, part in enumerate(problem.subproblems, 1) if part.readable_tests]
    checks = []
    for turn, part in enumerate(problem.subproblems, 1):
        tests = TurnTests(
            part.name,
            part.style,
            part.tests,
            reference=codes[:turn],
            earlier=names[: turn - 1],
            dependencies=part.dependencies,
            packages=settings.python_package,
        )
        facts = _facts(problem) | {
            "function": part.name,
            STATEMENT: clip(" ".join(part.statement.split()).partition(". ")[0]),
            "dependencies": part.dependencies,
            "depth": part.depth,
            "tested_turns": tested_turns,
        }
        checks.append(Check("correctness", tests, turn, facts=facts))
    return Case(sample, "python", checks, _prompt_data(problem, codes, examples=True))


def _single_turn(sample: str, problem: Problem, codes: list[str], settings: SampleSettings) -> Case:
    reference = [join_modules(codes)] if codes else []
    last = problem.subproblems[-1]
    tests = TurnTests(
        last.name, last.style, last.tests, reference, packages=settings.python_package
    )
    check = Check("correctness", tests, facts=_facts(problem))
    data = _prompt_data(problem, reference, examples=False)
    return Case(sample, "python", [check], data, SINGLE_TURN)


def _facts(problem: Problem) -> dict[str, Any]:
    turns = len(problem.subproblems)
    return {"subset": problem.subset, "overall_turns": turns, "overall_depth": problem.depth}


def _prompt_data(problem: Problem, codes: list[str], *, examples: bool) -> dict[str, Any]:
    briefs = prompts.briefs(problem, examples=examples)
    return {"description": problem.description, "briefs": briefs, "reference": codes}
