from tally.ledger import Expense
from tally.report import as_text


def test_the_payer_is_owed_the_others_shares():
    dinner = Expense("bo", 3000, ("al", "bo", "cy"))
    assert as_text([dinner]) == "al: -10.00\nbo: 20.00\ncy: -10.00"
