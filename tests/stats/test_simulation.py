import pytest

from .simulation import red_share


@pytest.mark.parametrize(("samples", "trials"), [(100, 300), (200, 200), (810, 150)])
def test_noise_rarely_turns_the_gate_red(samples, trials):
    assert red_share(samples, 0, trials) <= 0.05


def test_a_drop_of_five_points_is_caught():
    assert red_share(810, 0.05, 60) >= 0.9
