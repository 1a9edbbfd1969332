"""Has SWE-bench's own code say which of an instance's listed tests hold in a log."""

import json
from dataclasses import asdict, dataclass

import msgspec

from ...core.jobs import Job, Outcome, Sandbox
from ...languages.proof import driver, tool_fault
from . import package

KEPT_OUTPUT = 32 * 2**20
EVAL_TYPES = ("pass_and_fail", "fail_only")


@dataclass(frozen=True)
class Grading:
    """What the grader needs to know of an instance."""

    repo: str
    fail_to_pass: list[str]
    pass_to_pass: list[str]
    log_parser: str = ""
    eval_type: str = EVAL_TYPES[0]


class Grade(msgspec.Struct):
    is_valid: bool
    """False if the log has no results, or has no failure though the command failed."""
    unmet: dict[str, str]
    """The status of each listed test that does not hold."""
    passed: list[str]


def grade(grading: Grading, tests: Outcome, sandbox: Sandbox) -> Grade:
    job = Job(
        ["python", "-c", driver(__package__, "drivers/grade.py")],
        files={"swebench.whl": package.grader_wheel(), "output.txt": tests.stdout},
        stdin=json.dumps(asdict(grading) | {"exit_code": tests.exit_code}),
        seconds=300,
        tool=True,
        kept_output=KEPT_OUTPUT,
    )
    graded = sandbox.run(job)
    if graded.exit_code or graded.exceeded:
        raise tool_fault("SWE-bench's grader", graded)
    return msgspec.json.decode(graded.stdout, type=Grade)
