"""What the gate does for 30 samples."""

import random

import pytest

from pytest_ifevalcode.benchmarks.ifevalcode import IFEvalCode
from pytest_ifevalcode.config.settings import GateSettings
from pytest_ifevalcode.reports.notes import more_epochs
from pytest_ifevalcode.samples.scoring import scorer
from pytest_ifevalcode.stats.gate import decide
from tests.runs.support import exchange, marked, record, run_of, scores

from .simulation import SUITE, draw
from .support import words

five_metrics = scorer(IFEvalCode())


def suite(wrong=(), unruly=(), epochs=1):
    rates, followed = ([n not in each for n in range(30)] for each in (wrong, unruly))
    return run_of(draw(random.Random(0), rates, epochs, followed))


@pytest.mark.parametrize("epochs", [(1, 1), (1, 5), (5, 1), (2, 5), (5, 5)])
@pytest.mark.parametrize(
    "broken",
    [{"wrong": range(6)}, {"unruly": range(6)}, {"wrong": range(3), "unruly": range(3, 6)}],
)
def test_six_broken_and_none_fixed_fails_by_default(broken, epochs):
    run, baseline = suite(**broken, epochs=epochs[1]), suite(epochs=epochs[0])
    decision = decide(run, five_metrics, GateSettings(), baseline)
    assert len(decision.gated) == 5
    assert not decision.holds


def test_also_when_no_one_metric_sees_all_six():
    baseline = suite(wrong=range(3), unruly=range(3, 6))
    decision = decide(suite(range(6), range(6)), five_metrics, GateSettings(), baseline)
    assert not decision.holds
    assert "6 samples got worse and none better" in words(decision)


def test_two_samples_that_go_from_always_to_never_fail():
    assert not decide(
        suite(range(2), epochs=5), five_metrics, GateSettings(), suite(epochs=5)
    ).holds


@pytest.mark.parametrize(("most", "holds"), [(None, True), (0, False), (1, False), (2, True)])
def test_max_broken_counts_samples_whatever_was_fixed(most, holds):
    run, baseline = suite(range(2), range(2)), suite(range(10, 20))
    decision = decide(run, five_metrics, GateSettings(max_broken=most), baseline)
    assert decision.holds == holds
    assert holds or f"2 samples broke, more than the {most} allowed: 0, 1." in words(decision)


def test_a_flaky_sample_is_not_broken():
    assert decide(marked(["PFPFP"]), scores, GateSettings(max_broken=0), marked(["PPPPP"])).holds


@pytest.mark.parametrize(
    ("kept", "least", "holds"),
    [(3, None, True), (3, 90, False), (27, 90, True), (29, 100, False), (40, 100, True)],
)
def test_min_coverage(kept, least, holds):
    decision = decide(
        marked("P" * kept), scores, GateSettings(min_coverage=least), marked("P" * 30)
    )
    assert decision.holds == holds
    assert holds or f"Missing: correctness in {kept}" in words(decision)


@pytest.mark.parametrize("rest", ["skipped", "renamed"])
def test_skipped_and_new_samples_cover_nothing(rest):
    run = run_of([record(0), record(1, "S") if rest == "skipped" else record("other")])
    decision = decide(run, scores, GateSettings(min_coverage=51), marked("PP"))
    assert "covers 1 of the baseline's 2 checks (50.0%), under" in words(decision)


@pytest.mark.parametrize("rules", [GateSettings(max_broken=0), GateSettings(min_coverage=0)])
def test_both_need_a_baseline(rules):
    assert not decide(marked("P"), scores, rules).holds


def advice(run, baseline, rules=None):
    decision = decide(run, five_metrics, rules or GateSettings(), baseline)
    return " ".join(note.text for note in more_epochs(decision))


def test_a_small_run_is_told_the_epochs_and_their_cost():
    run = run_of(record(n, exchanges=[exchange(cost=0.01)]) for n in range(30))
    text = advice(run, run)
    assert "could miss a drop of 10 points" in text
    assert "--ifevalcode-epochs=2 " in text
    assert "60 replies and about $0.6000 a run" in text
    assert "temperature above 0" in text


def test_a_large_run_and_a_red_gate_get_no_advice():
    assert advice(marked("P" * 300), marked("P" * 300)) == ""
    assert advice(marked("F" * 30), marked("P" * 30)) == ""


def test_the_epochs_advised_for_the_simulated_suite_are_those_that_it_takes():
    """The simulation catches three broken samples in four runs of five with about five epochs."""
    rng, advised = random.Random(0), []
    for _ in range(21):
        baseline, run = (run_of(draw(rng, SUITE, 3)) for _ in range(2))
        need = decide(run, five_metrics, GateSettings(), baseline).shortfall
        advised.append(need.epochs if need else 3)
    assert 4 <= sorted(advised)[10] <= 6
