"""The rows of the page's table: one for each item, with a cell for each run."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ...core.scores import Record
from ...core.text import escape_controls, plural
from ...runs.run import ConversationKey, Run, conversation_key
from ...stats.comparison import group_by_check
from ...stats.metrics import Metric
from ..figures import figures, is_count
from ..notes import cause, reason
from ..sections import counts_towards
from ..transcript import transcripts
from ..view import ChangesView, ScoresView
from .breakdowns import instruction_types
from .charts import Chart
from .conversations import ConversationWriter

_RowKey = tuple[ConversationKey, int | None, str, str | None]
"""What makes items of different runs the same. Node ids depend on the number of epochs."""


class _Cell(NamedTuple):
    record: Record
    position: int
    """The record's index in its conversation."""


class Items:
    """The table's data, as `data.js` reads it. A run is known by its index in the view."""

    def __init__(self, view: ScoresView, baseline: Run | None, changes: ChangesView | None) -> None:
        self._view = view
        self._transcripts = [transcripts(entry.run.records) for entry in view.runs]
        self._draws = [group_by_check(entry.run.records) for entry in view.runs]
        self._baseline = group_by_check(baseline.records) if baseline else None
        self._moves = _moves_by_row(changes) if changes else {}
        self._rows = self._rows_by_urgency()
        self._conversation_numbers: dict[tuple[int, ConversationKey], int] = {}
        for (conversation, *_), cells in self._rows.items():
            for run in cells:
                next_number = len(self._conversation_numbers)
                self._conversation_numbers.setdefault((run, conversation), next_number)

    def _rows_by_urgency(self) -> dict[_RowKey, dict[int, _Cell]]:
        """Put errors first, then the items that moved, and then the other failures."""
        rows: dict[_RowKey, dict[int, _Cell]] = defaultdict(dict)
        for run, by_conversation in enumerate(self._transcripts):
            for transcript in by_conversation.values():
                for position, record in enumerate(transcript.records):
                    rows[_row_key(record)][run] = _Cell(record, position)
        ranks = {key: rank for rank, key in enumerate(self._moves)}

        def urgency(key: _RowKey) -> tuple[bool, int, bool]:
            """Sort errors first, then the rows that moved, then failures."""
            statuses = {cell.record.verdict.status for cell in rows[key].values()}
            return "error" not in statuses, ranks.get(key, len(ranks)), "failed" not in statuses

        return {key: rows[key] for key in sorted(rows, key=urgency)}

    def index(self, charts: Sequence[Chart]) -> dict[str, Any]:
        """Gather all that is read when the page opens."""
        return {
            "runs": [entry.label for entry in self._view.runs],
            "baseline": self._baseline is not None,
            "rows": [self._row(key) for key in self._rows],
            "bars": dict(self._bars(charts)),
        }

    def conversations(self) -> Iterator[dict[str, Any]]:
        """Yield the conversations, in the order of the numbers that the cells give them."""
        writer = ConversationWriter()
        for run, key in self._conversation_numbers:
            rival_draws = {"the baseline": self._baseline or {}}
            rival = self._rival(run)
            if rival is not None:
                rival_draws[self._view.runs[rival].label] = self._draws[rival]
            yield writer.describe(self._transcripts[run][key], rival_draws)

    def _rival(self, run: int) -> int | None:
        """Choose the run that this one's replies are set against: the best of the others."""
        for standing in self._view.standings:
            if standing.position != run:
                return standing.position
        return None

    def _row(self, key: _RowKey) -> dict[str, Any]:
        cells: list[dict[str, Any] | None] = [None] * len(self._transcripts)
        for run, (record, position) in self._rows[key].items():
            number = self._conversation_numbers[run, conversation_key(record)]
            cells[run] = {"conversation": number, "position": position, **_outcome(record)}
        row = {
            "item": escape_controls(record.item),
            "language": escape_controls(record.language),
            "check": record.check,
            "rule": escape_controls(record.rule or ""),
            "types": [escape_controls(name) for name in instruction_types(record)],
            "move": self._moves.get(key),
            "was": _status_summary((self._baseline or {}).get(record.key, [])),
            "cells": cells,
        }
        return {name: value for name, value in row.items() if value}

    def _bars(self, charts: Sequence[Chart]) -> Iterator[tuple[str, dict[str, Any]]]:
        """Yield, for each bar of each chart, what it counts and the rows behind it."""
        by_sample: dict[str, list[tuple[int, Record]]] = defaultdict(list)
        for number, row in enumerate(self._rows.values()):
            for run, (record, _) in row.items():
                if record.epoch <= self._view.runs[run].run.epochs:  # extra draws are in no score
                    by_sample[record.sample].append((number, record))
        for chart in charts:
            for member in chart.members:
                yield escape_controls(chart.bar(member)), _bar(chart, member, by_sample)


def _bar(
    chart: Chart, member: str, by_sample: Mapping[str, Sequence[tuple[int, Record]]]
) -> dict[str, Any]:
    rows = set()
    counts = []
    for series in chart.series:
        if member not in series.marks:
            continue
        metric = series.marks[member].metric
        for sample in metric.samples:
            for row_number, record in by_sample[sample]:
                if counts_towards(record, metric):
                    rows.add(row_number)
        prefix = f"{series.label}: " if len(chart.series) > 1 else ""
        counts.append(prefix + _describe_value(metric))
    return {"says": "; ".join(counts), "rows": sorted(rows)}


def _moves_by_row(changes: ChangesView) -> dict[_RowKey, str]:
    """Mark one draw of each item that moved: a failure if it got worse, and else a pass."""
    moves = {}
    for group in changes.moves:
        for pair in group.pairs:
            best = max(pair.after, key=lambda record: record.verdict.passed)
            moves[_row_key(pair.worst if group.is_bad else best)] = group.word
    return moves


def _describe_value(metric: Metric) -> str:
    """Describe a metric's value, with the unit of its count."""
    value, tally, _ = figures(metric)
    samples = plural(len(metric.samples), "sample")
    draws = metric.draws
    if not is_count(metric):
        return f"{value} over {samples}"
    if any(possible != 1 for _, possible in draws):
        return f"{value}, or {tally} over {samples}"
    unit = "samples" if len(draws) == len(metric.samples) else f"draws of {samples}"
    return f"{value}, or {tally} {unit}"


def _status_summary(draws: Sequence[Record]) -> str:
    """Sum a check's epochs up, since epoch 2 of one run has nothing to do with another's."""
    statuses = {record.verdict.status for record in draws}
    if len(statuses) < 2:
        return next(iter(statuses), "")
    passes = sum(record.verdict.passed for record in draws)
    return f"{passes}/{len(draws)} passed"


def _row_key(record: Record) -> _RowKey:
    return conversation_key(record), record.turn, record.check, record.rule


def _outcome(record: Record) -> dict[str, str]:
    verdict = record.verdict
    outcome: dict[str, str] = {"status": verdict.status}
    if verdict.grader:
        outcome["grader"] = verdict.grader
    if not verdict.passed:
        why = cause(verdict).removeprefix(verdict.reason).removeprefix(": ")
        outcome |= {"reason": escape_controls(reason(verdict)), "why": why[:200]}
    return outcome
