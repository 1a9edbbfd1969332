from tally.shares import split


def test_the_first_people_pay_the_spare_cents():
    assert split(1001, ("cy", "al", "bo")) == {"cy": 334, "al": 334, "bo": 333}


def test_no_cent_is_lost():
    for cents in range(30):
        assert sum(split(cents, tuple("abcdefg")).values()) == cents
