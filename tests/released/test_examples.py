"""The examples of the released manual run unchanged."""

import shlex
import subprocess
import sys

from tests.docs import examples
from tests.project import WRONG, read_lines, said, statuses, write_lines

EXTENDING = "tests/released/docs/extending.md"
RULE, MODEL, BENCHMARK = examples(EXTENDING, "python")


def test_judging_from_python():
    (source,) = examples("tests/released/docs/api.md", "python")
    done = subprocess.run([sys.executable, "-c", source], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "line 2" in done.stdout


def test_a_rule_and_a_model(project):
    project.write("conftest.py", f"{RULE}\n\n{MODEL}")
    project.write("rules.yaml", "- no-markers: [return]")
    project.samples(WRONG)
    result = project.run(model="my-agent", rules="rules.yaml", save="run.jsonl")
    assert "line 2: it says return" in said(result)
    assert statuses("run.jsonl") == {
        "correctness[python-1]": "passed",
        "instruction[python-1]": "passed",
        "instruction[python-1-no-markers]": "failed",
    }


def test_a_benchmark_whose_baseline_outlives_an_edit_of_its_judge(project):
    project.write("conftest.py", BENCHMARK)
    task = {
        "prompt": 'def double(x):\n    """Twice x."""\n',
        "entry_point": "double",
        "test": "def check(candidate):\n    assert candidate(2) == 4\n",
    }
    write_lines(
        project.path / "humaneval.jsonl",
        [task | {"task_id": n, "canonical_solution": f"    return {n} * x\n"} for n in (2, 3)],
    )
    _, *command = shlex.split(examples(EXTENDING, "sh")[0])
    assert project.run(*command, dataset=None, model=None, save="run.jsonl").ret == 1
    assert [line["status"] for line in read_lines("run.jsonl")[1:]] == ["passed", "failed"]

    project.write("conftest.py", BENCHMARK.replace("replies[-1]", "replies[0]"))
    gated = project.run(dataset="humaneval.jsonl", model="reference", compare="run.jsonl")
    assert gated.ret == 0
    assert "2 verdicts of the baseline" in said(gated)
