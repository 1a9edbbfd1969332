import random
from dataclasses import replace
from pathlib import Path

import pytest
from pytest import approx

from pytest_ifevalcode.core.errors import InputError
from pytest_ifevalcode.core.scores import MetricLabel
from pytest_ifevalcode.reports.view import ChangesView
from pytest_ifevalcode.runs.file import read_run, write_run
from pytest_ifevalcode.stats.change import pair_metrics
from pytest_ifevalcode.stats.comparison import Difference, compare
from pytest_ifevalcode.stats.metrics import Metric
from pytest_ifevalcode.stats.power import detectable_drop
from tests.runs.support import exchange, marked, record, run_of, scores


def change_of(before, after, name="correctness"):
    return compare(marked(before), marked(after), scores).metrics[name]


def test_only_common_items_are_compared():
    baseline = marked("PPFPP")
    run = run_of([record(2), record(1, "F"), record(0), record(3, "S"), record(9, "F")])
    comparison = compare(baseline, run, scores)
    assert (comparison.samples, comparison.baseline_samples, comparison.new_items) == (3, 5, 1)
    assert [pair.item for pair in comparison.broke] == ["ifevalcode::test_correctness[python-1]"]
    assert [pair.item for pair in comparison.fixed] == ["ifevalcode::test_correctness[python-2]"]
    change = comparison.metrics["correctness"]
    assert (change.before.value, change.after.value) == (2 / 3, 2 / 3)


def test_a_change_in_pass_or_fail():
    change = change_of("P" * 60 + "F" * 40, "F" * 8 + "P" * 53 + "F" * 39)
    assert (change.broke, change.fixed, change.p_value) == (8, 1, 10 / 512)
    assert change.difference == approx(-0.07) == -change.drop
    assert change.interval == approx((-0.1338, -0.0010), abs=0.002)


@pytest.mark.parametrize("noise", [0, 3, 20])
def test_the_detectable_drop_is_where_the_test_turns(noise):
    def with_drop(samples):
        kept = 100 - noise - samples
        after = "P" * kept + "F" * (100 - kept) + "P" * noise + "F" * (100 - noise)
        return change_of("P" * 100 + "F" * 100, after)

    samples = round(detectable_drop(with_drop(0), 0.02) * 200)
    assert with_drop(samples).p_value <= 0.02 < with_drop(samples - 1).p_value


@pytest.mark.parametrize("marks", ["PPPP", "P" * 4 + "F" * 96])
def test_no_drop_is_detectable_with_too_little_to_lose(marks):
    assert detectable_drop(change_of(marks, marks)) is None


@pytest.mark.parametrize(("broke", "fixed"), [(0.03, 0), (0.05, 0.05), (0.3, 0.1)])
def test_the_interval_covers_the_true_change(broke, fixed):
    rng = random.Random(1)
    covered = 0
    for _ in range(300):
        moves = rng.choices([(1, 0), (0, 1), (1, 1)], [broke, fixed, 1 - broke - fixed], k=50)
        sides = ({n: [(move[side], 1)] for n, move in enumerate(moves)} for side in (0, 1))
        low, high = pair_metrics(*(Metric(MetricLabel("m"), side) for side in sides)).interval
        covered += low <= fixed - broke <= high
    assert covered / 300 >= 0.93


def test_each_draw_of_a_sample_is_evidence():
    assert change_of(["PPPPP"] * 2, ["FFFFF"] * 2).p_value == approx(1 / 252**2)


def test_against_a_single_draw_a_sample_counts_once():
    assert change_of(["P"] * 3, ["F" * 10] * 3).p_value == 1 / 8


