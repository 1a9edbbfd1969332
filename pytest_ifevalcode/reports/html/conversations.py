"""All that the page shows of one conversation once an item of it is opened."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...core.names import find_language
from ...core.replies import Exchange, Reply
from ...core.scores import CheckKey, Record
from ..attempts import blamed_calls, changed_nothing, counterpart, shared_steps
from ..evidence import Listing, changed_code, changed_files, changed_reply, listings
from ..transcript import (
    Transcript,
    check_name,
    dependency_tree,
    first_calls,
    overview,
    reply_text,
    steps,
    why_it_stopped,
)
from .listings import Highlighter, colored_diff, shorten_listing, shorten_text

Json = dict[str, Any]
DrawsByCheck = Mapping[CheckKey, Sequence[Record]]
"""A run's records, with all the epochs of a check together."""

# Characters. Colouring takes most of the time, so it stops; the first rows are served first.
_COLORED_IN_REPLIES = 1_200_000
_COLORED_IN_PROGRAMS = 200_000


class ConversationWriter:
    """Turns conversations into the JSON that `detail.js` and `attempts.js` read."""

    def __init__(self) -> None:
        self._replies = Highlighter(_COLORED_IN_REPLIES)
        self._programs = Highlighter(_COLORED_IN_PROGRAMS)

    def describe(self, transcript: Transcript, other_runs: Mapping[str, DrawsByCheck]) -> Json:
        """Describe one conversation for the page, beside the `other_runs`, which are by name."""
        records = transcript.records
        first_calls_by_turn = first_calls(transcript.turns)
        turns = []
        for exchange in transcript.turns:
            turns.append(
                self._turn(exchange, first_calls_by_turn[exchange.turn], records[0].language)
            )

        # Checks share their listings and the attempts that they are set against.
        files: dict[tuple[str, ...], Json] = {}
        attempts: dict[str, Json] = {}
        checks = []
        for record in records:
            counterparts = _counterparts(record, other_runs)
            check = self._check(record, files)
            check["blamed"] = blamed_calls(record, list(counterparts.values()))
            check["comparisons"] = []
            for name, rival in counterparts.items():
                check["comparisons"].append(self._comparison(record, name, rival, attempts))
            checks.append(check)
        return {
            "name": transcript.name,
            "turns": turns,
            "checks": checks,
            "files": list(files.values()),
            "attempts": attempts,
            "tree": list(_tree(records)),
        }

    def _turn(self, exchange: Exchange, first_call: int, language: str) -> Json:
        messages = []
        for message in exchange.messages:
            text = shorten_text(str(message.get("content", "")))
            messages.append({"role": str(message.get("role")), "text": text})
        return {
            "turn": exchange.turn,
            "messages": messages,
            "steps": list(_steps(exchange.reply, first_call)),
            "reasoning": shorten_text(exchange.reply.reasoning),
            **self._reply(exchange.reply, language),
        }

    def _reply(self, reply: Reply, language: str) -> Json:
        return {
            "overview": overview(reply) if reply.transcript else "",
            "reply": self._replies.reply(reply.text, language),
            "ending": why_it_stopped(reply),
        }

    def _check(self, record: Record, files: dict[tuple[str, ...], Json]) -> Json:
        """Describe one check, and add its listings to `files`."""
        verdict = record.verdict
        listing_refs = []
        for whole in listings(verdict, reply_text(record)):
            listing = shorten_listing(whole)
            key = (listing.title, *listing.lines)
            if key not in files:
                files[key] = self._file(listing, record.language)
            listing_refs.append({"file": list(files).index(key), "marks": listing.marks})
        return {
            "item": record.item,
            "name": check_name(record),
            "statement": shorten_text(verdict.statement),
            "source": shorten_text(record.source),
            "turn": record.turn or 1,
            "status": verdict.status,
            "grader": verdict.grader,
            "reason": shorten_text(verdict.reason),
            "detail": shorten_text(verdict.detail),
            "output": shorten_text(verdict.output),
            "listings": listing_refs,
            "changedNothing": changed_nothing(record),
        }

    def _comparison(
        self, record: Record, name: str, rival: Record, attempts: dict[str, Json]
    ) -> Json:
        """Describe how another attempt differs, and add that attempt to `attempts`."""
        key = f"{name} {rival.epoch} {rival.turn} {bool(rival.verdict.diff)}"
        if key not in attempts:
            attempts[key] = self._attempt(rival)
        return {
            "name": name,
            "attempt": key,
            "epoch": rival.epoch,
            "status": rival.verdict.status,
            "changedNothing": changed_nothing(rival),
            "blamed": blamed_calls(rival, [record]),
            "parting": shared_steps(record, rival),
            "diffs": [self._file(shorten_listing(diff), "") for diff in _diffs(record, rival)],
        }

    def _attempt(self, record: Record) -> Json:
        first_calls_by_turn = first_calls(record.exchanges)
        all_steps: list[Json] = []
        for exchange in record.exchanges:
            all_steps += _steps(exchange.reply, first_calls_by_turn[exchange.turn])
        patch = changed_files(record.verdict.diff)
        return {
            "steps": [step for step in all_steps if step["isWork"]],
            "patch": [self._file(shorten_listing(listing), "") for listing in patch],
            **self._reply(record.exchanges[-1].reply, record.language),
        }

    def _file(self, listing: Listing, language: str) -> Json:
        text = "\n".join(listing.lines) + "\n"
        language = find_language(listing.file.rpartition(".")[2]) or language
        colored = colored_diff(text) if listing.is_diff else self._programs.program(text, language)
        counts_from_1 = listing.numbers == range(1, len(listing.lines) + 1)
        numbers = None if counts_from_1 else list(listing.numbers)
        return {
            "title": listing.title,
            "text": colored,
            "numbers": numbers,
            "isDiff": listing.is_diff,
        }


def _counterparts(record: Record, other_runs: Mapping[str, DrawsByCheck]) -> dict[str, Record]:
    by_run = {}
    for name, draws in other_runs.items():
        answered = [draw for draw in draws.get(record.key, ()) if _has_reply(draw)]
        if answered and _has_reply(record):
            by_run[name] = counterpart(record, answered)
    return by_run


def _has_reply(record: Record) -> bool:
    return bool(record.exchanges) and record.exchanges[-1].turn == (record.turn or 1)


def _diffs(record: Record, rival: Record) -> list[Listing]:
    """Compare two answers in code. Answers that edit files have their patches shown instead."""
    if record.verdict.diff or rival.verdict.diff or changed_nothing(record):
        return []
    diffs = list(changed_code(rival.verdict, record.verdict))
    if diffs or reply_text(rival) == reply_text(record):
        return diffs
    return [changed_reply(reply_text(rival), reply_text(record))]


def _steps(reply: Reply, first_call: int) -> Iterator[Json]:
    for step in steps(reply, first_call):
        yield {
            "title": step.title,
            "isWork": step.is_work,
            "call": step.call,
            "gist": step.gist,
            "parts": [{"label": label, "text": shorten_text(text)} for label, text in step.parts],
        }


def _tree(records: Sequence[Record]) -> Iterator[Json]:
    positions = {record.item: position for position, record in enumerate(records)}
    for branch in dependency_tree(records):
        yield {
            "name": branch.function,
            "depth": len(branch.last_children),
            "position": positions[branch.record.item] if branch.record else None,
            "remark": branch.remark,
        }
