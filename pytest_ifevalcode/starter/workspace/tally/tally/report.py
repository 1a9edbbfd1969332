"""Shows a ledger to people."""

from tally.ledger import totals
from tally.money import format_amount


def as_text(expenses):
    """One line for each person, in the order of their names."""
    rows = sorted(totals(expenses).items())
    return "\n".join(f"{person}: {format_amount(cents)}" for person, cents in rows)
