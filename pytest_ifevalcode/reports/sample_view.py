"""One sample in full, for the terminal."""

from collections import defaultdict

from ..core.errors import InputError
from ..core.names import unknown_name
from ..core.replies import Exchange
from ..core.scores import Record
from ..core.text import escape_controls
from ..runs.run import Run
from .evidence import Listing, listings
from .notes import model_name
from .page import Page, Style
from .transcript import (
    Transcript,
    check_name,
    dependency_tree,
    first_calls,
    overview,
    reply_text,
    steps,
    transcripts,
    why_it_stopped,
)

_STYLES: dict[str, Style] = {"passed": "green", "failed": "red", "error": "yellow"}


def show_sample(run: Run, sample: str, *, color: bool, width: int) -> str:
    """Describe the sample that is named by its id, as in `17` or `java-17`, or by a node id."""
    sample_records = _find_records(run, sample)
    unfiltered = transcripts(
        record for record in run.records if record.sample == sample_records[0].sample
    )
    page = Page(color=color, width=width)
    for key, transcript in transcripts(sample_records).items():
        page.gap()
        page.say(f"{transcript.name}: {model_name(run)} on {run.dataset or run.benchmark}", "bold")
        _add_overview(page, unfiltered[key])
        shown_listings: set[tuple[str, ...]] = set()
        turns = {exchange.turn: exchange for exchange in transcript.turns}
        first_call = first_calls(transcript.turns)
        for turn in sorted({*turns, *(record.turn or 1 for record in transcript.records)}):
            if turn in turns:
                prefix = f"turn {turn}: " if max(turns) > 1 else ""
                _add_exchange(page, turns[turn], prefix, first_call[turn])
            for record in transcript.records:
                if (record.turn or 1) == turn:
                    _add_verdict(page, record, shown_listings)
    return str(page)


def _find_records(run: Run, name: str) -> list[Record]:
    by_id: dict[str, list[Record]] = defaultdict(list)
    by_language_and_id: dict[str, list[Record]] = defaultdict(list)
    by_parameter: dict[str, list[Record]] = defaultdict(list)
    by_node_id: dict[str, list[Record]] = defaultdict(list)
    for record in run.records:
        by_id[record.sample].append(record)
        by_language_and_id[f"{record.language}-{record.sample}"].append(record)
        by_parameter[record.item.partition("[")[2].removesuffix("]")].append(record)
        by_node_id[record.item].append(record)
    # A sample's own id wins, since it may look like another's longer name.
    for index in (by_id, by_language_and_id, by_parameter, by_node_id):
        records = index.get(name) or index.get(name.strip())
        if records:
            return records
    hints = by_node_id if "::" in name else by_language_and_id | by_id
    raise InputError(
        escape_controls(f"{run.path or 'This run'}: {unknown_name('sample', name, hints)}")
    )


def _add_overview(page: Page, transcript: Transcript) -> None:
    branches = dependency_tree(transcript.records)
    for branch in branches:
        trunk = "".join("    " if last else "|   " for last in branch.last_children[:-1])
        twig = "".join("`-- " if last else "|-- " for last in branch.last_children[-1:])
        record = branch.record
        outcome = f"  turn {record.turn or 1}, {_outcome(record)}" if record else ""
        remark = f"  <- {branch.remark}" if branch.remark else ""
        page.quote(f"{trunk}{twig}{branch.function}{outcome}{remark}", _style(record))
    drawn = {branch.record.item for branch in branches if branch.record}
    for record in transcript.records:
        if record.item not in drawn:
            page.say(f"{check_name(record)}: {_outcome(record)}", _style(record), indent=2)
            if record.verdict.locations and not record.verdict.passed:
                page.quote(f"  {record.verdict.locations[0]}")


def _add_exchange(page: Page, exchange: Exchange, prefix: str, first_call: int) -> None:
    for message in exchange.messages:
        role = message.get("role")
        page.heading(prefix + ("prompt" if role == "user" else f"{role} message"))
        page.quote(str(message.get("content", "")))
    reply = exchange.reply
    if reply.transcript:
        page.heading(f"{prefix}the agent's steps")
        page.say(overview(reply))
    for step in steps(reply, first_call):
        page.gap()
        page.say(step.title, "bold")
        for label, text in step.parts:
            if label:
                page.say(f"{label}:")
            page.quote(text)
    if reply.reasoning:
        page.heading(f"{prefix}reasoning")
        page.quote(reply.reasoning)
    ending = why_it_stopped(reply)
    page.heading(f"{prefix}reply, {ending}" if ending else f"{prefix}reply")
    page.quote(reply.text)


def _add_verdict(page: Page, record: Record, shown_listings: set[tuple[str, ...]]) -> None:
    """Print a verdict with its evidence.

    A listing is printed whole once in a conversation, and then only around its marks.
    """
    verdict = record.verdict
    page.heading(f"{check_name(record)}: {_outcome(record)}", _style(record))
    page.quote(record.item)
    if verdict.detail.strip():
        page.quote(verdict.detail)
    is_routine = verdict.passed and record.check == "instruction"
    for listing in listings(verdict, reply_text(record)):
        key = (listing.title, *listing.lines)
        if key not in shown_listings and (listing.is_diff or not is_routine):
            shown_listings.add(key)
            _add_listing(page, listing)
        elif listing.marks:
            _add_listing(page, listing.around_marks())
    if verdict.output.strip():
        page.gap()
        page.say("Its output:", "bold")
        page.quote(verdict.output)


def _add_listing(page: Page, listing: Listing) -> None:
    page.gap()
    page.say(f"{listing.title}:", "bold")
    for line, is_marked in listing.as_text():
        page.verbatim(line, "red" if is_marked else "plain")


def _outcome(record: Record) -> str:
    verdict = record.verdict
    reason = f" ({verdict.reason})" if verdict.reason else ""
    opinion = f", in the opinion of {verdict.grader}" if verdict.grader else ""
    return verdict.status + reason + opinion


def _style(record: Record | None) -> Style:
    return _STYLES.get(record.verdict.status, "plain") if record else "plain"
