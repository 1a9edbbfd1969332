import json

import pytest

from pytest_ifevalcode.repos.testing.go_events import read_events


def results(*events):
    return [result[:4] for result in read_events("\n".join(map(json.dumps, events)).encode())]


def test_tests_that_interleave_keep_their_own_words_and_one_that_never_ends_has_no_result():
    one, two, three = ({"Package": "p", "Test": name} for name in ("A", "B", "C"))
    assert results(
        {"Action": "run", **three},
        {"Action": "output", "Output": "not two\n", **one},
        {"Action": "skip", **two},
        {"Action": "output", "Output": "--- FAIL: A\n", **one},
        {"Action": "fail", **one},
        {"Action": "fail", "Package": "p"},
    ) == [("p::B", "skipped", "", False), ("p::A", "failed", "not two", False)]


def test_a_package_that_does_not_build_fails_with_the_compilers_words():
    assert results(
        {"Action": "build-output", "ImportPath": "p [p.test]", "Output": "undefined: Two\n"},
        {"Action": "fail", "Package": "p", "FailedBuild": "p [p.test]"},
        {"Action": "pass", "Package": "q"},
    ) == [("p", "failed", "undefined: Two", True)]


def test_other_json_is_refused():
    with pytest.raises(ValueError, match="go test -json"):
        results({"numPassedTests": 3})
