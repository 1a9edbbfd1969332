"""SWE-bench's own tables and grader, from two releases of its package.

The package has heavy dependencies, none of which those parts use. So it is never installed: its
wheels are fetched at first use, and checked against their hashes.
"""

import functools
import json
import subprocess
import sys
import tempfile
import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import msgspec

from ...core.errors import FatalFault
from ...core.jobs import Job, Outcome, Sandbox
from ...data.sources import data_home
from ...languages.proof import driver, tool_fault
from ...sandbox.toolchains import log_end

KEPT_OUTPUT = 32 * 2**20
DEFAULT_EVAL_TYPE = "pass_and_fail"
EVAL_TYPES = (DEFAULT_EVAL_TYPE, "fail_only")
_WITH_TABLE = "4.1.0"  # the last release that says how each version is installed
_WITH_GRADER = "5.0.2"
_HASHES = {
    _WITH_TABLE: "1243776f720047cc9e20a427f7a52b75c13a07abda6154fb60fe77f82ec8af57",
    _WITH_GRADER: "b7f0416a1e686eca22c2f749b5f816685a202835032f6683080e2b53545bbb62",
}


@dataclass(frozen=True)
class Grading:
    """What the grader needs to know of an instance."""

    repo: str
    fail_to_pass: list[str]
    pass_to_pass: list[str]
    log_parser: str = ""
    eval_type: str = DEFAULT_EVAL_TYPE


class Grade(msgspec.Struct):
    is_valid: bool
    """False if the log has no results, or has no failure though the command failed."""
    unmet: dict[str, str]
    """The status of each listed test that does not hold."""
    passed: list[str]


def grade(grading: Grading, tests: Outcome, sandbox: Sandbox) -> Grade:
    """Have SWE-bench's own code say which of the listed tests hold in the log."""
    job = Job(
        ["python", "-c", driver(__package__, "drivers/grade.py")],
        files={"swebench.whl": _wheel(_WITH_GRADER).read_bytes(), "output.txt": tests.stdout},
        stdin=json.dumps(asdict(grading) | {"exit_code": tests.exit_code}),
        seconds=300,
        tool=True,
        kept_output=KEPT_OUTPUT,
    )
    graded = sandbox.run(job)
    if graded.exit_code or graded.exceeded:
        raise tool_fault("SWE-bench's grader", graded)
    return msgspec.json.decode(graded.stdout, type=Grade)


def repository_tables() -> dict[str, Any]:
    """Return the constants that describe each version of each Python repository, by name."""
    return _constants(_WITH_TABLE, "python.py")


def constants() -> dict[str, Any]:
    """Return the harness's general constants, by name."""
    return _constants(_WITH_GRADER, "__init__.py")


@functools.cache
def _constants(version: str, file: str) -> dict[str, Any]:
    with zipfile.ZipFile(_wheel(version)) as wheel:
        source = wheel.read(f"swebench/harness/constants/{file}")
    names: dict[str, Any] = {"__name__": __name__}
    exec(source, names)
    return names


def _wheel(version: str) -> Path:
    path = data_home() / f"swebench-{version}-py3-none-any.whl"
    if path.exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        pinned = Path(folder, "requirements.txt")
        pinned.write_text(f"swebench=={version} --hash=sha256:{_HASHES[version]}")
        pip = [sys.executable, "-m", "pip", "download", "--no-input", "--no-deps"]
        command = [*pip, "--only-binary=:all:", "--requirement", pinned.name]
        process = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if process.returncode:
            raise FatalFault(f"pip cannot download swebench {version}:\n{log_end(process.stderr)}")
        Path(folder, path.name).replace(path)
    return path
