import itertools
import math
import random

import numpy
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from statsmodels.stats import contingency_tables

from pytest_ifevalcode.stats.significance import PermutationTest, fisher, mcnemar

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=50)


def permuted(samples):
    return PermutationTest({str(number): draws for number, draws in enumerate(samples)})


def sign_flip(gains):
    """One draw in each run."""
    return permuted(([0], [gain]) for gain in gains).p_value


@seeded
@given(st.integers(1, 3000), st.integers(0, 3000))
def test_mcnemar_agrees_with_scipy_and_statsmodels(broke, fixed):
    p_value = mcnemar(broke, fixed)
    assert p_value == approx(stats.binomtest(fixed, broke + fixed, alternative="less").pvalue)
    assert sign_flip([-1] * broke + [0] + [1] * fixed) == approx(p_value)
    if broke > fixed:
        both_sides = contingency_tables.mcnemar([[0, broke], [fixed, 0]], exact=True).pvalue
        assert p_value == approx(both_sides / 2)


def test_no_change_is_no_evidence():
    assert (
        mcnemar(0, 0)
        == sign_flip([0, 0])
        == sign_flip([])
        == permuted([([1], [1, 1])]).p_value
        == 1
    )


@seeded
@given(st.lists(st.integers(-12, 12), min_size=2, max_size=10), st.sampled_from([1, 3, 7, 12]))
def test_sign_flip_agrees_with_scipy(steps, draws):
    expected = stats.permutation_test(
        [steps], numpy.sum, permutation_type="samples", alternative="less"
    ).pvalue
    assert sign_flip(step / draws for step in steps) == approx(expected)


def test_sign_flip_on_many_samples_agrees_with_a_full_convolution():
    rng = random.Random(1)
    steps = [rng.choice([-4, -2, -1, -1, 0, 1, 2, 2, 3]) - (n < 300) for n in range(8100)]
    chances = numpy.ones(1)
    for size in range(1, 6):
        tosses = sum(abs(step) == size for step in steps)
        term = numpy.zeros(size * tosses + 1)
        term[::size] = stats.binom.pmf(range(tosses + 1), tosses, 0.5)
        chances = numpy.convolve(chances, term)
    expected = chances[: sum(step for step in steps if step > 0) + 1].sum()
    assert 0 < expected < 0.5
    assert sign_flip(step / 5 for step in steps) == approx(expected)


@pytest.mark.parametrize("samples", [300, 3000])
def test_sign_flip_on_uneven_values_is_near_the_normal_curve(samples):
    rng = random.Random(samples)
    gains = [rng.uniform(-1, 0.95) for _ in range(samples)]
    expected = stats.norm.cdf(sum(gains) / math.hypot(*gains))
    assert sign_flip(gains) == approx(expected, abs=0.02)


draws = st.lists(st.sampled_from([0, 0.25, 1]), min_size=1, max_size=3)


@seeded
@given(st.lists(st.tuples(draws, draws), max_size=3))
def test_it_agrees_with_dealing_every_hand(samples):
    def gains(old, new):
        for hand in itertools.combinations(old + new, len(new)):
            yield sum(hand) / len(new) - (sum(old + new) - sum(hand)) / len(old)

    sums = [sum(deal) for deal in itertools.product(*(gains(*each) for each in samples))]
    observed = sum(numpy.mean(new) - numpy.mean(old) for old, new in samples)
    test = permuted(samples)
    assert test.raw_p_value == approx(numpy.mean([each <= observed + 1e-9 for each in sums]))
    assert test.p_value >= min(test.raw_p_value, 0.3)


tallies = st.integers(1, 20).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))


@seeded
@given(tallies, tallies)
def test_one_sample_agrees_with_scipys_fisher(before, after):
    table = [[passes, draws - passes] for passes, draws in (after, before)]
    assert fisher(before, after) == approx(stats.fisher_exact(table, alternative="less").pvalue)


def strata(count, epochs):
    rng = random.Random(count)
    rates = [rng.random() for _ in range(count)]
    return [
        [[int(rng.random() < rate * share) for _ in range(epochs)] for share in (1, 0.95)]
        for rate in rates
    ]


def test_several_draws_agree_with_scipys_hypergeometric_laws():
    samples, chances = strata(30, 5), numpy.ones(1)
    for old, new in samples:
        chances = numpy.convolve(chances, stats.hypergeom.pmf(range(6), 10, sum(old + new), 5))
    expected = chances[: sum(sum(new) for _, new in samples) + 1].sum()
    assert 0.001 < expected < 0.999
    assert permuted(samples).p_value == approx(expected)


def test_many_samples_are_near_statsmodels_mantel_haenszel():
    samples = strata(200, 5)
    tables = [[[sum(run), 5 - sum(run)] for run in pair] for pair in samples]
    both_sides = contingency_tables.StratifiedTable(tables).test_null_odds(correction=True).pvalue
    assert permuted(samples).p_value == approx(both_sides / 2, rel=0.05)
