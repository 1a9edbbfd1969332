"""One problem's scores, from the facts on its records."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...core.scores import CORRECTNESS, Meaning, MetricLabel, Record, Score

SINGLE_TURN = "single-turn"
_SOLVED = Meaning("passes the tests of every function", "problems solved")
_DEPTH = Meaning("levels of the dependency tree that hold", "depth reached")
_SHAPES = {
    "_by_turns": "number of turns",
    "_by_depth": "depth of the dependency tree",
    "_by_turns_per_depth": "turns for each level of depth",
}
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
    lambda record, member: (
        member in ("gap", record.variant if _is_single(record) else "multi-turn")
    ),
)
_REUSE = Meaning("earlier functions that a turn really calls")


def _is_single(record: Record) -> bool:
    return record.variant == SINGLE_TURN


def scores(records: Sequence[Record]) -> Iterator[Score]:
    turns = sorted((r for r in records if r.variant != SINGLE_TURN), key=lambda r: r.turn or 0)
    single = next((r.verdict.passed for r in records if r.variant == SINGLE_TURN), None)
    multi = all(r.verdict.passed for r in turns) if _is_whole(turns) else None
    passed = multi if turns else single
    if passed is not None:
        yield replace(CORRECTNESS, meaning=_SOLVED).score(passed)
        yield MetricLabel.pass_at_1(meaning=_SOLVED).score(passed)
        for suffix, member in _breakdowns(records[0]).items():
            meaning = replace(_SOLVED, by=_SHAPES[suffix])
            yield MetricLabel.pass_at_1("", suffix, member, meaning).score(passed)
    if multi is not None:
        yield from _depths(turns)
        first = next((record.turn for record in turns if not record.verdict.passed), None)
        for record in turns:
            label = MetricLabel(
                "first_failing_turn", member=str(record.turn), meaning=_FIRST_FAILURE
            )
            yield label.score(record.turn == first, higher_is_better=False)
    if multi is not None and single is not None:
        mode = MetricLabel("mode", meaning=_MODE)
        yield replace(mode, member="multi-turn").score(multi)
        yield replace(mode, member=SINGLE_TURN).score(single)
        yield replace(mode, member="gap").score(single - multi, higher_is_better=False)
    for record in turns:
        facts = record.verdict.facts
        yield MetricLabel("turn", member=str(record.turn), meaning=_TURN).score(
            record.verdict.passed
        )
        if given := facts.get("dependencies"):
            label = MetricLabel("dependency_reuse", headline=True, meaning=_REUSE)
            yield label.score(len(facts.get("reused", ())), len(given))


def _depths(turns: Sequence[Record]) -> Iterator[Score]:
    labels = [MetricLabel("pass_depth", headline=True, meaning=_DEPTH)]
    for suffix, member in _breakdowns(turns[0]).items():
        meaning = replace(_DEPTH, by=_SHAPES[suffix])
        labels.append(MetricLabel(f"pass_depth{suffix}", member=member, meaning=meaning))
    depth, deepest = pass_depth(turns), turns[0].verdict.facts.get("overall_depth", 1)
    return (replace(each.score(depth, percent=False), ceiling=deepest) for each in labels)


def pass_depth(turns: Sequence[Record]) -> int:
    """How many levels of the dependency tree hold, from the leaves up."""
    facts = turns[0].verdict.facts
    overall: int = facts.get("overall_depth", 1)
    results = [(r.verdict.facts.get("depth", 0), r.verdict.passed) for r in turns]
    if facts.get("subset") == "repo":  # depth 0 is a leaf
        failed = [depth for depth, passed in results if not passed]
        return len({depth for depth, _ in results if depth < min(failed)}) if failed else overall
    reached = 0
    for depth, passed in results:  # depth 0 is the top function
        if not passed:
            return max(reached - (reached == overall - depth), 0)
        reached = overall - depth
    return reached


def _is_whole(turns: Sequence[Record]) -> bool:
    """Whether the last turn has a verdict, and so has every turn with a readable test."""
    if not turns:
        return False
    facts = turns[0].verdict.facts
    due = {*facts.get("tested_turns", ()), facts.get("overall_turns")}
    return due <= {record.turn for record in turns}


def _breakdowns(record: Record) -> dict[str, str]:
    """For each way to divide the problems, where this one falls."""
    facts = record.verdict.facts
    turns, depth = facts.get("overall_turns", 1), facts.get("overall_depth", 1)
    return {
        "_by_turns": str(turns),
        "_by_depth": str(depth),
        "_by_turns_per_depth": f"{turns / depth:.2f}",
    }
