"""The rows of the page's table: one for each item, with a cell for each run."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from ...core.scores import CheckKey, Record
from ...core.text import plural, printable
from ...runs.run import ConversationKey, Run, conversation_key
from ...stats.metrics import Metric
from ..figures import figures, is_count
from ..notes import cause, reason
from ..sections import is_behind
from ..transcript import transcripts
from ..view import ChangesView, ScoresView
from .breakdowns import instruction_types
from .charts import Chart
from .conversations import Conversations
from .packing import BUNDLE

_Place = tuple[ConversationKey, int | None, str, str | None]
"""What makes items of different runs the same. Node ids depend on the number of epochs."""


class Items:
    def __init__(self, view: ScoresView, baseline: Run | None, changes: ChangesView | None) -> None:
        self._view = view
        self._runs = [transcripts(entry.run.records) for entry in view.runs]
        self._draws = [_by_check(entry.run) for entry in view.runs]
        self._baseline = _by_check(baseline) if baseline else None
        self._moves = {}
        moves = changes.moves if changes else ()
        for moved in moves:
            for pair in moved.pairs:
                telling = pair.worst if moved.is_bad else max(pair.after, key=_passed)
                self._moves[_place(telling)] = moved.word
        found: dict[_Place, dict[int, tuple[int, Record]]] = defaultdict(dict)
        for number, run in enumerate(self._runs):
            for transcript in run.values():
                for position, record in enumerate(transcript.records):
                    found[_place(record)][number] = position, record
        ranks = {place: rank for rank, place in enumerate(self._moves)}

        def urgency(place: _Place) -> tuple[bool, int, bool]:
            statuses = {record.verdict.status for _, record in found[place].values()}
            return "error" not in statuses, ranks.get(place, len(ranks)), "failed" not in statuses

        self._rows = {place: found[place] for place in sorted(found, key=urgency)}
        """What needs a look comes first."""
        self._numbers: dict[tuple[int, ConversationKey], int] = {}
        for (key, *_), row in self._rows.items():
            for number in row:
                self._numbers.setdefault((number, key), len(self._numbers))

    def index(self, charts: Sequence[Chart]) -> dict[str, Any]:
        """Gather all that is read when the page opens."""
        return {
            "runs": [entry.label for entry in self._view.runs],
            "baseline": self._baseline is not None,
            "bundle": BUNDLE,
            "rows": [self._row(place) for place in self._rows],
            "bars": dict(self._bars(charts)),
        }

    def conversations(self) -> Iterator[dict[str, Any]]:
        """Yield the conversations, in the order of the numbers that the cells give them."""
        conversations = Conversations()
        for run, key in self._numbers:
            others = {"the baseline": self._baseline or {}}
            rival = self._rival(run)
            if rival is not None:
                others[self._view.runs[rival].label] = self._draws[rival]
            yield conversations.of(self._runs[run][key], others)

    def _rival(self, run: int) -> int | None:
        """The run that its replies are set against: the best of the others."""
        standings = self._view.ranking.standings if self._view.ranking else ()
        return next((other.position for other in standings if other.position != run), None)

    def _row(self, place: _Place) -> dict[str, Any]:
        cells: list[Any] = [None] * len(self._runs)
        for run, (position, record) in self._rows[place].items():
            cells[run] = {"conversation": self._numbers[run, place[0]], "position": position}
            cells[run] |= _outcome(record)
        row = {
            "item": printable(record.item),
            "language": printable(record.language),
            "check": record.check,
            "rule": printable(record.rule or ""),
            "types": [printable(name) for name in instruction_types(record)],
            "move": self._moves.get(place),
            "was": _in_all_draws((self._baseline or {}).get(record.key, [])),
            "cells": cells,
        }
        return {name: value for name, value in row.items() if value}

    def _bars(self, charts: Sequence[Chart]) -> Iterator[tuple[str, dict[str, Any]]]:
        """Yield, for each bar of each chart, what it counts and the rows behind it."""
        by_sample: dict[str, list[tuple[int, Record]]] = defaultdict(list)
        for number, row in enumerate(self._rows.values()):
            for run, (_, record) in row.items():
                if record.epoch <= self._view.runs[run].run.epochs:  # extra draws are in no score
                    by_sample[record.sample].append((number, record))
        for chart in charts:
            for member in chart.members:
                rows = set()
                counts = []
                for series in chart.series:
                    if member not in series.marks:
                        continue
                    metric = series.marks[member].metric
                    for sample in metric.samples:
                        for number, record in by_sample[sample]:
                            if is_behind(record, metric):
                                rows.add(number)
                    prefix = f"{series.label}: " if len(chart.series) > 1 else ""
                    counts.append(prefix + _counted(metric))
                bar = {"says": "; ".join(counts), "rows": sorted(rows)}
                yield printable(chart.bar(member)), bar


def _counted(metric: Metric) -> str:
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


def _by_check(run: Run) -> dict[CheckKey, list[Record]]:
    draws = defaultdict(list)
    for record in run.records:
        draws[record.key].append(record)
    return dict(draws)


def _in_all_draws(draws: Sequence[Record]) -> str:
    """Sum a check's epochs up, since epoch 2 of one run has nothing to do with another's."""
    statuses = {record.verdict.status for record in draws}
    if len(statuses) < 2:
        return "".join(statuses)
    passes = sum(record.verdict.passed for record in draws)
    return f"{passes}/{len(draws)} passed"


def _place(record: Record) -> _Place:
    return conversation_key(record), record.turn, record.check, record.rule


def _passed(record: Record) -> bool:
    return record.verdict.passed


def _outcome(record: Record) -> dict[str, str]:
    verdict = record.verdict
    outcome: dict[str, str] = {"status": verdict.status}
    if verdict.grader:
        outcome["grader"] = verdict.grader
    if not verdict.passed:
        why = cause(verdict).removeprefix(verdict.reason).removeprefix(": ")
        outcome |= {"reason": printable(reason(verdict)), "why": why[:200]}
    return outcome
