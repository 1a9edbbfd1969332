"""Ctrl-C gives status 2 wherever it lands."""

import pytest

CONFTEST = """
def interrupted():
    raise KeyboardInterrupt

# As at the jump that ends some loops, where Python looks for signals.
interrupted.__code__ = interrupted.__code__.replace(co_linetable=b"")

def pytest_runtest_setup():
    interrupted()
"""


@pytest.mark.slow
def test_at_an_instruction_that_has_no_line(pytester):
    pytester.makeconftest(CONFTEST)
    result = pytester.runpytest_subprocess(
        "--ifevalcode-model=reference", "--ifevalcode-dataset=starter", "-k", "python"
    )
    assert result.ret == pytest.ExitCode.INTERRUPTED
    assert "Traceback" not in result.stderr.str()
