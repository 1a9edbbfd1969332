"""All that the page shows of one conversation once an item of it is opened."""

from collections.abc import Mapping
from typing import Any

from ...core.names import find_language
from ...core.replies import Exchange
from ...core.scores import Record
from ..evidence import Listing, listings
from ..steps import ending, overview, steps
from ..transcript import Transcript, check_name, dependency_tree
from .listings import Highlighter, colored_diff, diff, fitted, shortened

# Characters. Colouring takes most of the time, so it stops; the first rows are served first.
_COLORED_IN_REPLIES = 1_200_000
_COLORED_IN_PROGRAMS = 200_000


class Conversations:
    def __init__(self) -> None:
        self._replies = Highlighter(_COLORED_IN_REPLIES)
        self._programs = Highlighter(_COLORED_IN_PROGRAMS)

    def of(self, transcript: Transcript, others: Mapping[str, Transcript | None]) -> dict[str, Any]:
        """`others` is the same conversation in the runs that it is set against, by their names."""
        records = transcript.records
        positions = {record.item: position for position, record in enumerate(records)}
        files: dict[tuple[str, ...], dict[str, Any]] = {}
        return {
            "name": transcript.name,
            "turns": [self._turn(turn, records[0].language, others) for turn in transcript.turns],
            "checks": [self._check(record, files) for record in records],
            "files": list(files.values()),
            "tree": [
                {
                    "name": branch.function,
                    "depth": len(branch.lasts),
                    "check": positions[branch.record.item] if branch.record else None,
                    "remark": branch.remark,
                }
                for branch in dependency_tree(records)
            ],
        }

    def _turn(
        self, exchange: Exchange, language: str, others: Mapping[str, Transcript | None]
    ) -> dict[str, Any]:
        reply = exchange.reply
        return {
            "turn": exchange.turn,
            "messages": [
                [str(message.get("role")), shortened(str(message.get("content", "")))]
                for message in exchange.messages
            ],
            "overview": overview(reply) if reply.transcript else "",
            "steps": [
                [title, is_work, [[label, shortened(text)] for label, text in parts]]
                for title, is_work, parts in steps(reply)
            ],
            "reasoning": shortened(reply.reasoning),
            "reply": self._replies.reply(reply.text, language),
            "ending": ending(reply),
            "diffs": [
                [name, None if old.reply.text == reply.text else diff(old.reply.text, reply.text)]
                for name, other in others.items()
                for old in (other.turns if other else ())
                if old.turn == exchange.turn
            ],
        }

    def _check(
        self, record: Record, files: dict[tuple[str, ...], dict[str, Any]]
    ) -> dict[str, Any]:
        """`files` gains its listings, so that those which checks share are stored once."""
        verdict = record.verdict
        shown = []
        reply = record.exchanges[-1].reply.text if record.exchanges else ""
        for listing in map(fitted, listings(verdict, reply)):
            key = (listing.title, *listing.lines)
            if key not in files:
                files[key] = self._file(listing, record)
            shown.append({"file": list(files).index(key), "marks": listing.marks})
        return {
            "item": record.item,
            "name": check_name(record),
            "turn": record.turn or 1,
            "status": verdict.status,
            "grader": verdict.grader,
            "reason": shortened(verdict.reason),
            "detail": shortened(verdict.detail),
            "output": shortened(verdict.output),
            "listings": shown,
        }

    def _file(self, listing: Listing, record: Record) -> dict[str, Any]:
        text = "\n".join(listing.lines) + "\n"
        language = find_language(listing.file.rpartition(".")[2]) or record.language
        colored = colored_diff(text) if listing.is_diff else self._programs.program(text, language)
        counts_from_1 = listing.numbers == range(1, len(listing.lines) + 1)
        numbers = None if counts_from_1 else list(listing.numbers)
        return {"title": listing.title, "text": colored, "numbers": numbers}
