"""The format of the results file: a run as JSON objects, one for each line, and back."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, fields, replace
from typing import Any, get_args

from ..core.checks import Kind, Origin, Status, Verdict
from ..core.names import find_language
from ..core.replies import Usage, without_header_values
from ..core.row import Row
from ..core.scores import Record
from .conversations import ConversationReader, ConversationWriter
from .fields import choice, count, nested, present, typed
from .run import Run

FORMAT_VERSION = 2
_KINDS = get_args(Kind)
_STATUSES = get_args(Status)


def to_lines(run: Run) -> Iterator[dict[str, Any]]:
    names = [each.name for each in fields(run) if each.name not in ("records", "path")]
    header = {name: getattr(run, name) for name in names}
    yield {"format_version": FORMAT_VERSION, **header, "usage": asdict(run.usage)}
    conversations = ConversationWriter()
    for record in run.records:
        verdict = record.verdict
        yield {
            "sample": record.sample,
            "language": record.language,
            "check": record.check,
            "status": verdict.status,
            **present(variant=record.variant, turn=record.turn, rule=record.rule),
            **({"epoch": record.epoch} if run.epochs > 1 else {}),
            "item": record.item,
            **present(reason=verdict.reason, detail=verdict.detail, facts=dict(verdict.facts)),
            "case_checks": dict(record.case_checks),
            **({} if record.origin is Origin.BENCHMARK else {"origin": record.origin}),
            **present(case_rules=dict(record.case_rules)),
            "check_hash": record.check_hash,
            "sample_hash": record.sample_hash,
            **present(output=verdict.output, program=verdict.program),
            **conversations.fields(record),
        }


def from_lines(header: Row, rows: Sequence[Row]) -> Run:
    run = _header(header)
    conversations = ConversationReader(rows)
    places: dict[str, str] = {}
    for row in rows:
        record = _record(row, conversations)
        if header.get("format_version") == 1:
            record = _from_version_1(record)
        if record.item in places:
            raise row.error(f"the item {record.item!r} is already at {places[record.item]}")
        if record.epoch > run.epochs:
            raise row.error(f"this is epoch {record.epoch}, but the run has only {run.epochs}")
        places[record.item] = row.place
        run.records.append(record)
    if len(rows) > run.selected:
        raise header.error(f"{run.selected:,} items were selected, but {len(rows):,} have a line")
    if conversations.lost:
        run.unfinished.append("some replies are missing from the file")
    return run


def _header(row: Row) -> Run:
    if (version := count(row, "format_version", least=1)) > FORMAT_VERSION:
        raise row.error(
            f"format version {version} is newer than this release reads ({FORMAT_VERSION}); "
            "upgrade pytest-ifevalcode"
        )
    shard = typed(row, "shard", list, None, of=int)
    if shard is not None and len(shard) != 2:
        raise row.error("the field 'shard' must have the form [i, n]")
    model = typed(row, "model", dict, {})
    if isinstance(model.get("parameters"), dict):  # older files hold the values
        model = model | {"parameters": without_header_values(model["parameters"])}
    return Run(
        benchmark=typed(row, "benchmark", str),
        dataset=typed(row, "dataset", str, ""),
        model=model,
        judge=typed(row, "judge", str),
        toolchains=typed(row, "toolchains", dict, {}, of=str),
        limits=typed(row, "limits", dict, {}),
        options=typed(row, "options", dict, {}),
        sandbox=typed(row, "sandbox", str, ""),
        epochs=count(row, "epochs", 1, least=1),
        selected=count(row, "selected"),
        excluded=count(row, "excluded", 0),
        shard=shard,
        plan=typed(row, "plan", str, ""),
        unfinished=typed(row, "unfinished", list, [], of=str),
        usage=_usage(nested(row, "usage")),
        seconds=typed(row, "seconds", float, 0.0),
        created=typed(row, "created", str, ""),
        version=typed(row, "version", str, ""),
    )


def _usage(row: Row) -> Usage:
    return Usage(
        replies=count(row, "replies", 0),
        cached=count(row, "cached", 0),
        calls=count(row, "calls", 0),
        input_tokens=count(row, "input_tokens", 0),
        output_tokens=count(row, "output_tokens", 0),
        cost=typed(row, "cost", float, None),
        dropped_parameters=typed(row, "dropped_parameters", list, [], of=str),
    )


def _record(row: Row, conversations: ConversationReader) -> Record:
    language = typed(row, "language", str)
    return Record(
        sample=typed(row, "sample", str),
        language=find_language(language) or language,
        check=choice(row, "check", _KINDS),
        verdict=Verdict(
            status=choice(row, "status", _STATUSES),
            reason=typed(row, "reason", str, ""),
            detail=typed(row, "detail", str, ""),
            program=typed(row, "program", str, ""),
            output=typed(row, "output", str, ""),
            facts=typed(row, "facts", dict, {}),
        ),
        item=typed(row, "item", str),
        case_checks=typed(row, "case_checks", dict, of=int),
        check_hash=typed(row, "check_hash", str),
        sample_hash=typed(row, "sample_hash", str),
        exchanges=conversations.exchanges(row),
        variant=typed(row, "variant", str, ""),
        turn=count(row, "turn", None, least=1),
        rule=typed(row, "rule", str, None),
        epoch=count(row, "epoch", 1, least=1),
        origin=Origin(row.get("origin", Origin.BENCHMARK)),
        case_rules={Origin(k): n for k, n in typed(row, "case_rules", dict, {}, of=int).items()},
    )


def _from_version_1(record: Record) -> Record:
    """It kept what it knew of a team's rules among the facts."""
    facts = dict(record.verdict.facts)
    is_rule, is_laid = facts.pop("team_rule", False), facts.pop("laid", False)
    rules, laid = facts.pop("team_rules", 0), facts.pop("laid_rules", 0)
    return replace(
        record,
        verdict=replace(record.verdict, facts=facts),
        origin=Origin.RULE_FILE if is_laid else Origin.SAMPLE if is_rule else Origin.BENCHMARK,
        case_checks=dict(Counter(record.case_checks) - Counter(instruction=laid)),
        case_rules=dict(+Counter({Origin.SAMPLE: rules - laid, Origin.RULE_FILE: laid})),
    )
