"""The ways in which a gate could hold without having tested anything."""

from dataclasses import replace

import pytest

from pytest_ifevalcode.config.settings import GateSettings
from pytest_ifevalcode.core.checks import Origin, Verdict
from pytest_ifevalcode.runs.pairing import named_as_run
from pytest_ifevalcode.stats.gate import decide
from tests.runs.support import BOTH, marked, record, run_of, scores

from .support import words


@pytest.mark.parametrize(
    ("before", "after", "rules", "holds"),
    [
        ("F" * 12, "F" * 12, GateSettings(), False),
        ("F" * 12, "P" * 12, GateSettings(), False),
        ("F" * 12, "F" * 12, GateSettings(min_coverage=100, max_broken=0), False),
        ("F" * 200, "F" * 200, GateSettings(max_drop=10, rule_out_drop=True), False),
        ("PF" * 6, "PF" * 6, GateSettings(max_drop=50), False),
        ("PF" * 6, "PF" * 6, GateSettings(max_drop=49), True),
        ("PF" * 6, "F" * 12, GateSettings(max_drop=100), True),
        ("PF" * 6, "PF" * 6, GateSettings(max_drop=50, max_broken=0), True),
        ("F" * 12, "P" * 12, GateSettings([("correctness", 50)]), True),
        ("F" * 12, "P" * 12, GateSettings(rule_out_drop=True), True),
    ],
)
def test_a_gate_that_could_not_have_failed(before, after, rules, holds):
    decision = decide(marked(after), scores, rules, marked(before))
    assert decision.holds == holds
    assert ("No run could have failed" in words(decision)) != holds


@pytest.mark.parametrize("passes", range(1, 8))
def test_losing_everything_fails_however_small_the_baseline(passes):
    baseline = marked("P" * passes + "FFF")
    assert decide(baseline, scores, GateSettings(), baseline).holds
    assert not decide(marked("F" * (passes + 3)), scores, GateSettings(), baseline).holds


def both(correct):
    marks = {"correctness": "P" * correct + "F" * (12 - correct), "instruction": "P" * 12}
    records = []
    for kind, row in marks.items():
        records += [record(n, mark, kind, case_checks=BOTH) for n, mark in enumerate(row)]
    return run_of(records)


def test_one_lost_sample_is_noise_where_the_gate_can_see():
    assert decide(both(0), scores, GateSettings(), both(1)).holds


def test_a_score_that_judging_again_sinks_is_not_excused_by_the_others():
    decision = decide(both(0), scores, GateSettings(), both(0), saved=both(12))
    assert not decision.holds
    assert "correctness could not have dropped" in words(decision)
    assert decide(both(0), scores, GateSettings(), both(0), saved=both(0)).holds


@pytest.mark.parametrize(
    ("before", "fields", "rules", "holds"),
    [
        ("PPP", {"whole": True}, GateSettings(), False),
        ("PPF", {"whole": True}, GateSettings(), True),
        ("PPP", {"whole": False}, GateSettings(), True),
        ("PPP", {"whole": True, "shard": [1, 2]}, GateSettings(), True),
        ("PPP", {"whole": True, "options": {"limit": 2}}, GateSettings(), True),
        (
            "PPP",
            {"whole": True, "options": {"mode": (), "follow_up": False}},
            GateSettings(),
            False,
        ),
        ("PPP", {"whole": True}, GateSettings(min_coverage=60), True),
    ],
)
def test_a_deleted_sample_is_told_from_one_that_is_left_out(before, fields, rules, holds):
    assert decide(marked("PP", **fields), scores, rules, marked(before)).holds == holds


def with_rules(definitions):
    fields = {"check": "instruction", "origin": Origin.RULE_FILE}
    return run_of(record(1, rule=name, definition=what, **fields) for name, what in definitions)


@pytest.mark.parametrize(
    ("now", "names"),
    [
        ([("b", "x"), ("a", "y")], ["b", "a"]),
        ([("c", "x"), ("a", "z"), ("b", "y")], ["c", "b"]),
        ([("a", "edited"), ("c", "other")], ["a", "b"]),
        ([("b", "x")], ["b", "b (of the baseline)"]),
    ],
)
def test_a_rule_is_paired_by_what_it_checks_before_its_name(now, names):
    paired = named_as_run(with_rules([("a", "x"), ("b", "y")]), with_rules(now))
    assert [line.rule for line in paired.records] == names


def test_a_follow_up_is_renamed_with_its_rule():
    baseline = with_rules([("a", "x")])
    fields = {"origin": Origin.FOLLOW_UP, "variant": "after-a", "turn": 2}
    fields["verdict"] = Verdict("passed", facts={"first_variant": ""})
    baseline.records += [record(1, **fields), record(1, check="instruction", rule="a", **fields)]
    paired = named_as_run(baseline, with_rules([("b", "x")]))
    names = [(line.variant, line.rule) for line in paired.records]
    assert names == [("", "b"), ("after-b", None), ("after-b", "b")]


@pytest.mark.parametrize(("sandbox", "changed"), [("auto", False), ("docker", True)])
def test_a_run_from_the_cache_has_no_other_sandbox(sandbox, changed):
    baseline = marked("P", sandbox="bubblewrap")
    decision = decide(replace(baseline, sandbox=sandbox), scores, GateSettings(), baseline)
    assert bool(decision.comparison.differences) == changed
