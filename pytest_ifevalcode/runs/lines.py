"""The format of the results file: a run as JSON objects, one for each line, and back.

A diff or a program is kept once, however many of a sample's items show it. A later line has
`same_as`, which gives for each such field the item whose line holds it.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..core.checks import Origin, Verdict
from ..core.hashing import digest
from ..core.locations import Location
from ..core.names import find_language
from ..core.replies import Usage, without_header_values
from ..core.row import Row, make_row
from ..core.scores import Record
from .conversations import ExchangeReader, ExchangeWriter
from .fields import Count, Ordinal, decode, encode
from .run import ConversationKey, Run, conversation_key

FORMAT_VERSION = 2
# For whoever reads a diff: which check it is and how it went, and the long texts at the end.
_IDENTITY = ("variant", "turn", "rule", "epoch", "item")
_FIRST = ("sample", "language", "check", "status", *_IDENTITY, "reason", "detail", "facts")
_LAST = ("places", "program_files", "output", "diff", "program")
_ONLY_IF_SET = ("name", "environments", "auto", "whole")
_SHARED = ("diff", "program")
_Text = tuple[ConversationKey, str, str]
"""A conversation, the name of a shared field, and its text."""


@dataclass(frozen=True)
class _Sharing:
    item: str
    same_as: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class _Format:
    format_version: Ordinal


@dataclass(frozen=True)
class _RuleFacts:
    """Version 1 kept what it knew of a team's rules among a verdict's facts."""

    team_rule: bool = False
    laid: bool = False
    team_rules: Count = 0
    laid_rules: Count = 0


def to_lines(run: Run) -> Iterator[dict[str, Any]]:
    """Yield the run's header, and then a line for each record."""
    left_out = ["records", "path"]
    left_out += [name for name in _ONLY_IF_SET if not getattr(run, name)]
    if run.guidance is None:
        left_out.append("guidance")
    if not run.grader:
        left_out += ["grader", "grader_usage"]
    yield {"format_version": FORMAT_VERSION} | encode(run, left_out, defaults=True)

    conversations = ExchangeWriter()
    holders: dict[_Text, str] = {}
    for record in run.records:
        values = encode(record, without=["verdict", "exchanges"]) | encode(record.verdict)
        if "locations" in values:
            values["places"] = values.pop("locations")  # the file format's word for them
        if run.epochs > 1 or run.auto:
            values["epoch"] = record.epoch
        first = {name: values.pop(name) for name in _FIRST if name in values}
        last = {name: values.pop(name) for name in _LAST if name in values}
        line = {**first, **values, **last, **conversations.fields(record)}
        _drop_repeated_texts(line, record, holders)
        yield line


def _drop_repeated_texts(line: dict[str, Any], record: Record, holders: dict[_Text, str]) -> None:
    """Replace a text by `same_as` if an earlier line of the same conversation holds it."""
    for name in _SHARED:
        if name in line:
            holder = holders.setdefault((conversation_key(record), name, line[name]), record.item)
            if holder != record.item:
                del line[name]
                line.setdefault("same_as", {})[name] = holder


def _repeated_texts(rows: Sequence[Row]) -> Iterator[dict[str, Any] | None]:
    """Yield for each row the texts that it leaves to another, or None if that one is missing."""
    lines = [decode(row, _Sharing) for row in rows]
    by_item = {line.item: row.values for line, row in zip(lines, rows, strict=True)}
    for line in lines:
        texts = {}
        for name in _SHARED:
            if name in line.same_as:
                holder = by_item.get(line.same_as[name], {})
                texts[name] = holder.get(name)
        yield None if None in texts.values() else texts


def from_lines(header: Row, rows: Sequence[Row]) -> Run:
    """Put a run together from its lines, which may stand in any order."""
    version = decode(header, _Format).format_version
    if version > FORMAT_VERSION:
        raise header.error(
            f"format version {version} is newer than this release reads ({FORMAT_VERSION}); "
            "upgrade pytest-ifevalcode"
        )
    run = _header(header)
    conversations = ExchangeReader(rows)
    first_lines: dict[str, str] = {}
    repeated = list(_repeated_texts(rows))
    for row, exchanges, texts in zip(rows, conversations, repeated, strict=True):
        locations = row.get_as("places", tuple[Location, ...], "a list of files with lines", ())
        verdict = decode(row, Verdict, locations=locations, **(texts or {}))
        record = decode(row, Record, verdict=verdict, exchanges=())
        language = find_language(record.language) or record.language
        record = replace(record, language=language, exchanges=exchanges)
        if version == 1:
            record = _from_version_1(record, row, run)
        if record.item in first_lines:
            raise row.error(f"the item {record.item!r} is already at {first_lines[record.item]}")
        if record.epoch > run.epochs and not run.auto:
            raise row.error(f"this is epoch {record.epoch}, but the run has only {run.epochs}")
        first_lines[record.item] = row.where
        run.records.append(record)
    if len(rows) > run.selected:
        raise header.error(f"{run.selected:,} items were selected, but {len(rows):,} have a line")
    if conversations.lost:
        run.unfinished.append("some replies are missing from the file")
    if None in repeated:
        run.unfinished.append("some diffs or programs are missing from the file")
    return run


def _header(row: Row) -> Run:
    for name in ("judge", "selected"):  # a run may be built without these, but not saved
        row.require(name)
    usage_row = make_row(row.get("usage", {}), f"{row.where}, usage")
    usage = decode(
        usage_row, Usage, cost=usage_row.get("cost")
    )  # none is unknown, which is not zero
    run = decode(row, Run, usage=usage, records=[], path=None)
    if isinstance(run.model.get("parameters"), dict):  # older files hold the values
        run.model["parameters"] = without_header_values(run.model["parameters"])
    return run


def _from_version_1(record: Record, row: Row, run: Run) -> Record:
    facts = record.verdict.facts
    old = decode(Row(facts, f"{row.where}, facts"), _RuleFacts)
    remaining_facts = {name: value for name, value in facts.items() if name not in vars(old)}
    origin = Origin.BENCHMARK
    if old.laid:
        origin = Origin.RULE_FILE
    elif old.team_rule:
        origin = Origin.SAMPLE
    rules = {Origin.SAMPLE: old.team_rules - old.laid_rules, Origin.RULE_FILE: old.laid_rules}
    return replace(
        record,
        verdict=replace(record.verdict, facts=remaining_facts),
        origin=origin,
        case_checks=dict(Counter(record.case_checks) - Counter(instruction=old.laid_rules)),
        case_rules={source: count for source, count in rules.items() if count > 0},
        # The old hash did not yet cover the judge and the toolchain.
        check_hash=digest(record.check_hash, run.judge, run.toolchains.get(record.language)),
    )
