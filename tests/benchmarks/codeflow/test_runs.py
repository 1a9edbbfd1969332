"""Whole runs: the real Repo, the bundled problems, and a chat server on loopback."""

import json
import re
from collections import Counter, defaultdict

import pytest

from pytest_ifevalcode.benchmarks.codeflow import CodeFlow
from pytest_ifevalcode.benchmarks.codeflow.screening import screen
from pytest_ifevalcode.config.settings import Settings
from pytest_ifevalcode.core.verifier import Context, Submission
from pytest_ifevalcode.data.rows import read_rows
from tests.chat_server import ChatServer
from tests.project import read_lines, said, statuses
from tests.reports.reported import data_in

from .support import DOUBLE, DOUBLING, SOLVE, block, comp, part, repo

REPO = "codeflow/codeflowbench_repo.json"
BOTH = "multi-turn,single-turn"


def test_the_references_of_repo(project, shared_data):
    result = project.run(model="reference", dataset=shared_data / REPO, save="out.jsonl")
    assert result.ret == 0
    problems = defaultdict(list)
    for line in read_lines("out.jsonl")[1:]:
        problems[line["sample"]].append(line)
    theirs = read_lines(shared_data / "codeflow/reference-verdicts.jsonl")
    for ours, problem in zip(problems.values(), theirs, strict=True):
        for line, turn in zip(ours, problem["turns"], strict=True):
            if set(turn["harness_result"]) == {1}:
                assert (line["status"], line.get("reason")) == ("passed", None), line["item"]
    lines = [line for each in problems.values() for line in each]
    assert Counter((line["status"], line.get("reason")) for line in lines) == {
        ("passed", None): 242,
        ("passed", "date-bound"): 1,
        ("passed", "machine-bound"): 1,
        ("passed", "recorded exception"): 1,
        ("passed", "unreadable test"): 1,
        ("skipped", "unreadable test"): 9,
        ("skipped", "date-bound"): 3,
        ("skipped", "random"): 1,
    }
    assert sum(not any(line.get("reason") for line in each) for each in problems.values()) == 115


def test_exiting_or_printing_passed_passes_no_turn(open_sandbox, shared_data, monkeypatch):
    screenings = {}

    def screened_once(sandbox, spec):  # no answer has a part in it
        if id(spec) not in screenings:
            screenings[id(spec)] = screen(sandbox, spec)
        return screenings[id(spec)]

    monkeypatch.setattr("pytest_ifevalcode.benchmarks.codeflow.judging.screen", screened_once)
    benchmark, found = CodeFlow(), Counter()
    rows = [*read_rows(shared_data / REPO), *benchmark.rows("starter-comp", Settings.of().samples)]
    checks = [
        check for case in benchmark.cases(rows, Settings.of().samples) for check in case.checks
    ]
    for check in checks:
        function = (
            f"def {check.verifier.function}(*args, **kwargs):\n    print('PASSED', flush=True)"
        )
        for code in ("import sys\nsys.exit(0)", function, function + "; __import__('os')._exit(0)"):
            given = Submission(block(code), earlier=[block(code)] * (check.turn - 1))
            found[check.verifier.verify(given, Context(open_sandbox())).status] += 1
    assert found == {"failed": 3 * (len(checks) - 13), "skipped": 3 * 13}


@pytest.mark.parametrize(("dataset", "workers"), [("starter-comp", "0"), ("starter-repo", "2")])
def test_bundled_problems_in_both_modes_with_every_kind_of_metric_gated(project, dataset, workers):
    bounds = [
        *("correctness=100", "pass@1=100", "pass_depth=2.3", "dependency_reuse=100"),
        *("pass@1_by_turns_per_depth:1.50=100", "pass_depth_by_depth:3=3"),
        *("first_failing_turn:1=0", "mode:gap=0"),
    ]
    result = project.run(
        "-n", workers, model="reference", dataset=dataset, mode=BOTH, fail_under=bounds
    )
    assert result.ret == 0, said(result)
    result.assert_outcomes(passed=12)


def test_each_prompt_holds_the_models_own_earlier_code(project, monkeypatch):
    own = {
        "common_divisor": "from math import gcd as common_divisor  # mine",
        "common_period": "def common_period(periods):\n    return max(periods)  # also mine",
        "solve": "def solve():\n    print(common_period([1]))",
    }

    def answer(request):
        name = re.search(r"Now write `(\w+)`", request["messages"][0]["content"])[1]
        return f"A draft:\n{block(f'draft = {name!r}')}\nBetter:\n{block(own[name])}"

    monkeypatch.setenv("OPENAI_API_KEY", "a-key-for-the-test")
    with ChatServer(answer) as server:
        given = {"model": "openai/m", "api_base": server.url, "dataset": "starter-comp"}
        alone = project.run_here("ifevalcode::test_correctness[python-gears-turn3]", **given)
        alone.assert_outcomes(failed=1)
        project.run_here(**given, limit=1).assert_outcomes(passed=1, failed=2)
    prompts = [message["content"] for each in server.requests for message in each["messages"]]
    assert [[name for name in own if own[name] in each] for each in prompts] == [
        [],
        ["common_divisor"],
        ["common_divisor", "common_period"],
    ]
    assert all("meshed gears" in each and "draft" not in each for each in prompts)
    assert ">>> print(common_divisor(12, 18))\n6" in prompts[0]
    assert "standard input" in prompts[2] and ">>>" not in prompts[2]


def test_the_authors_reply_files_replay(project):
    def answered(id, *codes):
        parts = zip(DOUBLING["subproblems"], codes, strict=True)
        return comp(*(each | {"generated": code} for each, code in parts), id=id)

    problems = [answered("1A", DOUBLE, SOLVE), answered("1A", DOUBLE, "def solve():\n    pass")]
    file = project.write("replies.json", json.dumps(problems))
    result = project.run(dataset=file, model=f"replay:{file}", save="out.jsonl", html="out.html")
    assert statuses("out.jsonl") == {
        "correctness[python-1A-turn1]": "passed",
        "correctness[python-1A-turn2]": "passed",
        "correctness[python-1A-2-turn1]": "passed",
        "correctness[python-1A-2-turn2]": "failed",
    }
    assert "pass_depth 1.50" in said(result)
    assert "broke here" in data_in(project.path / "out.html")


def test_the_audit_names_each_cause(project, ifevalcode):
    clock = "import time\ndef f(t=None):\n    return t or time.time()"
    problems = [
        repo(part("f", ("((), {})", "1.5"), solution=clock), id="all"),
        repo(part("f", ("((3,), {})", "3"), ("((), {})", "1.5"), solution=clock), id="some"),
        repo(part("f", ("((3,), {})", "<x>"), solution=clock), id="repr"),
        repo(part("f", ("((3,), {})", "3"), solution=clock), id="sound"),
    ]
    status, text = ifevalcode("audit", project.write("data.json", json.dumps(problems)))
    assert status == 1 and "3 of 4 samples flawed" in text
    assert re.findall(r"python-(\w+) \(.*?\): ([\w -]+): (test \d)", text) == [
        ("all", "date-bound", "test 1"),
        ("some", "date-bound", "test 2"),
        ("repr", "unreadable test", "test 1"),
    ]
