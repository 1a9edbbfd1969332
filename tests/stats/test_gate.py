import pytest

from pytest_ifevalcode.config.settings import GateSettings
from pytest_ifevalcode.core.scores import Score
from pytest_ifevalcode.reports.terminal import gate_summary
from pytest_ifevalcode.stats.gate import decide
from tests.runs.support import BOTH, marked, record, run_of, scores

from .support import words


def passing(count, of=100):
    return marked("P" * count + "F" * (of - count))


def failures(records):
    yield Score("failures", not records[0].verdict.passed, higher_is_better=False)


def test_a_score_at_its_floor_holds():
    for count in range(1, 101):
        rules = GateSettings([("correctness", count)])
        assert decide(passing(count), scores, rules).holds
        assert not decide(passing(count - 1), scores, rules).holds


def test_a_near_miss_is_not_rounded_to_the_floor():
    decision = decide(passing(2, of=3), scores, GateSettings([("python_correctness", 66.7)]))
    assert not decision.holds
    for fact in ("python_correctness", "66.67%", "66.7%"):
        assert fact in words(decision)


def test_where_less_is_better_the_bound_is_a_ceiling():
    rules = GateSettings([("failures", 29)])
    assert decide(passing(71), failures, rules).holds
    decision = decide(passing(70), failures, rules)
    assert not decision.holds
    assert "over the ceiling of 29%" in words(decision)
    assert "less is better" in words(decision)


def test_a_plain_number_is_bounded_in_its_own_unit():
    def depth(records):
        return [Score("depth", 2.5, percent=False)]

    assert decide(passing(1), depth, GateSettings([("depth", 2.5)])).holds
    assert not decide(passing(1), depth, GateSettings([("depth", 3)])).holds


@pytest.mark.parametrize(
    ("after", "rules", "holds", "reason"),
    [
        (70, GateSettings(), True, "no worse"),
        (57, GateSettings(), True, "could be noise"),
        (53, GateSettings(), False, "not noise"),
        (53, GateSettings(max_drop=7), True, "within the 7 allowed"),
        (53, GateSettings(max_drop=6.9), False, "more than the 6.9 allowed"),
        # Five broken samples give p = 1/32, and a second metric that says the same costs nothing.
        (56, GateSettings(), True, "could be noise"),
        (55, GateSettings(), False, "not noise"),
        (55, GateSettings(gate_metric=["correctness", "correctness"]), False, "not noise"),
        (60, GateSettings(max_drop=5, rule_out_drop=True), True, "is ruled out"),
        (60, GateSettings(max_drop=2, rule_out_drop=True), False, "not ruled out"),
        (57, GateSettings(max_drop=5, rule_out_drop=True), False, "not ruled out"),
        (80, GateSettings(rule_out_drop=True), True, "is ruled out"),
        (60, GateSettings([("correctness", 61)]), False, "under the floor"),
    ],
)
def test_against_a_baseline_of_60(after, rules, holds, reason):
    decision = decide(passing(after), scores, rules, passing(60))
    assert decision.holds == holds
    assert reason in words(decision)


@pytest.mark.parametrize("strict", [False, True])
def test_a_rise_is_the_regression_where_less_is_better(strict):
    rules = GateSettings(rule_out_drop=strict)
    assert not decide(passing(40), failures, rules, passing(60)).holds
    assert decide(passing(80), failures, rules, passing(60)).holds


def test_the_headline_metrics_are_gated_by_default():
    def scorer(records):
        return [*scores(records), Score("rule:style_3", 1)]

    run = run_of(record(1, "P", kind, case_checks=BOTH, epoch=n) for kind in BOTH for n in (1, 2))
    decision = decide(run, scorer, GateSettings(), run)
    assert decision.gated == ["overall_accuracy", "correctness", "instruction"]


@pytest.mark.parametrize(
    ("run", "rules", "reason"),
    [
        (marked("PE"), GateSettings(), "an error in 1 of 2 items"),
        (marked("P", selected=2), GateSettings(), "no verdict for 1 of 2 items"),
        (marked("PP", unfinished=["--lf was given"]), GateSettings(), "--lf was given"),
        (marked(""), GateSettings(), "No item was judged"),
        (marked("SS"), GateSettings(), "No item was judged"),
        (run_of([record(7)]), GateSettings(), "no samples in common"),
        (marked("PP"), GateSettings([("corectness", 0)]), "did you mean 'correctness'"),
        (marked("PP"), GateSettings([("java_correctness", 0)]), "No data in this run"),
        (marked("PP"), GateSettings(gate_metric=["instruction"]), "No data in both runs"),
    ],
)
def test_no_green_without_evidence(run, rules, reason):
    decision = decide(run, scores, rules, marked("PP"))
    assert not decision.holds
    assert reason in words(decision)
    assert gate_summary(decision, color=False, width=80).endswith("The gate does not hold.")


@pytest.mark.parametrize(
    ("rules", "baseline"), [(GateSettings([("ratio", 0)]), None), (GateSettings(), marked("P"))]
)
def test_a_metric_with_nothing_possible_is_no_evidence(rules, baseline):
    assert not decide(marked("P"), lambda _: [Score("ratio", 0, 0)], rules, baseline).holds


def test_a_drop_needs_a_baseline():
    assert not decide(marked("P"), scores, GateSettings(max_drop=2)).holds


def test_the_summary_shows_why():
    run = marked("F" * 8 + "P" * 53 + "F" * 39, model={"model": "new\x1b[2J"})
    rules = GateSettings(gate_metric=["correctness"])
    text = gate_summary(decide(run, scores, rules, passing(60, of=120)), color=False, width=80)
    assert max(map(len, text.splitlines())) <= 80
    for expected in [
        "Compared on 100 of the baseline's 120 samples",
        "model: acme/coder -> new\\x1b[2J",
        "correctness 60.0% 53.0% -7.0 -13.4 to -0.1 8/1 6.0",
        "Broke: 8 items ifevalcode::test_correctness[python-0]",
        "and 3 more Fixed: 1 item",
        "FAILS: correctness dropped by 7.0 points",
        "(p = 0.02)",
    ]:
        assert expected in " ".join(text.split())


def test_the_summary_admits_when_no_drop_could_be_seen():
    decision = decide(marked("FFF"), scores, GateSettings(), marked("PPP"))
    assert "too little data" in gate_summary(decision, color=False, width=80)
