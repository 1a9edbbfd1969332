"""The data behind the page's table, and behind each of its rows.

The table's index is read when the page opens. A conversation is read only when it is looked at.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ...core.replies import Exchange
from ...core.scores import Record
from ...core.text import clip
from ...runs.run import Run
from ...stats.comparison import Comparison
from ..notes import reason
from ..transcript import Key, Transcript, check_name, dependency_tree, transcripts
from ..view import RunView
from .breakdowns import instruction_types
from .listings import Highlighter, diff, shortened

# Characters. Colouring takes most of the time, so it stops; the first rows are served first.
_COLORED_IN_REPLIES = 1_200_000
_COLORED_IN_PROGRAMS = 200_000

_Place = tuple[Key, int | None, str, str | None]
"""What makes items of different runs the same. Node ids depend on the number of epochs."""


def item_data(
    entries: Sequence[RunView], baseline: Run | None, comparison: Comparison | None
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The index, with what needs a look first, and the conversations that its rows refer to."""
    moves = {}
    if comparison:
        moves = {_place(pair.worst): "broke" for pair in comparison.broke}
        for pair in comparison.fixed:
            moves[_place(max(pair.after, key=lambda record: record.verdict.passed))] = "fixed"
    earlier = transcripts(baseline.records if baseline else ())
    was = {_place(r): r.verdict.status for each in earlier.values() for r in each.records}
    runs = [transcripts(entry.run.records) for entry in entries]
    found: dict[_Place, dict[int, tuple[int, Record]]] = {}
    for number, run in enumerate(runs):
        for transcript in run.values():
            for position, record in enumerate(transcript.records):
                found.setdefault(_place(record), {})[number] = position, record

    def urgency(place: _Place) -> tuple[bool, ...]:
        statuses = {record.verdict.status for _, record in found[place].values()}
        move = moves.get(place)
        return "error" not in statuses, move != "broke", move != "fixed", "failed" not in statuses

    numbers: dict[tuple[int, Key], int] = {}
    rows = []
    for place in sorted(found, key=urgency):
        cells: list[Any] = [None] * len(runs)
        for number, (position, record) in found[place].items():
            cells[number] = [numbers.setdefault((number, place[0]), len(numbers)), position]
            cells[number] += _outcome(record)
        rows.append(_row(record, cells, moves.get(place), was.get(place)))

    replies, programs = Highlighter(_COLORED_IN_REPLIES), Highlighter(_COLORED_IN_PROGRAMS)
    conversations = [
        {
            "name": runs[number][key].name,
            "turns": _turns(runs[number][key], earlier.get(key), replies),
            **_checks(runs[number][key], programs),
        }
        for number, key in numbers
    ]
    index = {"runs": [entry.label for entry in entries], "baseline": bool(baseline), "rows": rows}
    return index, conversations


def _place(record: Record) -> _Place:
    return (record.sample, record.variant, record.epoch), record.turn, record.check, record.rule


def _outcome(record: Record) -> list[str]:
    verdict = record.verdict
    if verdict.passed:
        return [verdict.status, "", ""]
    return [verdict.status, reason(verdict), clip(verdict.detail, 1, 160).partition("\n")[0]]


def _row(record: Record, cells: list[Any], move: str | None, was: str | None) -> dict[str, Any]:
    row = {
        "item": record.item,
        "language": record.language,
        "check": record.check,
        "rule": record.rule,
        "types": instruction_types(record),
        "move": move,
        "was": was,
        "cells": cells,
    }
    return {name: value for name, value in row.items() if value}


def _turns(
    transcript: Transcript, baseline: Transcript | None, highlighter: Highlighter
) -> list[dict[str, Any]]:
    language = transcript.records[0].language
    before = {each.turn: each for each in baseline.turns} if baseline else {}
    return [
        {
            "turn": each.turn,
            "messages": [
                [str(message.get("role")), shortened(str(message.get("content", "")))]
                for message in each.messages
            ],
            "reply": highlighter.reply(each.reply.text, language),
            **({"reasoning": shortened(each.reply.reasoning)} if each.reply.reasoning else {}),
            "truncated": each.reply.truncated,
            **_against(each, before),
        }
        for each in transcript.turns
    ]


def _against(exchange: Exchange, before: Mapping[int, Exchange]) -> dict[str, Any]:
    if (old := before.get(exchange.turn)) is None:
        return {}
    if old.reply.text == exchange.reply.text:
        return {"same": True}
    return {"diff": diff(old.reply.text, exchange.reply.text)}


def _program_language(record: Record) -> str:
    """A sample's own instruction check is a Python script, whatever the answer's language."""
    return "python" if record.check == "instruction" and not record.rule else record.language


def _checks(transcript: Transcript, highlighter: Highlighter) -> dict[str, Any]:
    records = transcript.records
    positions = {record.item: position for position, record in enumerate(records)}
    checks = [
        {
            "item": record.item,
            "name": check_name(record),
            "turn": record.turn or 1,
            "status": record.verdict.status,
            "reason": shortened(record.verdict.reason),
            "detail": shortened(record.verdict.detail),
            "output": shortened(record.verdict.output),
            "program": highlighter.program(record.verdict.program, _program_language(record)),
        }
        for record in records
    ]
    tree = [
        {
            "name": branch.function,
            "depth": len(branch.lasts),
            "check": positions[branch.record.item] if branch.record else None,
            "remark": branch.remark,
        }
        for branch in dependency_tree(records)
    ]
    return {"checks": checks, "tree": tree}
