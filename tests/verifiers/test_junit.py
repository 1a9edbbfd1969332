"""Test reports, as runners write them."""

import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_ifevalcode.verifiers.repository.junit import read_report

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
