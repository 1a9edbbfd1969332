"""Reads replies that come with the right verdicts on their graded checks."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..config.settings import SampleSettings
from ..core.checks import Case, Check, Status
from ..core.errors import InputError
from ..core.names import unknown
from ..core.replies import Reply
from ..core.row import Row
from ..data.rows import read_rows
from .loading import Dataset

# The second of each is what CIFE's authors write.
_LABELS = ("labels", "constraint_adherence")
_CORRECTNESS = "functional_correctness"
_WORDS: Mapping[str, Status] = {
    **dict.fromkeys(("true", "followed", "passed", "yes", "1", "completely correct"), "passed"),
    **dict.fromkeys(("false", "broken", "failed", "no", "0", "partially correct"), "failed"),
    **dict.fromkeys(("n/a", "not applicable"), "skipped"),
    "wrong": "failed",
}


class Labelled(NamedTuple):
    case: Case
    epoch: int
    replies: Sequence[Reply]
    """The last is the one that is labelled."""
    labels: Sequence[tuple[Check, Status]]


def read_labelled(
    path: Path,
    field: str | None,
    dataset: Dataset,
    settings: SampleSettings,
    say: Callable[[str], None],
) -> list[Labelled]:
    cases = {case.id: case for case in dataset.cases}
    if len(cases) < len(dataset.cases):
        raise InputError(f"{dataset.name}: these settings make several conversations of a sample")
    fields = [field.strip().lower()] if field else _LABELS
    rows: dict[tuple[str, int, int], tuple[Row, Reply]] = {}
    for row in read_rows(path):
        for saved in dataset.benchmark.saved_replies(row, settings):
            key = saved.sample, saved.epoch or 1, saved.turn or 1
            if key in rows:
                raise row.error(f"a second reply for sample {key[0]}; give each its own 'epoch'")
            rows[key] = row, saved.reply
    found = []
    for (sample, epoch, turn), (row, _) in rows.items():
        if sample not in cases:
            raise row.error(f"{dataset.name} has no sample {sample}", "id")
        keys = [(sample, epoch, each) for each in range(1, turn + 1)]
        if not all(each in rows for each in keys):
            raise row.error("the file lacks the reply of an earlier turn", "turn")
        graded = [
            c for c in cases[sample].checks if c.verifier.asks_grader and (c.turn or 1) == turn
        ]
        if labels := list(_labels(row, fields, graded, say)):
            found.append(Labelled(cases[sample], epoch, [rows[each][1] for each in keys], labels))
    if not found:
        raise InputError(
            f"{path}: no row has a reply, and labels in {fields[0]!r}; --labels names another field"
        )
    return found


def _labels(
    row: Row, fields: Sequence[str], graded: Sequence[Check], say: Callable[[str], None]
) -> Iterator[tuple[Check, Status]]:
    field = next((each for each in fields if row.get(each) is not None), fields[0])
    given = row.get(field, {})
    if isinstance(given, list):
        rules = [check.rule for check in graded if check.rule]
        if len(given) != len(rules):  # as in some of CIFE's own rows
            say(f"{row.place}: left out, with {len(given)} labels for {len(rules)} graded rules")
            return
        given = dict(zip(rules, given, strict=True))
    if not isinstance(given, dict):
        raise row.error(f"the field {field!r} must give a label for each rule's name", field)
    by_name = {(check.rule or check.kind).lower(): check for check in graded}
    for name, label in {"correctness": row.get(_CORRECTNESS), **given}.items():
        if label is None:
            continue
        if (check := by_name.get(str(name).strip().lower())) is None:
            hint = unknown("graded rule", name, by_name) if by_name else "it has no graded rule"
            raise row.error(f"{hint}; is --rules given?", name)
        yield check, _status(row, name, label)


def _status(row: Row, name: str, label: Any) -> Status:
    word = " ".join(str(label).lower().replace("_", " ").split())
    if word not in _WORDS:
        raise row.error(f"{name}: a label is followed, broken or n/a, not {label!r}", name)
    return _WORDS[word]
