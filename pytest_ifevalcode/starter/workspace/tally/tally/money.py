"""Amounts are whole cents, so that sums are exact."""


def parse_amount(text):
    """The cents in a text such as "12.50"."""
    units, _, cents = text.partition(".")
    return int(units) * 100 + int(cents or 0)


def format_amount(cents):
    """The amount as a text such as "12.50"."""
    return f"{cents // 100}.{cents % 100:02}"
