"""Sets an attempt beside another, and finds the steps that are to blame for a failure."""

from collections import defaultdict
from collections.abc import Sequence

from ..core.locations import Location
from ..core.scores import Record
from ..core.steps import Step, ToolCall
from ..core.text import common_start
from ..rules.conduct.history import numbered_answers
from ..rules.conduct.rules import CALLS
from .evidence import Listing, changed_files

_MOST_BLAMED_FILES = 5


def counterpart(record: Record, candidates: Sequence[Record]) -> Record:
    """Choose, from another run's draws of the same check, the one that explains the most.

    That is one with the other outcome, and among those the one of the same epoch.
    """

    def merit(candidate: Record) -> tuple[bool, bool, bool]:
        """Prefer a judged draw, then one with the other outcome, then the same epoch."""
        is_judged = candidate.verdict.status in ("passed", "failed")
        differs = candidate.verdict.passed != record.verdict.passed
        return is_judged, differs, candidate.epoch == record.epoch

    return max(candidates, key=merit)


def shared_steps(record: Record, rival: Record) -> int | None:
    """Count the working steps that two attempts share at the start. None means all of them."""
    ours = _actions(record)
    theirs = _actions(rival)
    return None if ours == theirs else common_start(ours, theirs)


def changed_nothing(record: Record) -> bool:
    """Tell whether an answer that was to edit files left them all as they were."""
    if not record.exchanges or record.verdict.status not in ("passed", "failed"):
        return False
    reply = record.exchanges[-1].reply
    was_to_edit = bool(record.repository or reply.transcript)
    return was_to_edit and not record.verdict.diff and not reply.files


def blamed_calls(record: Record, counterparts: Sequence[Record] = ()) -> dict[int, str]:
    """Say what the model's calls did towards a failed verdict, by their numbers.

    `counterparts` tried the same check. An edit that a passing one made too is not blamed.
    """
    verdict = record.verdict
    if verdict.status != "failed":
        return {}
    answers = _answers(record)
    breaches = verdict.facts.get(CALLS)
    if isinstance(breaches, list | tuple):
        return {call: "broke the rule" for call in answers if call in breaches}

    blame: dict[int, list[str]] = defaultdict(list)
    for location in _suspects(record, counterparts)[:_MOST_BLAMED_FILES]:
        editors = _calls_that_edited(location.file, record, answers)
        writers = [call for call in editors if _wrote(answers[call], location)]
        if writers:
            blame[writers[-1]].append(f"wrote {location.file}:{location.line}")
        elif editors:
            blame[editors[-1]].append(f"made the last edit to {location.file}")
    return {call: ", ".join(dict.fromkeys(blame[call])) for call in sorted(blame)}


def _suspects(record: Record, counterparts: Sequence[Record]) -> list[Location]:
    """Find the edits that may have caused a failure. Line 0 stands for a whole file."""
    verdict = record.verdict
    patch = list(changed_files(verdict.diff))
    paths = [listing.file for listing in patch]
    edited_lines = [location for location in verdict.locations if location.file in paths]
    if edited_lines:
        return edited_lines
    if record.check != "correctness":
        return [Location(path, 0) for path in paths if path in verdict.detail]
    passing_edits: list[Listing] = []
    for rival in counterparts:
        if rival.verdict.passed:
            passing_edits += changed_files(rival.verdict.diff)
    return [Location(listing.file, 0) for listing in patch if listing not in passing_edits]


def _answers(record: Record) -> dict[int, Step]:
    """Number the model's answers from 1 over all turns, as a conduct verdict does."""
    steps: list[Step] = []
    for exchange in record.exchanges:
        steps += exchange.reply.transcript
    return dict(numbered_answers(steps))


def _actions(record: Record) -> list[list[str]]:
    """What each working step did. Its words are left out, as those differ in every attempt."""
    actions = []
    for step in _answers(record).values():
        if not step.aside:
            actions.append([_action(call) for call in step.calls])
    return actions


def _action(call: ToolCall) -> str:
    return f"{call.name} {call.arguments}" if call.command is None else call.command


def _calls_that_edited(path: str, record: Record, answers: dict[int, Step]) -> list[int]:
    """List the calls by number, from the sandbox's record or else from the tools' arguments."""
    calls = []
    replies = [exchange.reply for exchange in record.exchanges]
    activities = [reply.activity for reply in replies if reply.activity]
    for activity in activities:
        calls += [edit.call for edit in activity.edits if edit.path == path]
    if activities:
        return [call for call in calls if call in answers]
    for number, step in answers.items():
        for call in step.calls:
            if any(f"/{edited}".endswith(f"/{path}") for edited in call.edits):
                calls.append(number)
    return calls


def _wrote(step: Step, location: Location) -> bool:
    if not location.text:
        return False
    escaped = location.text.replace("\\", "\\\\").replace('"', '\\"')  # as it stands in JSON
    for call in step.calls:
        if location.text in (call.command or call.arguments) or escaped in call.arguments:
            return True
    return False
