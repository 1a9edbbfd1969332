"""Keeps each prompt and reply once in a results file, however many verdicts rest on it.

A line's `conversation` lists its exchanges by id. The ids count from 1 within one sample, variant
and epoch, so they do not change with the rest of the run, and lines can be read in any order.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..core.replies import Exchange, Message, Reply
from ..core.row import Row, make_row
from ..core.scores import Record
from ..core.text import common_start
from .fields import Count, Ordinal, decode, encode
from .run import ConversationKey, conversation_key


@dataclass(frozen=True)
class _Line:
    """Which conversation a line belongs to, and where in it."""

    sample: str
    variant: str = ""
    epoch: Ordinal = 1
    turn: Ordinal | None = None
    conversation: Sequence[int] = ()
    exchanges: Sequence[dict[str, Any]] = ()

    @property
    def key(self) -> ConversationKey:
        return self.sample, self.variant, self.epoch


@dataclass(frozen=True, kw_only=True)
class _StoredExchange:
    """In the file, the other fields of the exchange's `Reply` stand beside these."""

    id: Count
    turn: Ordinal
    repeats: Count = 0
    messages: Sequence[dict[str, Any]]
    reply: str


class ExchangeWriter:
    """Remembers which exchanges earlier lines hold, while a results file is written."""

    def __init__(self) -> None:
        self._written: dict[ConversationKey, list[tuple[list[int], Exchange]]] = defaultdict(list)

    def fields(self, record: Record) -> Mapping[str, Any]:
        """Return the fields of a record's line: its exchanges' ids, and any new exchanges."""
        saved_entries = self._written[conversation_key(record)]
        ids: list[int] = []
        new_exchanges = []
        previous = None
        for exchange in record.exchanges:
            entry = (list(ids), exchange)
            if entry not in saved_entries:
                saved_entries.append(entry)
                new_exchanges.append(_encode(len(saved_entries), exchange, previous))
            ids.append(saved_entries.index(entry) + 1)
            previous = exchange
        fields: dict[str, list[Any]] = {"conversation": ids, "exchanges": new_exchanges}
        return {name: value for name, value in fields.items() if value}


class ExchangeReader:
    """Collects the exchanges of all lines, and puts each line's conversation together again."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self.lost = False
        """Whether a line has referred to an exchange that no line holds."""
        self._stored: dict[tuple[ConversationKey, int], tuple[_StoredExchange, Reply]] = {}
        self._decoded: dict[tuple[ConversationKey, int], Exchange] = {}
        self._lines = [self._read(row) for row in rows]

    def __iter__(self) -> Iterator[tuple[Exchange, ...]]:
        """Yield each row's conversation."""
        return (self._exchanges(line) for line in self._lines)

    def _read(self, row: Row) -> _Line:
        line = decode(row, _Line)
        for number, value in enumerate(line.exchanges, 1):
            part = make_row(value, f"{row.where}, exchange {number}")
            stored = decode(part, _StoredExchange)
            reply = decode(
                part, Reply, text=stored.reply, **_older_guidance(part)
            ).with_transcript_on_disk()
            self._stored[line.key, stored.id] = stored, reply
        return line

    def _exchanges(self, line: _Line) -> tuple[Exchange, ...]:
        exchanges: list[Exchange] = []
        for number in line.conversation:
            key = (line.key, number)
            if key not in self._stored:
                self.lost = True
                return ()
            if key not in self._decoded:
                stored, reply = self._stored[key]
                previous = exchanges[-1] if exchanges else None
                repeated = _history(previous)[: stored.repeats]
                self._decoded[key] = Exchange(stored.turn, [*repeated, *stored.messages], reply)
            exchanges.append(self._decoded[key])
        return tuple(exchanges)


def _older_guidance(exchange: Row) -> dict[str, Any]:
    """Migrate `saw_instructions`, by which older files said that AGENTS.md reached the model."""
    was_seen = exchange.get("saw_instructions")
    if was_seen is None:
        return {}
    return {"guidance_seen": {"AGENTS.md": "text" if was_seen else "nothing"}}


def _history(previous: Exchange | None) -> list[Message]:
    if previous is None:
        return []
    return [*previous.messages, {"role": "assistant", "content": previous.reply.text}]


def repeated_messages(exchange: Exchange, previous: Exchange | None) -> int:
    """Count the exchange's first messages that only repeat the conversation so far."""
    return common_start(exchange.messages, _history(previous))


def _encode(number: int, exchange: Exchange, previous: Exchange | None) -> dict[str, Any]:
    repeats = repeated_messages(exchange, previous)
    stored = _StoredExchange(
        id=number,
        turn=exchange.turn,
        repeats=repeats,
        messages=exchange.messages[repeats:],
        reply=exchange.reply.text,
    )
    return encode(stored) | encode(exchange.reply.with_transcript_in_memory(), without=["text"])
