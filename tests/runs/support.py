"""Builds small runs for the tests."""

from collections.abc import Iterable

from pytest_ifevalcode.core.checks import Verdict
from pytest_ifevalcode.core.replies import Exchange, Reply
from pytest_ifevalcode.core.scores import Record, standard_scores
from pytest_ifevalcode.runs.run import Run

BOTH = {"correctness": 1, "instruction": 1}
STATUSES = {"P": "passed", "F": "failed", "E": "error", "S": "skipped"}
scores = standard_scores


def exchange(prompt="Write it.", reply="Done.", turn=1, **fields) -> Exchange:
    return Exchange(turn, [{"role": "user", "content": prompt}], Reply(reply, **fields))


def record(sample, mark="P", check="correctness", *, reason="", detail="", **fields) -> Record:
    fields = {
        "language": "python",
        "case_checks": {check: 1},
        "check_hash": "check",
        "sample_hash": "sample",
        "verdict": Verdict(STATUSES[mark], reason, detail),
        **fields,
    }
    parts = [fields["language"], sample, *map(fields.get, ("variant", "turn", "rule", "epoch"))]
    name = "-".join(str(part) for part in parts if part is not None)
    return Record(f"ifevalcode::test_{check}[{name}]", str(sample), check=check, **fields)


def run_of(records: Iterable[Record], **fields) -> Run:
    records = list(records)
    defaults = {
        "benchmark": "bench",
        "dataset": "data.jsonl",
        "model": {"model": "acme/coder"},
        "judge": "judge",
        "selected": len(records),
        "epochs": max((each.epoch for each in records), default=1),
    }
    return Run(records=records, **{**defaults, **fields})


def marked(marks: Iterable[str], **fields) -> Run:
    """One sample for each entry, and one epoch for each of an entry's letters."""
    return run_of(
        (
            record(sample, mark, **({"epoch": epoch} if len(draws) > 1 else {}))
            for sample, draws in enumerate(marks)
            for epoch, mark in enumerate(draws, 1)
        ),
        **fields,
    )
