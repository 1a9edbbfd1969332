import pytest
from tally.money import parse_amount


@pytest.mark.parametrize(("text", "cents"), [("1.5", 150), ("1.05", 105), ("0.29", 29)])
def test_one_or_two_decimals(text, cents):
    assert parse_amount(text) == cents


@pytest.mark.parametrize("text", ["1.234", "-1.00", "1.", ".5", "", "1_000", "1.-5"])
def test_anything_else_is_refused(text):
    with pytest.raises(ValueError):
        parse_amount(text)
