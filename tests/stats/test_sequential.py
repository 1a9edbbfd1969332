import random
from dataclasses import replace
from statistics import NormalDist

import numpy as np
import pytest

from pytest_ifevalcode.config.settings import GateSettings
from pytest_ifevalcode.reports.view import GateView
from pytest_ifevalcode.stats import retest
from pytest_ifevalcode.stats.gate import decide
from pytest_ifevalcode.stats.metrics import measure
from pytest_ifevalcode.stats.sequential import (
    LOOK_ALLOWANCES,
    RETEST_ALLOWANCE,
    DrawsWanted,
    examine,
)
from tests.runs.support import marked, scores

from .auto_simulation import AGAINST, CASES, every_draw, simulate
from .simulation import _scorer
from .support import words

SOUND = ["PPPPP"] * 30


def auto(marks):
    return marked(marks, epochs=1, auto="run")


@pytest.mark.parametrize("stored", [5, AGAINST])
def test_the_simulation_in_small(stored):
    unchanged = simulate(*CASES["no change"], stored, 20)
    assert unchanged.red <= 0.05
    assert unchanged.draws < 90
    assert simulate(*CASES["swapped"], stored, 10).red <= 0.1
    assert simulate(*CASES["three break"], stored, 10).red >= 0.9
    assert simulate(*CASES["spread drop"], stored, 10).red >= 0.7


@pytest.mark.parametrize("stored", [1, 2, 5, AGAINST])
@pytest.mark.parametrize("case", ["swapped", "three break"])
def test_drawing_round_by_round_decides_as_the_simulation_does(case, stored):
    whole_baseline, whole_run = every_draw(random.Random(stored or 0), *CASES[case], stored)
    counts = {record.sample: 1 for record in whole_run.records}

    def so_far(run):
        records = [record for record in run.records if record.epoch <= counts[record.sample]]
        return replace(run, records=records, selected=len(records)) if run.auto else run

    while True:
        baseline, run = so_far(whole_baseline), so_far(whole_run)
        wanted = examine(baseline, run, _scorer, GateSettings())
        if not isinstance(wanted, DrawsWanted):
            break
        counts |= dict.fromkeys(wanted.samples, wanted.draws)
    decision = decide(run, _scorer, GateSettings(), baseline)
    assert decision.sequential.used == counts
    assert words(decision) == words(decide(whole_run, _scorer, GateSettings(), whole_baseline))


def test_a_quiet_suite_is_drawn_once():
    decision = decide(auto("P" * 30), scores, GateSettings(), marked(SOUND))
    assert decision.holds
    assert "The gate took 30 draws" in words(decision)


@pytest.mark.parametrize(("sound", "detects"), [(2, "50.0"), (18, "10.0")])
def test_the_table_of_a_red_gate_agrees_with_its_verdict(sound, detects):
    base = marked(["PPPPP"] * (2 + sound), epochs=1, auto="both")
    run = marked(["FFFFF"] * 2 + ["PPPPP"] * sound, epochs=1, auto="both")
    decision = decide(run, scores, GateSettings(), base)
    assert "2 samples broke and none" in words(decision)
    assert "not noise" in words(decision)
    changes = GateView.of(decision).changes
    assert {row[0]: row[-1] for row in changes.rows}["correctness"] == detects
    (note,) = changes.table_notes
    assert "The interval includes 0 for overall_accuracy, correctness" in note.text


def test_a_drop_that_the_interval_shows_too_needs_no_remark():
    decision = decide(auto("F" * 20 + "P" * 10), scores, GateSettings(), marked(SOUND))
    assert not decision.holds
    assert GateView.of(decision).changes.table_notes == []


@pytest.mark.parametrize(("later", "holds"), [("PPPP", True), ("FFFF", False)])
def test_an_unlucky_first_draw_of_a_small_base_decides_nothing(later, holds):
    base = marked(["FPPPP"] * 3, epochs=1, auto="both")
    run = marked([f"F{later}"] * 3, epochs=1, auto="both")
    decision = decide(run, scores, GateSettings(), base)
    assert decision.holds == holds
    assert "No run could have failed" not in words(decision)


def test_a_large_base_in_which_nothing_passes_is_not_drawn_again():
    run = marked("F" * 30, epochs=1, auto="both")
    assert "No run could have failed" in words(decide(run, scores, GateSettings(), run))


def test_further_draws_count_in_no_score():
    metric = measure(auto(["FFFFF", "FPP", "P", "P"]), scores)["correctness"]
    plain = measure(marked("FFPP"), scores)["correctness"]
    assert (metric.value, metric.interval) == (0.5, plain.interval)


def test_a_fluke_is_not_listed_as_broken():
    run = auto(["FPPPP", *SOUND[1:]])
    decision = decide(run, scores, GateSettings(max_broken=0), marked(SOUND))
    assert decision.holds
    assert decision.sequential.used["0"] == 3


def test_a_fixed_sample_makes_up_for_a_broken_one():
    baseline = marked([*SOUND[:28], "FFFFF", "FFFFF"])
    broken = ["FFFFF", "FFFFF", *SOUND[:26]]
    assert not decide(auto([*broken, "FFFFF", "FFFFF"]), scores, GateSettings(), baseline).holds
    assert decide(auto([*broken, "PPPPP", "PPPPP"]), scores, GateSettings(), baseline).holds


def test_an_allowed_drop_is_allowed():
    run = auto(["FFFFF"] * 3 + SOUND[3:])
    assert decide(run, scores, GateSettings(max_drop=15), marked(SOUND)).holds
    assert not decide(run, scores, GateSettings(max_drop=5), marked(SOUND)).holds


def test_a_run_that_lacks_the_draws_for_this_baseline_does_not_hold():
    decision = decide(auto("FF" + "P" * 28), scores, GateSettings(), marked(SOUND))
    assert not decision.holds
    assert "undecided: it needs 2 draws of 2 samples" in words(decision)


def test_the_retest_is_set_against_coin_tosses():
    assert retest.p_value([1], 1, (4, 4)) == pytest.approx(1 / 256)
    assert retest.p_value([0.75], 1, (4, 4)) == pytest.approx(9 / 256)
    assert retest.p_value([], 5, (4, 4)) == 1


@pytest.mark.parametrize("stored", [1, 5, 100, AGAINST])
def test_all_the_looks_together_keep_to_five_percent(stored):
    """With normal scores, and a gate that never stops early for want of a drop."""
    noise = np.random.default_rng(0).normal(size=(2, 200_000, len(LOOK_ALLOWANCES)))
    draws = np.array(list(LOOK_ALLOWANCES))
    run, baseline = noise.cumsum(axis=2) / draws
    if stored:
        baseline = noise[1, :, :1] / np.sqrt(stored)
    z_scores = (baseline - run) / np.sqrt(1 / draws + 1 / (stored or draws))
    limits = [NormalDist().inv_cdf(1 - allowance) for allowance in LOOK_ALLOWANCES.values()]
    assert (z_scores > limits).any(axis=1).mean() + RETEST_ALLOWANCE < 0.05
