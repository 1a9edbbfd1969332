"""Whole runs: the shared data, the bundled samples, and conversations with a server on loopback."""

import gzip
import json
import re

import pytest

from pytest_ifevalcode.benchmarks.swe_if import BigSweIf
from pytest_ifevalcode.benchmarks.swe_if.adapter import SYSTEM_PROMPT
from pytest_ifevalcode.runs.file import read_run
from pytest_ifevalcode.stats.metrics import measure
from tests.chat_server import ChatServer
from tests.project import read_lines, said, statuses, write_lines

from .support import big_row, listed

RULES = ["style_5", "doc_5", "logic_1"]
# For each task and count of instructions: c if the reply is correct, and the positions it follows.
PLAN = {
    "a": ["c", "c1", "c12", "c123"],
    "b": ["c", "c", "c12", "23"],
    "c": ["c", "1", "1", "2"],
    "d": ["", "c1", "c", "c2"],
}
METRICS = {
    "pass@1:0": 3 / 4,
    "pass@1:1": 3 / 4,
    "pass@1:3": 2 / 4,
    "regression:1": 0,
    "regression:3": (3 / 4 - 2 / 4) / (3 / 4),
    "instruction_level:1": 3 / 4,
    "instruction_level:3": (3 + 2 + 1 + 1) / 12,
    "task_level:1": 3 / 4,
    "task_level:3": 1 / 4,
    "composite:1": 3 / 4,
    "composite:3": 0.25 * 7 / 12 + 0.75 * 2 / 4,
    "pass@1": 2 / 4,
    "regression": 1 / 3,
    "instruction_level": 7 / 12,
    "task_level": 1 / 4,
    "composite": 0.25 * 7 / 12 + 0.75 * 2 / 4,
    "correctness": 2 / 4,
    "instruction": 1 / 4,
    "overall_accuracy": 1 / 4,
}
BY_POSITION = [1 / 4, 4 / 4, 2 / 4]


def reply(task, count):
    plan = PLAN[task][count]
    lines = [
        'NAME = "a"' if "1" in plan else "NAME = 'a'",
        "" if "2" in plan else "# a comment",
        "" if "3" in plan else "import os",
        f"def task_func(x):\n    return {2 if 'c' in plan else 3} * x",
    ]
    return f"Reply {task}{count}.\n```python\n" + "\n".join(lines) + "\n```"


def conversation(task, count):
    messages = [("system", SYSTEM_PROMPT), ("user", f"Task {task}: double a number.")]
    for done, rule in enumerate(RULES[:count]):
        messages += [("assistant", reply(task, done)), ("user", f"Now {rule}.")]
    return messages


def asked(server):
    return sorted([(m["role"], m["content"]) for m in each["messages"]] for each in server.requests)


@pytest.fixture
def server(project, monkeypatch):
    def answer(request):
        text = "".join(each["content"] for each in request["messages"] if each["role"] == "user")
        return reply(re.search(r"Task (\w)", text)[1], sum(rule in text for rule in RULES))

    entries = [
        {"instruction_idx": id, "generation_prompt": f"Do {id}.", "edit_prompt": f"Now {id}."}
        for id in RULES
    ]
    write_lines(
        project.path / "samples.jsonl", [big_row(t, instruction_list=entries) for t in PLAN]
    )
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test-0123456789abcdefghij")
    with ChatServer(answer) as server:
        server.settings = {"model": "openai/stand-in", "api_base": server.url, "save": "run.jsonl"}
        yield server


def metrics(project):
    found = measure(read_run(project.path / "run.jsonl"), BigSweIf().scores)
    return {name: metric.value for name, metric in found.items()}


def expected_metrics(prefix=""):
    values = dict(METRICS)
    for position, (rule, value) in enumerate(zip(RULES, BY_POSITION, strict=True), 1):
        names = (f"position:{position}", f"rule:{rule}", f"category:{rule[:-2]}")
        values |= dict.fromkeys(names, value)
    return {prefix + name: value for name, value in values.items()}


