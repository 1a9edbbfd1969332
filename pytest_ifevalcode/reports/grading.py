"""What is said of a grader, in the same words in every report."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from ..core.replies import Usage
from ..core.text import plural
from ..runs.run import Run
from .spending import dollars


def opinions(run: Run) -> Iterator[str]:
    """Which verdicts no program has checked."""
    graded = [record for record in run.records if record.verdict.grader]
    for grader, number in Counter(record.verdict.grader for record in graded).items():
        yield f"A model's opinion: {plural(number, 'verdict')}, graded by {grader}"
    if any(record.check == "correctness" for record in graded):
        yield "Correctness is the grader's opinion too: no code was run"


def grader_usage(usage: Usage) -> str:
    dropped = ", ".join(usage.dropped_parameters)
    return (
        f"Grader: {plural(usage.replies, 'answer')}, {usage.cached:,} from the cache, "
        f"{plural(usage.calls, 'call')}. Tokens: {usage.input_tokens:,} in, "
        f"{usage.output_tokens:,} out. Cost: {dollars(usage.cost) if usage.calls else '$0.00'}"
        + f". It refused: {dropped}"
        * bool(dropped)
    )
