"""Reads replies that come with the right verdicts on their graded checks."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..config.settings import SampleSettings
from ..core.checks import Case, Check, Status
from ..core.errors import InputError
from ..core.names import unknown_name
from ..core.replies import Reply
from ..core.row import Row
from ..data.rows import read_rows
from .benchmark import Benchmark
from .loading import Dataset

_ReplyKey = tuple[str, int, int]
"""A sample, an epoch and a turn."""

# CIFE's authors write constraint_adherence and functional_correctness.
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
    notify: Callable[[str], None],
) -> list[Labelled]:
    """Read a file of labelled replies, for `ifevalcode measure`. `field` holds the labels."""
    cases = {case.id: case for case in dataset.cases}
    if len(cases) < len(dataset.cases):
        raise InputError(f"{dataset.name}: these settings make several conversations of a sample")
    fields = [field.strip().lower()] if field else _LABELS
    rows, replies = _read_replies(path, dataset.benchmark, settings)
    labelled = []
    for (sample, epoch, turn), row in rows.items():
        if sample not in cases:
            raise row.error(f"{dataset.name} has no sample {sample}", "id")
        conversation = []
        for number in range(1, turn + 1):
            if (sample, epoch, number) not in replies:
                raise row.error("the file lacks the reply of an earlier turn", "turn")
            conversation.append(replies[sample, epoch, number])
        graded = [check for check in cases[sample].checks_of(turn) if check.verifier.asks_grader]
        labels = list(_labels(row, fields, graded, notify))
        if labels:
            labelled.append(Labelled(cases[sample], epoch, conversation, labels))
    if not labelled:
        raise InputError(
            f"{path}: no row has a reply, and labels in {fields[0]!r}; --labels names another field"
        )
    return labelled


def _read_replies(
    path: Path, benchmark: Benchmark, settings: SampleSettings
) -> tuple[dict[_ReplyKey, Row], dict[_ReplyKey, Reply]]:
    """Return each saved reply's row, and each reply itself, under the same keys."""
    rows = {}
    replies = {}
    for row in read_rows(path):
        for saved in benchmark.saved_replies(row, settings):
            key = (saved.sample, saved.epoch or 1, saved.turn or 1)
            if key in rows:
                cause = f"a second reply for sample {saved.sample}; give each its own 'epoch'"
                raise row.error(cause)
            rows[key] = row
            replies[key] = saved.reply
    return rows, replies


def _labels(
    row: Row, fields: Sequence[str], graded: Sequence[Check], notify: Callable[[str], None]
) -> Iterator[tuple[Check, Status]]:
    field = next((name for name in fields if row.get(name) is not None), fields[0])
    labels = row.get(field, {})
    if isinstance(labels, list):
        rules = [check.rule for check in graded if check.rule]
        if len(labels) != len(rules):  # as in some of CIFE's own rows
            notify(
                f"{row.where}: left out, with {len(labels)} labels for {len(rules)} graded rules"
            )
            return
        labels = dict(zip(rules, labels, strict=True))
    if not isinstance(labels, dict):
        raise row.error(f"the field {field!r} must give a label for each rule's name", field)
    by_name = {(check.rule or check.kind).lower(): check for check in graded}
    for name, label in {"correctness": row.get(_CORRECTNESS), **labels}.items():
        if label is None:
            continue
        check = by_name.get(str(name).strip().lower())
        if check is None:
            hint = "it has no graded rule"
            if by_name:
                hint = unknown_name("graded rule", name, by_name)
            raise row.error(f"{hint}; is --rules given?", name)
        yield check, _status(row, name, label)


def _status(row: Row, name: str, label: Any) -> Status:
    word = " ".join(str(label).lower().replace("_", " ").split())
    if word not in _WORDS:
        raise row.error(f"{name}: a label is followed, broken or n/a, not {label!r}", name)
    return _WORDS[word]
