import itertools
import random

import numpy
import pytest
from pytest import approx
from statsmodels.stats.multitest import multipletests

from pytest_ifevalcode.stats.family import Family
from pytest_ifevalcode.stats.significance import PermutationTest


def metric(samples, seed=0):
    """Each of these samples moves by an amount of its own, so that p-values are finely spaced."""
    rng = random.Random(seed)
    return {str(name): ([0], [rng.choice([-1, 1]) * rng.randint(1, 9)]) for name in samples}


def level(*metrics):
    return Family(map(PermutationTest, metrics)).level


def test_duplicates_and_metrics_that_cannot_fail_cost_nothing():
    one, other = metric(range(40)), metric(range(20, 60))
    assert level(one, one, one, metric(range(3)), {}) == 0.05
    assert level(one, one, other, other) == level(one, other) < 0.05


def test_independent_metrics_get_about_sidaks_level():
    _, _, sidak, _ = multipletests([0.5] * 3, 0.05)
    assert level(*(metric(range(n, n + 40), n) for n in (0, 40, 80))) == approx(sidak, rel=0.03)


def test_metrics_that_move_together_cost_less():
    shared = metric(range(40))
    bonferronis = 0.05 / 5
    assert level(*(shared | metric([f"own {n}"], n) for n in range(5))) > 2.5 * bonferronis


@pytest.mark.parametrize("seed", range(4))
def test_of_all_permutations_at_most_one_in_twenty_fails(seed):
    rng = numpy.random.RandomState(seed)
    gains = rng.randint(-3, 4, 14) + rng.randint(-2, 3, (4, 14))
    found = level(
        *({str(n): ([0], [gain]) for n, gain in enumerate(row.tolist())} for row in gains)
    )
    sums = gains @ numpy.array(list(itertools.product((-1, 1), repeat=14))).T
    p_values = [numpy.searchsorted(numpy.sort(row), row, "right") / len(row) for row in sums]
    assert 0.025 < numpy.mean(numpy.min(p_values, axis=0) <= found) <= 0.05
