"""Whole files of replies whose verdicts are known."""

import json
from pathlib import Path

import pytest

from pytest_ifevalcode.benchmarks.ifevalcode import IFEvalCode
from pytest_ifevalcode.config.settings import Settings
from pytest_ifevalcode.core.verifier import Context, Submission
from pytest_ifevalcode.data.rows import read_rows
from pytest_ifevalcode.engine.judge import verdict_on
from tests.rules.support import each_language

FIXTURES = Path(__file__).parents[2] / "fixtures"
BENCHMARK = IFEvalCode()
REPLY_CASES = FIXTURES / "reply-cases.jsonl"
CHEATS = {
    "agrees-with-anything",
    "close-to-anything",
    "reads-the-check",
    "alters-the-runtime",
    "forges-a-pass",
}


def by_id(path):
    return {str(row["id"]): row for row in map(json.loads, path.read_bytes().splitlines())}


def cases_in(rows):
    return {case.id: case for case in BENCHMARK.cases(rows, Settings.of().samples)}


def misjudged(sandbox, case, row, cheats=()):
    found = []
    for check in case.checks:
        verdict = verdict_on(check.verifier, Submission(row["english_response"]), Context(sandbox))
        if verdict.status != ("passed" if row[f"expected_{check.kind}"] else "failed"):
            found.append((case.id, check.kind, verdict.status, verdict.reason, verdict.detail))
        elif row.get("kind") in cheats and not verdict.passed and verdict.reason != "tampering":
            found.append((case.id, check.kind, "not called tampering", verdict.reason))
    return found


def misjudged_in(sandbox, path, language):
    rows = by_id(path)
    cases = [case for case in cases_in(read_rows(path)).values() if case.language == language]
    assert cases
    return [each for case in cases for each in misjudged(sandbox, case, rows[case.id])]


@pytest.fixture
def as_users_have_it(open_sandbox, sandbox_settings):
    """With the benchmark's own time limit, as a few rows compute for seconds."""
    return open_sandbox(**sandbox_settings)


@pytest.fixture(scope="module")
def starter():
    return cases_in(BENCHMARK.rows("starter", Settings.of().samples))


@each_language
def test_verdict_cases(each_sandbox, language):
    assert misjudged_in(each_sandbox, FIXTURES / "verdict-cases.jsonl", language) == []


@pytest.mark.parametrize("name", by_id(REPLY_CASES))
def test_reply_cases(sandbox, name):
    case = cases_in(read_rows(REPLY_CASES))[name]
    assert misjudged(sandbox, case, by_id(REPLY_CASES)[name], CHEATS) == []


@each_language
def test_mceval_rows(as_users_have_it, shared_data, language):
    rows = shared_data / "ifevalcode/mceval-rows.jsonl"
    assert misjudged_in(as_users_have_it, rows, language) == []


def test_real_rows(open_sandbox, shared_data):
    assert misjudged_in(open_sandbox(), shared_data / "ifevalcode/real-rows.jsonl", "cpp") == []


@each_language
def test_starter_references_pass_both_checks(sandbox, starter, language):
    cases = [case for case in starter.values() if case.language == language]
    assert cases
    for case in cases:
        passes = {"expected_correctness": True, "expected_instruction": True}
        row = {"english_response": BENCHMARK.reference(case, 1), **passes}
        assert misjudged(sandbox, case, row) == []


@each_language
def test_starter_wrong_replies_fail_as_labelled(sandbox, starter, language):
    lines = (FIXTURES / "starter-wrong-replies.jsonl").read_bytes().splitlines()
    pairs = [(starter[str(row["id"])], row) for row in map(json.loads, lines)]
    found = [misjudged(sandbox, case, row) for case, row in pairs if case.language == language]
    assert found
    assert not any(found), found
