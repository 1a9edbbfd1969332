from tally.ledger import Expense
from tally.report import as_csv

EXPENSES = [Expense("bo, jr", 1250, ("al",)), Expense("al", 5, ("al",))]


def test_a_name_with_a_comma_is_quoted():
    assert as_csv(EXPENSES) == 'payer,amount\n"bo, jr",12.50\nal,0.05\n'


def test_another_delimiter():
    assert as_csv(EXPENSES, delimiter=";") == "payer;amount\nbo, jr;12.50\nal;0.05\n"