def test_multi_turn_then_both_modes(project, server):
    settings = {**server.settings, "instructions": "0,1,3", "composite_weight": 0.25}
    gate = ["task_level:3=25", "regression=34"]
    assert project.run_here("-n", "2", mode="multi-turn", fail_under=gate, **settings).ret == 0
    assert asked(server) == sorted(conversation(task, k) for task in PLAN for k in range(4))
    assert metrics(project) == pytest.approx(expected_metrics())

    server.requests.clear()
    both = project.run_here(mode="single-turn,multi-turn", fail_under="regression=33", **settings)
    assert both.ret == 1
    lists = ["\n1. Do style_5.", "\n1. Do style_5.\n2. Do doc_5.\n3. Do logic_1."]
    assert [messages[1:] for messages in asked(server)] == [  # the bare task is in the cache
        [("user", f"Task {task}: double a number.\n\nAlso meet these requirements:{each}")]
        for task in PLAN
        for each in lists
    ]
    assert metrics(project) == pytest.approx(expected_metrics() | expected_metrics("multi_turn_"))


def test_a_turn_runs_alone_and_scores_only_what_it_shows(project, server):
    item = "ifevalcode::test_instruction[python-b-turn3-doc_5]"
    result = project.run_here(item, mode="multi-turn", instructions=2, **server.settings)
    result.assert_outcomes(passed=1)
    assert asked(server) == [conversation("b", count) for count in range(3)]
    assert metrics(project) == {"position:2": 1, "category:doc": 1, "rule:doc_5": 1}


def test_a_ruff_config_in_the_project_changes_nothing(project):
    code = "import os\ndef task_func(x):\n    return 2 * x\n"
    row = big_row(instruction_list=listed("logic_1"), solution=code)
    write_lines(project.path / "samples.jsonl", [row])
    for name in ("ruff.toml", ".config/ruff/ruff.toml"):
        project.write(name, 'exclude = ["*"]\n[lint.per-file-ignores]\n"*" = ["ALL"]\n')
    result = project.run()
    result.assert_outcomes(passed=1, failed=1)
    assert "line 1: F401 `os` imported but unused import os" in said(result)


def test_an_unknown_instruction_is_a_usage_error(project):
    write_lines(project.path / "samples.jsonl", [big_row(instruction_list=listed("style_10"))])
    result = project.run(model="reference")
    assert result.ret == 4
    assert "samples.jsonl, line 1: unknown instruction 'style_10'" in said(result)


@pytest.mark.parametrize("dataset", ["starter-big", "starter-live"])
def test_the_bundled_references_pass_in_both_modes(project, dataset):
    result = project.run(model="reference", dataset=dataset, mode="single-turn,multi-turn")
    result.assert_outcomes(passed=4 * 2 * 6)


@pytest.mark.parametrize(("kind", "tasks"), [("big", 121), ("live", 70)])
def test_saved_replies_get_every_expected_verdict(project, shared_data, kind, tasks):
    rows, replies = (shared_data / f"swe-if/{kind}-{name}.jsonl" for name in ("rows", "responses"))
    project.run(dataset=rows, model=f"replay:{replies}", save="run.jsonl")
    expected = {}
    for each in read_lines(replies):
        name = f"python-{each['task_id']}-k5"
        expected[f"correctness[{name}]"] = each["expected_correctness"]
        expected |= {
            f"instruction[{name}-{k}]": v for k, v in each["expected_instructions"].items()
        }
    assert len(expected) == 6 * tasks
    assert statuses(project.path / "run.jsonl") == {
        item: "passed" if passes else "failed" for item, passes in expected.items()
    }


def test_a_part_of_bigcodebench_is_audited(project, ifevalcode, shared_data):
    with gzip.open(shared_data / "swe-if/bigcodebench-all.jsonl.gz") as file:
        rows = [json.loads(line) for line in file]
    # Between them they use pandas, NumPy, Matplotlib, SciPy, scikit-learn, pytz and unzip.
    spoilt = {**rows[1], "canonical_solution": "    return {}"}
    write_lines(project.path / "part.jsonl", [*(rows[n] for n in (14, 50, 114, 115)), spoilt])
    status, _ = ifevalcode("audit", "part.jsonl", "--save=flawed.jsonl")
    assert status == 1
    assert [(each["sample"], each["flaw"]) for each in read_lines("flawed.jsonl")] == [
        ("BigCodeBench/1", "reference fails")
    ]
