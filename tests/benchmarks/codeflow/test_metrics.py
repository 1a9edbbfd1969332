"""Worked examples. A turn is + if it passed, - if it failed, and . if it has no verdict."""

import pytest

from pytest_ifevalcode.benchmarks.codeflow import CodeFlow
from pytest_ifevalcode.core.checks import Verdict
from pytest_ifevalcode.core.scores import Record

from .support import cases, comp, part, repo

TEST = {comp: ("('1',)", "1"), repo: ("((1,), {})", "1")}


def scored(problem, marks, mode=(), **facts):
    checks = [(case, check) for case in cases(problem, mode=mode) for check in case.checks]
    records = [
        Record(
            *("item", case.id, "python", "correctness"),
            Verdict("passed" if mark == "+" else "failed", facts={**check.facts, **facts}),
            *({"correctness": len(case.checks)}, "", ""),
            variant=case.variant,
            turn=check.turn,
        )
        for (case, check), mark in zip(checks, marks, strict=True)
        if mark != "."
    ]
    return {each.metric: each.earned / each.possible for each in CodeFlow().scores(records)}


def tree(subset, *depths):
    return subset(*(part(f"f{n}", TEST[subset], depth=depth) for n, depth in enumerate(depths)))


@pytest.mark.parametrize(
    ("marks", "depth"),
    [("++++", 3), ("+++-", 2), ("++-+", 1), ("+-++", 0), ("-+++", 0)],
)
def test_pass_depth_of_one_tree_is_the_same_in_both_directions(marks, depth):
    assert scored(tree(comp, 2, 2, 1, 0), marks)["pass_depth"] == depth
    assert scored(tree(repo, 0, 0, 1, 2), marks)["pass_depth"] == depth


def test_a_leaf_that_comes_late():
    # Comp keeps the authors' formula, which looks only at the last turn passed.
    assert scored(tree(comp, 2, 1, 2, 0), "++-+")["pass_depth"] == 2
    assert scored(tree(repo, 0, 1, 0, 2), "++-+")["pass_depth"] == 0
    assert scored(tree(repo, 0, 1, 0, 2), "+-++")["pass_depth"] == 1


def test_breakdowns_and_the_first_failing_turn():
    assert scored(tree(repo, 0, 0, 1), "+--") == {
        "correctness": 0,
        **{
            metric + group: 0
            for metric in ("pass@1", "pass_depth")
            for group in ("", "_by_turns:3", "_by_depth:2", "_by_turns_per_depth:1.50")
        },
        "first_failing_turn:1": 0,
        "first_failing_turn:2": 1,
        "first_failing_turn:3": 0,
        "turn:1": 1,
        "turn:2": 0,
        "turn:3": 0,
    }


def test_the_gap_needs_both_modes():
    problem, both = tree(comp, 1, 0), ("multi-turn", "single-turn")
    found = scored(problem, "-++", both)
    assert (found["correctness"], found["mode:single-turn"], found["mode:gap"]) == (0, 1, 1)
    assert scored(problem, "++-", both)["mode:gap"] == -1
    alone = scored(problem, "+", ("single-turn",))
    assert alone["pass@1"] == 1 and not {"mode:gap", "pass_depth"} & alone.keys()


def test_a_problem_counts_only_with_its_last_turn_and_all_that_have_tests():
    assert "pass@1" not in scored(tree(repo, 0, 1), ".+")
    assert "pass@1" not in scored(repo(part("f", TEST[repo]), part("g", depth=1)), "+.")
    found = scored(repo(part("f"), part("g", TEST[repo], depth=1)), ".+")
    assert (found["pass@1"], found["pass_depth"]) == (1, 2)


def test_reuse_counts_only_dependencies_that_an_earlier_turn_wrote():
    top = part("h", TEST[repo], depth=1, dependencies=["f", "g", "h", "elsewhere"])
    assert scored(repo(part("f"), part("g"), top), "..+", reused=["g"])["dependency_reuse"] == 0.5
