import pytest
from tally.money import format_amount


@pytest.mark.parametrize(("cents", "text"), [(-5, "-0.05"), (-1250, "-12.50"), (-300, "-3.00")])
def test_a_debt_is_its_size_after_a_minus(cents, text):
    assert format_amount(cents) == text
