"""Times CodeFlowBench-Repo's reference run against one Python process for each test.

    python -m perf.codeflow [codeflowbench_repo.json]

Each side is a whole process with one worker and empty caches, on the same Python and libraries.
The other side is one sandbox job that starts all its processes, so it pays for no isolation.
"""

import json
import sys
import tempfile
from pathlib import Path

from pytest_ifevalcode.benchmarks.codeflow.libraries import toolchains
from pytest_ifevalcode.benchmarks.codeflow.problems import read_problem
from pytest_ifevalcode.benchmarks.codeflow.references import join_modules, references
from pytest_ifevalcode.config.settings import Settings
from pytest_ifevalcode.core.jobs import Job
from pytest_ifevalcode.data.rows import read_rows
from pytest_ifevalcode.sandbox.runner import Runner

from .timing import SHARED_DATA, Timed, timed

ROOT = Path(__file__).parents[1]
DATA = SHARED_DATA / "codeflow/codeflowbench_repo.json"
ONE_TEST = """
import collections, datetime, pathlib
from collections import OrderedDict
from pathlib import PosixPath
import solution
scope = vars(solution) | globals()
{imports}
args, kwargs = eval({given!r}, scope)
got, expected = solution.{function}(*args, **kwargs), eval({expected!r}, scope)
assert got == expected or abs(got - expected) < 1e-6
"""
ALL_TESTS = """
import json, pathlib, subprocess, sys
passed = 0
tests = json.loads(pathlib.Path("tests.json").read_text())
for solution, test in tests:
    pathlib.Path("solution.py").write_text(solution)
    pathlib.Path("test.py").write_text(test)
    passed += not subprocess.run([sys.executable, "test.py"], capture_output=True).returncode
print(f"{passed} of {len(tests)} tests passed")
"""
IMPORTS = {
    "mpz(": "from gmpy2 import mpz",
    "mpq(": "from gmpy2 import mpq",
    "np.": "import numpy as np",
}


def a_process_for_each_test(data: Path) -> None:
    tests = []
    for row in read_rows(data):
        codes = references(read_problem(row))
        for number, part in enumerate(row.require("subproblems"), 1):
            for test in part["test_code"]:
                given = test["input"]
                expected = test["output"]
                lines = [line for name, line in IMPORTS.items() if name in given + expected]
                imports = "\n".join(f"exec({line!r}, scope)" for line in lines)
                script = ONE_TEST.format(
                    imports=imports, given=given, expected=expected, function=part["name"]
                )
                tests.append((join_modules(codes[:number]), script))
    files = {"tests.json": json.dumps(tests)}
    with Runner(Settings.of().sandbox) as sandbox:
        job = Job(["python", "-c", ALL_TESTS], toolchains(()), files, seconds=900, tool=True)
        outcome = sandbox.run(job)
    print((outcome.stdout + outcome.stderr).decode().strip())
    sys.exit(outcome.exit_code)


def measure(title: str, *arguments: str) -> Timed:
    with tempfile.TemporaryDirectory() as folder:
        run = timed(["env", f"PYTHONPATH={ROOT}", sys.executable, *arguments], Path(folder))
    print(f"{title}: {run.wall:.1f} s, {run.cpu:.1f} s of CPU ({run.output.splitlines()[-1]})")
    return run


def main(data: Path) -> None:
    with Runner(Settings.of().sandbox, print) as sandbox:
        sandbox.prepare(toolchains(()))
    options = ("--ifevalcode-model=reference", f"--ifevalcode-dataset={data}")
    ours = measure("pytest", "-m", "pytest", "-q", *options)
    theirs = measure("A process for each test", "-m", "perf.codeflow", str(data), "--each")
    print(f"Ratio: {theirs.wall / ours.wall:.1f} by the clock, {theirs.cpu / ours.cpu:.1f} by CPU")


if __name__ == "__main__":
    path = Path(sys.argv[1]).resolve() if sys.argv[1:] else DATA
    if "--each" in sys.argv:
        a_process_for_each_test(path)
    else:
        main(path)
