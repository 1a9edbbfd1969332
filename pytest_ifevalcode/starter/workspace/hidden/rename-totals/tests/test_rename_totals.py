from tally import ledger


def test_the_new_name_works():
    assert ledger.balances([ledger.Expense("al", 200, ("bo",))]) == {"al": 200, "bo": -200}


def test_the_old_name_is_gone():
    assert not hasattr(ledger, "totals")