def test_samples_that_plainly_broke_are_told_from_flaky_ones():
    before = ["PPPPP", "PPPPP", "PPPPP", "PFPFP", "FFFFF", "PPPPP", "FFFFF"]
    after = ["FFFFF", "FFPFF", "PFPFF", "FPFPP", "PPPPF", "PPPPP", "FFFFF"]
    comparison = compare(marked(before), marked(after), scores)
    assert comparison.broken_samples == ["0", "1"]
    assert [pair.tally for pair in comparison.broke] == ["5/5 -> 0/5", "5/5 -> 1/5"]
    assert [pair.tally for pair in comparison.flaky] == ["5/5 -> 2/5", "3/5 -> 3/5"]
    assert [pair.tally for pair in comparison.fixed] == ["0/5 -> 4/5"]


def test_runs_may_have_different_epochs():
    comparison = compare(marked("P" * 30), marked(["PFFF"] * 30), scores)
    change = comparison.metrics["correctness"]
    assert (change.difference, change.broke) == (-0.75, 30)
    assert change.p_value == approx(0.4**30, abs=1e-9)
    assert comparison.differences == [Difference("epochs", 1, 4)]
    assert comparison.flaky[0].item == "ifevalcode::test_correctness[python-0-2]"


def test_rare_passes_missed_by_fewer_epochs_are_not_a_drop():
    before, after = ["P" + "F" * 19] * 8, ["FF"] * 8
    assert change_of(before, after).p_value == approx((20 / 22) ** 8)
    assert change_of(before, after, "pass@2").p_value == approx((20 / 22) ** 8)


def test_a_ratio_can_worsen_through_what_was_possible():
    before = Metric(MetricLabel("m"), {n: [(1, 4)] for n in range(6)}, higher_is_better=False)
    after = Metric(MetricLabel("m"), {n: [(1, 2)] for n in range(6)}, higher_is_better=False)
    change = pair_metrics(before, after)
    assert (change.drop, change.broke, change.p_value) == (0.25, 6, 1 / 64)


def test_it_says_what_changed():
    baseline = run_of(
        [record(1, exchanges=[exchange("old")]), record(2)],
        model={"model": "a", "parameters": {"temperature": 0}},
        limits={"timeout": 30},
    )
    run = run_of(
        [record(1, exchanges=[exchange("new")]), record(2, sample_hash="edited")],
        model={"model": "b", "parameters": {"temperature": 0.5}, "system_prompt": "Be\nbrief."},
        limits={"timeout": 5},
    )
    changes = ChangesView.of(compare(baseline, run, scores))
    assert [note.text for note in changes.coverage if note.indent] == [
        "timeout: 30 -> 5",
        "model: a -> b",
        "temperature: 0 -> 0.5",
        "system_prompt: not set -> Be brief.",
        "prompts: changed in 1 sample",
        "samples: 1 edited",
    ]


def test_saving_changes_nothing(tmp_path):
    run = run_of([record(1, exchanges=[exchange()])], options={"languages": ("java",), "param": ()})
    assert compare(read_run(write_run(tmp_path / "a", run)), run, scores).differences == []


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"benchmark": "other"}, "its benchmark is other"),
        ({"records": [record(0, check_hash="old")]}, "the check has changed in 1 item"),
        ({"selected": 2}, "it is incomplete"),
    ],
)
def test_verdicts_that_mean_something_else_are_refused(fields, cause):
    run = marked("P", toolchains={"java": "new"})
    baseline = replace(run, path=Path("my base.jsonl"), **fields)
    with pytest.raises(InputError, match=cause) as refusal:
        compare(baseline, run, scores)
    mendable = "benchmark" not in fields
    assert str(refusal.value).endswith("ifevalcode update 'my base.jsonl'") == mendable


def test_a_changed_check_is_found_across_epochs():
    baseline = run_of([record(0, check_hash="old")])
    with pytest.raises(InputError, match="the check has changed"):
        compare(baseline, marked(["PP"]), scores)


def test_toolchains_and_checks_that_only_one_run_has_do_not_matter():
    baseline = run_of([record(0), record(1, check_hash="old")], toolchains={"java": "a"})
    assert compare(baseline, marked("P", toolchains={"php": "b"}), scores).items == 1
