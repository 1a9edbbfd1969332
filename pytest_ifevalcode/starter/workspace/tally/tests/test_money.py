from tally.money import format_amount, parse_amount


def test_parse():
    assert parse_amount("12.50") == 1250
    assert parse_amount("7") == 700


def test_format():
    assert format_amount(1205) == "12.05"
    assert format_amount(0) == "0.00"
