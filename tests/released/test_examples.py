"""The examples of the released manual run unchanged."""

import subprocess
import sys

from tests.project import FIXTURES, WRONG, read_lines, said, statuses, write_lines

PROGRAMS = FIXTURES / "released"
RULE = (PROGRAMS / "rule.py").read_text()
MODEL = (PROGRAMS / "model.py").read_text()
BENCHMARK = (PROGRAMS / "benchmark.py").read_text()


def test_judging_from_python():
    done = subprocess.run([sys.executable, PROGRAMS / "judge.py"], capture_output=True, text=True)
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
    first = project.run("-n", "2", dataset="humaneval.jsonl", model="reference", save="run.jsonl")
    assert first.ret == 1
    assert [line["status"] for line in read_lines("run.jsonl")[1:]] == ["passed", "failed"]

    project.write("conftest.py", BENCHMARK.replace("replies[-1]", "replies[0]"))
    gated = project.run(dataset="humaneval.jsonl", model="reference", compare="run.jsonl")
    assert gated.ret == 0
    assert "2 verdicts of the baseline" in said(gated)


def test_a_reward_for_a_trainer():
    done = subprocess.run([sys.executable, PROGRAMS / "reward.py"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
