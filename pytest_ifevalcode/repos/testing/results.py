"""What a test runner says of one test, in the form that every reader of reports gives."""

from typing import Literal, NamedTuple

Status = Literal["passed", "failed", "skipped"]


class TestResult(NamedTuple):
    name: str
    status: Status
    message: str = ""
    is_a_file: bool = False
    """It stands for a file that failed, skipped or exited as it loaded, and not for a test."""
    file: str = ""
    """The workspace's file that holds the test. It is empty where the runner does not say."""
    retried: bool = False
    """An earlier try of this test failed in the same run."""
