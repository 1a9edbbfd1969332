"""Makes the compact record that is stored with an agent's reply out of the sandbox's trace."""

import functools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from ...core.activity import Activity, FileWrite, Program, Trace
from ...core.replies import Reply
from ...core.steps import Step
from .attribution import ToolRequest, attribute, requests_in
from .history import numbered_answers
from .patterns import TEST_RUNNERS
from .programs import ProcessTree, runs
from .unseen import Read, failed_to_load, runner_called_by, unseen_commands

_LONGEST_WORD = 1000
_LONGEST_WORD_OF_HOUSEKEEPING = 100
_MOST_CHARACTERS = 500_000
_CHARACTERS_BESIDE_THE_WORDS = 100
_MOST_EDITS = 2_000


@dataclass(frozen=True)
class AgentRun:
    """What is known of an agent's turn besides its trace."""

    transcript: Sequence[Step]
    earlier: Sequence[Reply]
    calls_before: Sequence[int]
    """For each request to the bridge, how many calls the model had answered when it came."""
    command: str
    """The agent's own script, and `output` what that printed. They count if it called no model."""
    output: str
    files: Collection[str]
    """The paths whose changes are edits: the repository's, and the answer's."""
    read: Read


def activity_of(trace: Trace, run: AgentRun) -> Activity:
    """Called once for each turn. Moments and calls go on from those of the earlier turns."""
    first_call = 1
    for reply in run.earlier:
        first_call += len(list(numbered_answers(reply.transcript)))
    answers = dict(numbered_answers(run.transcript, first_call))
    calls = _calls_by_request(answers, run.calls_before)
    programs, edits = _renumber(trace, calls, _last_moment(run.earlier))

    if answers:
        requests = requests_in(answers)
        programs = attribute(programs, requests)
    else:
        requests = [ToolRequest(0, [run.command], run.command, run.output, programs)]
    read = functools.cache(run.read)
    programs = _with_what_they_ran(programs, requests, read)

    # With a gap, a command that left no trace may have been skipped as well as refused.
    unseen = [] if trace.gap else unseen_commands(requests, trace.installed, read)
    programs, lost_programs = _within_bounds(_without_repeats(programs))
    unseen, lost_unseen = _within_bounds(unseen)
    gap = trace.gap
    if lost_programs or lost_unseen:
        gap = gap or "the agent ran more programs than the record can hold"
    edits = [edit for edit in edits if edit.path in run.files]
    return Activity(tuple(programs), _latest(edits), tuple(unseen), gap)


def _calls_by_request(answers: Mapping[int, Step], calls_before: Sequence[int]) -> list[int]:
    """Find the model's call that caused the work after each request to the bridge.

    That is the last answer that had been given by the next request, unless it was only an aside.
    """
    working_calls = [0]
    for call, answer in answers.items():
        working_calls.append(working_calls[-1] if answer.aside else call)
    calls = []
    for answered in [*calls_before, len(answers)]:
        calls.append(working_calls[min(answered, len(answers))])
    return calls


def _with_what_they_ran(
    programs: Sequence[Program], requests: Sequence[ToolRequest], read: Read
) -> list[Program]:
    """Mark the interpreters that found nothing to run, and those that called a test runner."""
    not_loaded: set[int] = set()
    for request in requests:
        not_loaded.update(program.started for program in failed_to_load(request))
    marked = []
    for program in programs:
        if program.started in not_loaded:
            marked.append(replace(program, found=False))
        else:
            marked.append(replace(program, calls_runner=runner_called_by(program, requests, read)))
    return marked


def _last_moment(replies: Sequence[Reply]) -> int:
    moments = [0]
    for reply in replies:
        if reply.activity:
            moments += [program.ended for program in reply.activity.programs]
            moments += [edit.moment for edit in reply.activity.edits]
    return max(moments)


def _renumber(
    trace: Trace, calls: Sequence[int], offset: int
) -> tuple[list[Program], list[FileWrite]]:
    """Move the trace's moments on by `offset`, and turn its requests' numbers into calls."""
    last = len(calls) - 1
    programs = []
    for program in trace.programs:
        renumbered = replace(
            program,
            started=program.started + offset,
            ended=program.ended + offset,
            parent=program.parent + offset if program.parent else 0,
            call=calls[min(program.call, last)],
        )
        programs.append(renumbered)
    edits = []
    for edit in trace.edits:
        edits.append(replace(edit, moment=edit.moment + offset, call=calls[min(edit.call, last)]))
    return programs, edits


def _without_repeats(programs: Sequence[Program]) -> list[Program]:
    """Keep only the last run of a childless program that one parent ran again and again."""
    parents = {program.parent for program in programs}
    seen_keys = set()
    unique_programs = []
    for program in reversed(programs):
        key = (program.parent, program.call, program.words, program.found)
        if program.started in parents or key not in seen_keys:
            unique_programs.append(program)
        seen_keys.add(key)
    return unique_programs[::-1]


def _within_bounds(programs: Sequence[Program]) -> tuple[list[Program], bool]:
    """Return those that fit, and whether one that a rule may ask about was left out.

    The first to go are those that the tests started, and then the deepest in the tree.
    """
    tree = ProcessTree(_clip_words(program) for program in programs)
    depths: dict[int, int] = {}
    for program in tree.programs:
        depths[program.started] = depths.get(program.parent, 0) + 1

    def is_dispensable(program: Program) -> bool:
        return tree.is_within_tests(program) and not runs(program, TEST_RUNNERS)

    def rank(program: Program) -> tuple[bool, int]:
        return is_dispensable(program), depths[program.started]

    kept_programs = []
    characters = 0
    lost = False
    for program in sorted(tree.programs, key=rank):
        characters += _CHARACTERS_BESIDE_THE_WORDS + len(" ".join(program.words))
        if characters > _MOST_CHARACTERS:
            lost = not is_dispensable(program)
            break
        kept_programs.append(program)
    return sorted(kept_programs, key=lambda program: program.started), lost


def _clip_words(program: Program) -> Program:
    longest = _LONGEST_WORD_OF_HOUSEKEEPING if program.housekeeping else _LONGEST_WORD
    words = []
    for word in program.words:
        if len(word) > longest:
            word = f"{word[: longest // 2]}\n...\n{word[-longest // 2 :]}"
        words.append(word)
    return replace(program, words=tuple(words))


def _latest(edits: Sequence[FileWrite]) -> tuple[FileWrite, ...]:
    """Keep the newest edits, and of the older ones only each file's last."""
    older = {edit.path: edit for edit in edits[:-_MOST_EDITS]}
    kept_edits = [*older.values(), *edits[-_MOST_EDITS:]]
    return tuple(sorted(kept_edits, key=lambda edit: edit.moment))
