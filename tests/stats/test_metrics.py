import itertools
import random
from dataclasses import replace

import pytest
from pytest import approx
from statsmodels.stats.proportion import proportion_confint

from pytest_ifevalcode.core.scores import MetricLabel, Score
from pytest_ifevalcode.stats.metrics import Metric, clustered_interval, measure, pass_at_k
from tests.runs.support import marked, record, run_of, scores


def test_the_scorer_sees_each_draw_of_a_sample_once_with_only_verdicts_on_the_model():
    seen = []
    run = run_of(
        [
            record(1, variant="a"),
            record(2, "S"),
            record(1, "F", variant="a", epoch=2),
            record(1, "F", variant="b"),
            record(1, "E", variant="c"),
        ]
    )
    measure(run, lambda records: seen.append([(x.epoch, x.variant) for x in records]) or ())
    assert seen == [[(1, "a"), (1, "b")], [(2, "a")]]


@pytest.mark.parametrize(("passed", "total"), [(0, 1), (0, 40), (3, 10), (312, 810), (40, 40)])
def test_intervals_agree_with_statsmodels(passed, total):
    metric = measure(marked("P" * passed + "F" * (total - passed)), scores)["correctness"]
    assert (metric.earned, metric.possible, metric.value) == (passed, total, passed / total)
    assert metric.interval == approx(proportion_confint(passed, total, method="wilson"))
    low, high = clustered_interval([draws[0] for draws in metric.samples.values()], 0, 1)
    expected = proportion_confint(passed, total, method="agresti_coull")
    assert (max(low, 0), min(high, 1)) == approx(expected)


@pytest.mark.parametrize("marks", ["P" * 7 + "F" * 13, "P" * 20, "F" * 20])
def test_repeating_the_same_draws_adds_no_certainty(marks):
    once = measure(marked(marks), scores)["correctness"].interval
    often = measure(marked(mark * 10 for mark in marks), scores)["correctness"].interval
    assert often[0] <= once[0] and once[1] <= often[1]
    assert often == approx(once, abs=0.04)


@pytest.mark.parametrize("samples", [10, 60])
@pytest.mark.parametrize(("a", "b"), [(0.02, 0.98), (0.35, 0.65), (7, 13), (0.95, 0.05)])
def test_clustered_intervals_cover_the_truth(samples, a, b):
    rng = random.Random(1)
    covered = 0
    for _ in range(300):
        rates = (rng.betavariate(a, b) for _ in range(samples))
        draws = {n: [(rng.random() < rate, 1) for _ in range(4)] for n, rate in enumerate(rates)}
        low, high = Metric(MetricLabel("m"), draws).interval
        covered += low <= a / (a + b) <= high
    assert covered / 300 >= 0.93


def test_parts_plain_numbers_and_ratios():
    def scorer(records):
        n = int(records[0].sample)
        yield from (Score("parts", part < n) for part in range(4))
        yield Score("depth", n + 2, percent=False)
        yield Score("regression", *[(-1, 0), (-1, 0), (1, 1), (0, 1)][n], higher_is_better=False)
        yield Score("nothing", 0, 0)

    metrics = measure(marked("PPPP"), scorer)
    assert [each.value for each in metrics.values()] == [6 / 16, 3.5, -0.5, None]
    assert metrics.pop("nothing").interval is None
    for metric in metrics.values():
        assert metric.interval[0] < metric.value < metric.interval[1]


def test_pass_at_k_of_right_wrong_wrong_wrong():
    metrics = measure(marked(["PFFF"]), scores)
    for prefix in ("", "correctness_", "python_overall_accuracy_"):
        assert [metrics[f"{prefix}pass@{k}"].value for k in (1, 2, 3, 4)] == [0.25, 0.5, 0.75, 1]
    assert [name for name, each in metrics.items() if each.label.headline] == [
        "overall_accuracy",
        "correctness",
    ]


@pytest.mark.parametrize(
    ("name", "label", "at_2"),
    [
        ("style", MetricLabel("style", headline=True), "style_pass@2"),
        ("java_style", MetricLabel("style", "java"), "java_style_pass@2"),
        ("elixir_style", MetricLabel("style", "elixir"), "elixir_style_pass@2"),
        ("rule:a:b", MetricLabel("rule", member="a:b"), "rule:a:b_pass@2"),
        ("java_rule:", MetricLabel("rule", "java", ""), "java_rule:_pass@2"),
        ("pass@10", MetricLabel("pass@10"), "pass@10_pass@2"),
        ("a_pass@1_b:3", MetricLabel.pass_at_1("a_", "_b", "3"), "a_pass@2_b:3"),
    ],
)
def test_a_bare_name_says_what_its_metric_is(name, label, at_2):
    run = run_of(record(1, language="elixir", epoch=epoch) for epoch in (1, 2))
    metrics = measure(run, lambda _: [Score(name, 1)])
    assert metrics[name].label == label
    assert metrics[at_2].source == name


def test_a_label_counts_over_its_name_until_the_score_is_renamed():
    score = MetricLabel("java_like").score(1)
    metrics = measure(marked("P"), lambda _: [score, replace(score, metric="old:like")])
    assert [each.label for each in metrics.values()] == [
        score.label,
        MetricLabel("old", member="like"),
    ]


def test_pass_at_k_is_the_share_of_subsets_with_a_pass():
    for passed, k in itertools.product(range(7), range(1, 7)):
        subsets = list(itertools.combinations([1] * passed + [0] * (6 - passed), k))
        assert pass_at_k(6, passed, k) == approx(sum(map(any, subsets)) / len(subsets))


def test_pass_at_k_needs_k_draws():
    assert "pass@1" not in measure(marked("PF"), scores)
    metrics = measure(marked(["PSS", "FFF"]), scores)
    assert (metrics["pass@1"].value, metrics["pass@2"].value) == (0.5, 0)


def test_many_epochs_give_a_subset_of_k():
    names = [name for name in measure(marked(["PF" * 15]), scores) if name.startswith("pass@")]
    assert names == [f"pass@{k}" for k in (*range(1, 11), 20, 30)]


def test_a_benchmarks_own_pass_at_1_wins():
    def scorer(records):
        return [Score("correctness", True), Score("pass@1", records[0].verdict.passed)]

    metrics = measure(marked(["PFFF"]), scorer)
    assert (metrics["pass@1"].value, metrics["pass@2"].value) == (0.25, 0.5)
    assert metrics["correctness_pass@2"].value == 1
