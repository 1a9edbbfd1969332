import pytest
from tally.settle import payments


@pytest.mark.parametrize(
    "owed",
    [{"al": -5, "bo": 5}, {"al": -7, "bo": -3, "cy": 4, "di": 6, "ed": 0}, {"al": 0}],
)
def test_few_payments_settle_everyone(owed):
    given, left = dict(owed), dict(owed)
    made = payments(given)
    for debtor, creditor, cents in made:
        assert cents > 0
        left[debtor] += cents
        left[creditor] -= cents
    assert not any(left.values())
    assert len(made) < len(owed)
    assert given == owed
