"""Test reports, as runners write them."""

import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_ifevalcode.repos.testing.junit import last_records, read_report

REPORT = b"""<?xml version="1.0"?><testsuites><testsuite><testsuite>
<testcase classname="a" name="passes"><system-out>failure</system-out></testcase>
<testcase classname="a" name="fails"><failure message="1 != 2">at a.py:3</failure></testcase>
<testcase classname="a" name="errs"><error/></testcase>
<testcase name="skips"><skipped/></testcase>
<testcase name="off" status="disabled"/>
</testsuite></testsuite></testsuites>"""


@pytest.mark.parametrize("content", [REPORT, b"\xef\xbb\xbf" + REPORT.replace(b"\n", b"\r\n")])
def test_each_test_has_its_name_status_and_message(content):
    assert [each[:3] for each in read_report(content)] == [
        ("a::passes", "passed", ""),
        ("a::fails", "failed", "1 != 2\nat a.py:3"),
        ("a::errs", "failed", ""),
        ("skips", "skipped", ""),
        ("off", "skipped", ""),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_entities_are_refused(encoding):
    with pytest.raises(ValueError, match="entities"):
        read_report('<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'.encode(encoding))


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.integers(1, len(REPORT) - 1))
def test_a_report_that_was_cut_short_gives_no_passes(length):
    results = []
    with contextlib.suppress(ValueError):
        results = read_report(REPORT[:length])
    assert results == []


def cases(*written):
    return read_report(f"<testsuite>{''.join(written)}</testsuite>".encode())


@pytest.mark.parametrize(
    ("owner", "name", "is_a_file"),
    [
        ("two is 2", "two is 2", False),  # jest-junit
        ("Test suite failed to run", "two.test.js", True),
        ("test", "/work/two.test.js", True),  # Node
        ("test", "is 2", False),
        ("two.test.ts", "two.test.ts", True),  # vitest
        ("shop.CartTest", "adds()", False),  # Gradle
        ("shop.CartTest", "initializationError", True),
        ("shop.CartTest", "classMethod", True),
        ("shop.CartTest", "", True),  # Surefire
        ("shop.CartTest", "shop.CartTest", True),
        ("adds", "adds", False),  # ctest
    ],
)
def test_a_file_that_did_not_load_is_told_from_a_test(owner, name, is_a_file):
    (result,) = cases(f'<testcase classname="{owner}" name="{name}"><failure/></testcase>')
    assert result.is_a_file == is_a_file


@pytest.mark.parametrize(
    ("tries", "succeeded", "status"),
    [
        (["", "<skipped/>"], True, "skipped"),
        (["", "", "<failure/>"], False, "failed"),
        (["", ""], True, "passed"),
        (["<failure/>", ""], True, "passed"),
        (["<failure/>", ""], False, "failed"),  # two tests of one name
    ],
)
def test_a_tests_last_record_counts(tries, succeeded, status):
    records = cases(*(f'<testcase name="a">{inside}</testcase>' for inside in tries))
    assert [result.status for result in last_records(records, succeeded=succeeded)] == [status]
