from pytest_ifevalcode.config.options import OPTIONS
from pytest_ifevalcode.config.settings import GROUPS, option_names


def test_each_option_is_a_field_of_just_one_group():
    in_groups = []
    for group in GROUPS.values():
        in_groups += option_names(group)
    assert in_groups == list(OPTIONS)
