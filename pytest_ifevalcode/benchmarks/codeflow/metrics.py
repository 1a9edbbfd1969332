"""CodeFlowBench's metrics. A problem's scores come from the facts on its records."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...core.scores import CORRECTNESS, Meaning, MetricLabel, Record, Score

SINGLE_TURN = "single-turn"
_SOLVED = Meaning("passes the tests of every function", "problems solved")
_DEPTH = Meaning("levels of the dependency tree that hold", "depth reached")
_TURN = Meaning(
    "of the problems that have the turn, those that pass it",
    "turns passed",
    "turn",
    lambda record, member: str(record.turn) == member,
)
_FIRST_FAILURE = replace(
    _TURN, about="of those that have the turn, those that first fail in it", name="first failures"
)
_MODE = Meaning(
    "the gap is single-turn less multi-turn",
    "problems solved",
    "mode",
    lambda record, member: member in ("gap", _mode_of(record)),
)
_REUSE = Meaning("earlier functions that a turn really calls")


class _Group(NamedTuple):
    """The group that a problem is in, by one way of grouping problems."""

    suffix: str
    by: str
    member: str


def _mode_of(record: Record) -> str:
    return SINGLE_TURN if record.variant == SINGLE_TURN else "multi-turn"


def scores(records: Sequence[Record]) -> Iterator[Score]:
    turns = [record for record in records if record.variant != SINGLE_TURN]
    turns.sort(key=lambda record: record.turn or 0)
    singles = [record for record in records if record.variant == SINGLE_TURN]
    if _is_whole(turns):
        is_solved = all(record.verdict.passed for record in turns)
        yield from _problem_scores(records[0], is_solved)
        yield from _depths(turns)
        yield from _first_failures(turns)
        if singles:
            yield from _modes(multi_turn=is_solved, single_turn=singles[0].verdict.passed)
    elif singles and not turns:
        yield from _problem_scores(records[0], singles[0].verdict.passed)
    for record in turns:
        label = MetricLabel("turn", member=str(record.turn), meaning=_TURN)
        yield label.score(record.verdict.passed)
        facts = record.verdict.facts
        if facts.get("dependencies"):
            label = MetricLabel("dependency_reuse", headline=True, meaning=_REUSE)
            yield label.score(len(facts.get("reused", ())), len(facts["dependencies"]))


def _problem_scores(record: Record, is_solved: bool) -> Iterator[Score]:
    yield replace(CORRECTNESS, meaning=_SOLVED).score(is_solved)
    yield MetricLabel.pass_at_1(meaning=_SOLVED).score(is_solved)
    for group in _groups_of(record):
        meaning = replace(_SOLVED, by=group.by)
        yield MetricLabel.pass_at_1("", group.suffix, group.member, meaning).score(is_solved)


def _first_failures(turns: Sequence[Record]) -> Iterator[Score]:
    first = next((record.turn for record in turns if not record.verdict.passed), None)
    for record in turns:
        label = MetricLabel("first_failing_turn", member=str(record.turn), meaning=_FIRST_FAILURE)
        yield label.score(record.turn == first, higher_is_better=False)


def _modes(*, multi_turn: bool, single_turn: bool) -> Iterator[Score]:
    mode = MetricLabel("mode", meaning=_MODE)
    yield replace(mode, member="multi-turn").score(multi_turn)
    yield replace(mode, member=SINGLE_TURN).score(single_turn)
    yield replace(mode, member="gap").score(single_turn - multi_turn, higher_is_better=False)


def _depths(turns: Sequence[Record]) -> Iterator[Score]:
    labels = [MetricLabel("pass_depth", headline=True, meaning=_DEPTH)]
    for group in _groups_of(turns[0]):
        meaning = replace(_DEPTH, by=group.by)
        subject = f"pass_depth{group.suffix}"
        labels.append(MetricLabel(subject, member=group.member, meaning=meaning))
    depth = _pass_depth(turns)
    deepest = turns[0].verdict.facts.get("overall_depth", 1)
    for label in labels:
        yield replace(label.score(depth, percent=False), ceiling=deepest)


def _pass_depth(turns: Sequence[Record]) -> int:
    """Count the levels of the dependency tree that hold, from the leaves up."""
    facts = turns[0].verdict.facts
    overall: int = facts.get("overall_depth", 1)
    results = [(turn.verdict.facts.get("depth", 0), turn.verdict.passed) for turn in turns]
    if facts.get("subset") == "repo":  # Here depth 0 is a leaf.
        failed = [depth for depth, passed in results if not passed]
        if not failed:
            return overall
        return len({depth for depth, _ in results if depth < min(failed)})
    reached = 0
    for depth, passed in results:  # Here depth 0 is the top function.
        level = overall - depth
        if not passed:
            if level == reached:
                reached -= 1
            return max(reached, 0)
        reached = level
    return reached


def _is_whole(turns: Sequence[Record]) -> bool:
    """Whether the last turn has a verdict, and so has every turn with a readable test."""
    if not turns:
        return False
    facts = turns[0].verdict.facts
    needed_turns = {*facts.get("tested_turns", ()), facts.get("overall_turns")}
    return needed_turns <= {record.turn for record in turns}


def _groups_of(record: Record) -> list[_Group]:
    facts = record.verdict.facts
    turns = facts.get("overall_turns", 1)
    depth = facts.get("overall_depth", 1)
    return [
        _Group("_by_turns", "number of turns", str(turns)),
        _Group("_by_depth", "depth of the dependency tree", str(depth)),
        _Group("_by_turns_per_depth", "turns for each level of depth", f"{turns / depth:.2f}"),
    ]
