import pytest

from .simulation import LEVELLED, SUITE, THREE_BREAK, THREE_SWAP, red_share, small_red_share


@pytest.mark.parametrize(("samples", "trials"), [(100, 300), (200, 200), (810, 150)])
def test_noise_rarely_turns_the_gate_red(samples, trials):
    assert red_share(samples, 0, trials) <= 0.05


def test_a_drop_of_five_points_is_caught():
    assert red_share(810, 0.05, 60) >= 0.9


def test_three_broken_samples_of_thirty_are_caught():
    assert small_red_share(THREE_BREAK, (5, 5), 200) >= 0.75


@pytest.mark.parametrize(
    ("rates", "epochs"),
    [(SUITE, (5, 5)), (SUITE, (5, 2)), (SUITE, (1, 5)), (THREE_SWAP, (5, 5)), (LEVELLED, (10, 2))],
    ids=["same", "fewer epochs", "more epochs", "swapped", "levelled with fewer epochs"],
)
def test_a_small_suite_whose_mean_stays_is_rarely_red(rates, epochs):
    assert small_red_share(rates, epochs, 200) <= 0.05
