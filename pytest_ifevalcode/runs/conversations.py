"""Keeps each prompt and reply once in a results file, however many verdicts rest on it.

A line's `conversation` lists its exchanges by id. The ids count from 1 within one sample, variant
and epoch, so they do not change with the rest of the run, and lines can be read in any order.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from ..core.replies import Exchange, Message, Reply
from ..core.row import Row, make_row
from ..core.scores import Record
from .fields import count, present, typed

_Key = tuple[str, str, int]


class ConversationWriter:
    def __init__(self) -> None:
        self._written: dict[_Key, list[tuple[list[int], Exchange]]] = defaultdict(list)

    def fields(self, record: Record) -> dict[str, Any]:
        written = self._written[record.sample, record.variant, record.epoch]
        ids: list[int] = []
        new = []
        previous = None
        for exchange in record.exchanges:
            entry = (list(ids), exchange)
            if entry not in written:
                written.append(entry)
                new.append({"id": len(written), **_encode(exchange, previous)})
            ids.append(written.index(entry) + 1)
            previous = exchange
        return present(conversation=ids, exchanges=new)


class ConversationReader:
    def __init__(self, rows: Iterable[Row]) -> None:
        self.lost = False
        """Whether a line has referred to an exchange that no line holds."""
        self._stored: dict[tuple[_Key, int], Row] = {}
        self._decoded: dict[tuple[_Key, int], Exchange] = {}
        for row in rows:
            for value in typed(row, "exchanges", list, ()):
                stored = make_row(value, row.place)
                self._stored[_key(row), count(stored, "id")] = stored

    def exchanges(self, row: Row) -> tuple[Exchange, ...]:
        found: list[Exchange] = []
        for number in typed(row, "conversation", list, (), of=int):
            key = (_key(row), number)
            if key not in self._stored:
                self.lost = True
                return ()
            if key not in self._decoded:
                self._decoded[key] = _decode(self._stored[key], found[-1] if found else None)
            found.append(self._decoded[key])
        return tuple(found)


def _key(row: Row) -> _Key:
    return typed(row, "sample", str), typed(row, "variant", str, ""), count(row, "epoch", 1, 1)


def _history(previous: Exchange | None) -> list[Message]:
    if previous is None:
        return []
    return [*previous.messages, {"role": "assistant", "content": previous.reply.text}]


def repeated_messages(exchange: Exchange, previous: Exchange | None) -> int:
    """How many of its first messages are the conversation so far."""
    repeats = 0
    for message, earlier in zip(exchange.messages, _history(previous), strict=False):
        if message != earlier:
            break
        repeats += 1
    return repeats


def _encode(exchange: Exchange, previous: Exchange | None) -> dict[str, Any]:
    repeats = repeated_messages(exchange, previous)
    reply = exchange.reply
    return {
        "turn": exchange.turn,
        **present(repeats=repeats),
        "messages": exchange.messages[repeats:],
        "reply": reply.text,
        **present(
            reasoning=reply.reasoning,
            truncated=reply.truncated,
            input_tokens=reply.input_tokens,
            output_tokens=reply.output_tokens,
            dropped_parameters=reply.dropped_parameters,
        ),
        **({} if reply.cost is None else {"cost": reply.cost}),
    }


def _decode(row: Row, previous: Exchange | None) -> Exchange:
    reply = Reply(
        text=typed(row, "reply", str),
        reasoning=typed(row, "reasoning", str, ""),
        truncated=typed(row, "truncated", bool, False),
        input_tokens=typed(row, "input_tokens", int, 0),
        output_tokens=typed(row, "output_tokens", int, 0),
        cost=typed(row, "cost", float, None),
        dropped_parameters=tuple(typed(row, "dropped_parameters", list, (), of=str)),
    )
    repeated = _history(previous)[: count(row, "repeats", 0)]
    messages = repeated + typed(row, "messages", list, of=dict)
    return Exchange(count(row, "turn", least=1), messages, reply)
