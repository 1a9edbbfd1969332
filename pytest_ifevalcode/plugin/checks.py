"""The test functions. Fixtures do the work, so that a fault of ours is an error, not a failure."""

import pytest

from ..core.checks import Verdict
from ..reports.evidence import excerpt
from .fixtures import explain
from .session import SESSION


def _assert_passed(verdict: Verdict, config: pytest.Config) -> None:
    if not verdict.passed:
        if config.stash[SESSION].setup.xfail:
            pytest.xfail(explain(verdict))
        pytest.fail(explain(verdict, excerpt(verdict)), pytrace=False)


@pytest.mark.correctness
def test_correctness(ifevalcode_verdict: Verdict, pytestconfig: pytest.Config) -> None:
    _assert_passed(ifevalcode_verdict, pytestconfig)


@pytest.mark.instruction
def test_instruction(ifevalcode_verdict: Verdict, pytestconfig: pytest.Config) -> None:
    _assert_passed(ifevalcode_verdict, pytestconfig)
