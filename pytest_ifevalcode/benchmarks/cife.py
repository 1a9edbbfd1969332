"""CIFE: Python tasks with constraints in plain words. Nothing is run: a model grades it all."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ..config.settings import SampleSettings
from ..core.checks import STATEMENT, Case, Check, Reason
from ..core.replies import Prompt, SavedReply
from ..core.row import Row
from ..core.scores import CORRECTNESS, MetricLabel, Record, Score
from ..data.sources import downloaded_rows
from ..rules.graded import Graded
from ..samples.benchmark import Benchmark
from ..samples.fields import replies_in
from ..samples.odd_rows import row_by_row

ADDRESS = "https://raw.githubusercontent.com/IBM/CIFE/e9ac6573/benchmark_data.jsonl"
CORRECT = (
    "The code is completely correct: it is valid Python, runs without an error, and gives the "
    "right results for all that the task asks. Leave aside the other rules."
)
_OUTAGE = "[Error]"
"""What the authors' scripts save in place of a reply."""
_BREAKDOWNS = {"difficulty": "instruction_difficulty", "source": "source_dataset"}


class Cife(Benchmark):
    name = "cife"
    datasets = ("cife",)
    fields = ("instruction", "constraints")
    used_options = ()

    def rows(self, dataset: str, settings: SampleSettings) -> Iterable[Row]:
        return downloaded_rows(ADDRESS)

    def cases(self, rows: Iterable[Row], settings: SampleSettings) -> Iterator[Case]:
        return row_by_row(rows, lambda row: [_case(row)], lambda row: row.identifier("id"))

    def prompt(self, case: Case, replies: Sequence[str]) -> Prompt:
        return Prompt([{"role": "user", "content": case.data["prompt"]}], {"temperature": 0})

    def saved_replies(self, row: Row, settings: SampleSettings) -> Iterator[SavedReply]:
        for saved in replies_in(row, settings):
            if not saved.reply.text.lstrip().startswith(_OUTAGE):
                yield saved

    def scores(self, records: Sequence[Record]) -> Iterator[Score]:
        constraints = [record for record in records if record.check == "instruction"]
        followed = [record.verdict.passed for record in constraints]
        correct = [record.verdict.passed for record in records if record.check == "correctness"]
        headlines: dict[str, float] = {}
        if len(followed) == records[0].case_checks["instruction"]:
            headlines = {"csr": all(followed), "ssr": sum(followed) / len(followed)}
            if correct:
                headlines["c2a"] = all(followed + correct)
        for name, score in headlines.items():
            yield MetricLabel(name, headline=True).score(score)
        for passed in correct:
            yield CORRECTNESS.score(passed)
        for record in constraints:
            kind = record.verdict.facts.get("type")
            if kind:
                yield MetricLabel("constraints_by_type", member=kind).score(record.verdict.passed)
        for fact in _BREAKDOWNS:
            member = records[0].verdict.facts.get(fact)
            if member:
                for name, score in headlines.items():
                    yield MetricLabel(f"{name}_by_{fact}", member=member).score(score)


def _case(row: Row) -> Case:
    facts = {}
    for fact, field in _BREAKDOWNS.items():
        facts[fact] = _slug(row.text(field, "").rpartition("/")[2])
    correct = Graded(CORRECT, always_applies=True, needs_code=False, failure=Reason.WRONG_RESULT)
    checks = [Check("correctness", correct, facts=facts)]
    for number, entry in enumerate(row.entries("constraints"), 1):
        constraint = row.part(entry)
        verifier = Graded(
            constraint.required_text("constraint"), always_applies=True, needs_code=False
        )
        own_facts = {**facts, "type": _slug(constraint.text("type", ""))}
        own_facts[STATEMENT] = constraint.required_text("constraint")
        checks.append(Check("instruction", verifier, rule=f"constraint{number}", facts=own_facts))
    return Case(
        row.identifier("id"), "python", checks, {"prompt": row.required_text("instruction")}
    )


def _slug(text: str) -> str:
    return "-".join(re.findall(r"\w+", text.lower()))
