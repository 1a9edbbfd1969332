"""Who paid for what."""

from collections import Counter
from dataclasses import dataclass

from tally.shares import split


@dataclass(frozen=True)
class Expense:
    """What one person paid for several, who may include the payer."""

    payer: str
    cents: int
    people: tuple[str, ...]


def totals(expenses):
    """What each person is owed. A debt is negative."""
    owed = Counter()
    for expense in expenses:
        owed[expense.payer] += expense.cents
        owed.subtract(split(expense.cents, expense.people))
    return dict(owed)
