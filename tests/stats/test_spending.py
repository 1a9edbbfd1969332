"""Cost and latency: the figures, their ceilings, and ranking runs by score and cost."""

import math

import numpy
import pytest
from pytest import approx

from pytest_ifevalcode.config.options import OPTIONS
from pytest_ifevalcode.config.settings import GateSettings
from pytest_ifevalcode.core.errors import InputError
from pytest_ifevalcode.stats.gate import decide
from pytest_ifevalcode.stats.metrics import measure
from pytest_ifevalcode.stats.ranking import rank
from pytest_ifevalcode.stats.spending import Spending
from tests.runs.support import BOTH, exchange, marked, record, run_of, scores


def paid(marks, cost=0.01, seconds=2.0):
    """Both checks of a sample judge one reply."""
    return run_of(
        record(n, mark, kind, case_checks=BOTH, exchanges=[exchange(cost=cost, seconds=seconds)])
        for n, mark in enumerate(marks)
        for kind in BOTH
    )


def test_a_reply_is_paid_for_once():
    spending = Spending.of(paid("PPFF"))
    assert (spending.cost, spending.cost_per_sample, spending.cost_per_pass) == (0.04, 0.01, 0.02)
    assert Spending.of(paid("FF")).cost_per_pass == math.inf


def test_latencies_agree_with_numpy():
    times = [0.5 + n**2 / 7 for n in range(30)]
    spending = Spending.of(
        run_of(record(n, exchanges=[exchange(seconds=times[n])]) for n in range(30))
    )
    found = [spending.latency_median, spending.latency_p95]
    assert found == approx(numpy.percentile(times, [50, 95]))


@pytest.mark.parametrize(
    ("run", "limit", "holds", "reason"),
    [
        (paid("PF"), "cost_per_sample=0.01", True, "is $0.01, within the ceiling of $0.01."),
        (paid("PF"), "cost_per_pass=0.019", False, "is $0.02, over the ceiling of $0.019."),
        (paid("PF"), "Latency_P95 = 1.5", False, "is 2 s, over the ceiling of 1.5 s."),
        (paid("PF", cost=0.012), "cost_per_sample=+20%", True, "the baseline's plus 20%"),
        (paid("PF", seconds=2.5), "latency_median=+20%", False, "over the ceiling of 2.4 s"),
        (paid("PF", cost=None), "cost_per_sample=9", False, "not known for this run"),
        (paid("PF", seconds=None), "latency_p95=9", False, "a reply was not timed"),
        (paid("FF"), "cost_per_pass=9", False, "nothing passed"),
    ],
)
def test_ceilings(run, limit, holds, reason):
    rules = GateSettings(fail_over=OPTIONS["fail_over"].read([limit]))
    decision = decide(run, scores, rules, paid("PF"))
    assert decision.holds == holds
    assert reason in decision.conditions[0].text


@pytest.mark.parametrize("baseline", [None, paid("P", cost=None)])
def test_a_rise_needs_the_baselines_figure(baseline):
    rules = GateSettings(fail_over=OPTIONS["fail_over"].read(["cost_per_sample=+20%"]))
    assert not decide(paid("P"), scores, rules, baseline).holds


@pytest.mark.parametrize(
    "text", ["cost=1", "latency_p95", "latency_p95=20%", "latency_p95=+2", "latency_p95=nan"]
)
def test_a_bad_ceiling_is_refused(text):
    with pytest.raises(ValueError, match=r"unknown|must"):
        OPTIONS["fail_over"].read([text])


def test_runs_are_ranked_by_score_and_then_by_cost():
    runs = [paid("PFFF"), paid("PPPF", cost=0.02), paid("PE"), paid("PPPF"), paid("FF")]
    standings = rank(runs, scores)
    assert [each.position for each in standings] == [3, 1, 0, 4, 2]
    gaps = [each.from_best and each.from_best.difference for each in standings]
    assert gaps == [None, 0, -0.5, -1, None]  # the short run is paired on its own two samples


def test_an_unknown_metric_ranks_nothing():
    with pytest.raises(InputError, match="did you mean 'correctness'"):
        rank([marked("P")], scores, "corectness")


def test_scores_by_tag_can_be_gated():
    run = run_of([record(0, tags=["API"]), record(1, "F", tags=["api", "io"]), record(2)])
    assert measure(run, scores)["correctness_by_tag:api"].value == 0.5
    assert not decide(run, scores, GateSettings([("correctness_by_tag:io", 1)])).holds
