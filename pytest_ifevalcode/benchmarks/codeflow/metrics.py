"""One problem's scores, from the facts on its records."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...core.scores import CORRECTNESS, Label, Record, Score

SINGLE_TURN = "single-turn"


def scores(records: Sequence[Record]) -> Iterator[Score]:
    turns = sorted((r for r in records if r.variant != SINGLE_TURN), key=lambda r: r.turn or 0)
    single = next((r.verdict.passed for r in records if r.variant == SINGLE_TURN), None)
    multi = all(r.verdict.passed for r in turns) if _is_whole(turns) else None
    passed = multi if turns else single
    if passed is not None:
        yield CORRECTNESS.score(passed)
        yield Label.pass_at_1().score(passed)
        for suffix, member in _breakdowns(records[0]).items():
            yield Label.pass_at_1(suffix=suffix, member=member).score(passed)
    if multi is not None:
        depth = pass_depth(turns)
        yield Label("pass_depth", headline=True).score(depth, percent=False)
        for suffix, member in _breakdowns(turns[0]).items():
            yield Label(f"pass_depth{suffix}", member=member).score(depth, percent=False)
        first = next((record.turn for record in turns if not record.verdict.passed), None)
        for record in turns:
            label = Label("first_failing_turn", member=str(record.turn))
            yield label.score(record.turn == first, higher_is_better=False)
    if multi is not None and single is not None:
        yield Label("mode", member="multi-turn").score(multi)
        yield Label("mode", member=SINGLE_TURN).score(single)
        yield Label("mode", member="gap").score(single - multi, higher_is_better=False)
    for record in turns:
        facts = record.verdict.facts
        yield Label("turn", member=str(record.turn)).score(record.verdict.passed)
        if given := facts.get("dependencies"):
            reused = facts.get("reused", ())
            yield Label("dependency_reuse", headline=True).score(len(reused), len(given))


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
