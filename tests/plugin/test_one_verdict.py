"""Each item has one conversation and one verdict, whatever fixtures and other plugins do."""

import pytest

from tests.project import LOOPING, RIGHT, WRONG, read_lines, row, said, statuses, write_lines

OVERRIDE = """
import os, pathlib, time, uuid
import pytest

@pytest.fixture
def ifevalcode_completion(request, ifevalcode_case):
    def draw():
        return {right!r} + uuid.uuid4().hex
    with open("draws", "a") as log:
        log.write(".")
    time.sleep(0.3)
    {body}
"""
TWO_TURNS = {
    "id": 1,
    "language": "python",
    "prompt": "Write double(x).",
    "rules": ["no-loops", "no-ternary"],
    "turns": ["Again."],
}


def override(project, body):
    project.write("conftest.py", OVERRIDE.format(right=RIGHT, body=body))


def draws(project):
    return len((project.path / "draws").read_text())


def test_an_override_is_asked_once_for_all_checks(project, workers):
    project.samples(RIGHT)
    override(project, f"return [{LOOPING!r}, {WRONG!r}][os.path.getsize('draws') > 1]")
    result = project.run(*workers, fail_under="overall_accuracy=100", save="run.jsonl")
    assert (result.ret, draws(project)) == (1, 1)
    assert statuses("run.jsonl") == {
        "correctness[python-1]": "passed",
        "instruction[python-1]": "failed",
    }


def test_an_override_gives_one_conversation_for_each_epoch(project):
    write_lines(project.path / "samples.jsonl", [{**TWO_TURNS, "reference": "x = 1"}])
    override(project, "return [draw(), draw()]")
    project.run("-n", "2", model="reference", epochs=2, save="run.jsonl").assert_outcomes(passed=8)
    lines = read_lines("run.jsonl")[1:]
    replies = {each["reply"] for line in lines for each in line.get("exchanges", ())}
    assert (len(replies), draws(project)) == (4, 2)


def test_an_override_that_rewrites_an_earlier_turn_is_an_error(project):
    write_lines(project.path / "samples.jsonl", [{**TWO_TURNS, "reference": "x = 1"}])
    override(project, "return [draw() for _ in range(1 + ('turn2' in request.node.name))]")
    result = project.run(model="reference")
    result.assert_outcomes(passed=2, errors=2)
    assert "already judged" in said(result)


def test_nobody_waits_for_a_worker_that_died_in_the_override(project):
    project.samples(RIGHT)
    override(project, "return os._exit(1) if os.path.getsize('draws') == 1 else draw()")
    assert project.run("-n", "2", save="run.jsonl").ret == 3
    assert sorted(statuses("run.jsonl").values()) == ["error", "passed"]


# The alarm is set off once the item is surely waiting, so that no time limit has to be met.
SLOW_MODEL = f"""
import os, pathlib, signal, threading, time
import pytest

def pytest_runtest_setup(item):
    def alarm():
        while not os.path.exists("asked"):
            time.sleep(0.05)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGALRM)
    if item.name == "test_correctness[python-1]" and not os.path.exists("asked"):
        threading.Thread(target=alarm, daemon=True).start()

def pytest_runtest_logreport(report):
    if report.outcome != "passed":
        pathlib.Path("interrupted").touch()

def pytest_ifevalcode_model(name):
    def model(request):
        if request.case.id == "1":
            time.sleep(1)
            pathlib.Path("asked").touch()
            while not os.path.exists("interrupted"):
                time.sleep(0.05)
        return {LOOPING!r} + request.case.id
    return model
"""
TRUE_VERDICTS = {
    f"{kind}[python-{n}]": status
    for n in (1, 2, 3)
    for kind, status in (("correctness", "passed"), ("instruction", "failed"))
}


@pytest.mark.parametrize("workers", [(), ("-n", "1")], ids=["serial", "xdist"])
def test_a_timeout_while_waiting_for_a_reply_costs_only_that_item(project, workers):
    project.samples(None, None, None)
    project.write("conftest.py", SLOW_MODEL)
    result = project.run(*workers, "--timeout=600", model="slow", save="run.jsonl")
    assert result.ret == 3
    assert statuses("run.jsonl") == TRUE_VERDICTS | {"correctness[python-1]": "error"}
    assert "Timeout" in said(result)
    project.run(model="slow", save="again.jsonl")
    assert statuses("again.jsonl") == TRUE_VERDICTS


# Only the first attempt at the first item has a short limit, and its job outlasts that.
SLOW_JOB = """
import os, pathlib
import pytest, pytest_timeout
from pytest_ifevalcode import Job, Rule

running = []

def pytest_runtest_setup(item):
    running[:] = [item]

def verify(answer):
    item, slow = running[0], not os.path.exists("slept")
    answer.sandbox.run(Job(["true"]))
    if slow:
        pathlib.Path("slept").touch()
        limit = pytest_timeout.get_env_settings(item.config)._replace(timeout=0.5)
        item.ihook.pytest_timeout_set_timer(item=item, settings=limit)
    command = ["bash", "-c", f"sleep {4 * slow}; cat"]
    if b"for " in answer.sandbox.run(Job(command, stdin=answer.code)).stdout:
        yield "it loops"

def pytest_ifevalcode_rules():
    return [Rule("echo", "Do not loop.", lambda answer: verify(answer))]
"""


@pytest.mark.parametrize(
    ("arguments", "first"),
    [
        ("--timeout-method=signal", "error"),
        ("--timeout-method=signal --reruns=1", "passed"),
        ("--timeout-method=thread -n1", "error"),
        ("--timeout-method=thread -n1 --reruns=1", "passed"),
    ],
)
def test_a_timeout_during_a_job_does_not_shift_the_sandboxs_answers(project, arguments, first):
    project.samples(RIGHT, LOOPING, RIGHT)
    project.write("conftest.py", SLOW_JOB)
    project.write("rules.yaml", "- echo")
    result = project.run("-k", "echo", *arguments.split(), rules="rules.yaml", save="run.jsonl")
    assert list(statuses("run.jsonl").values()) == [first, "failed", "passed"]
    assert result.ret == (3 if first == "error" else 1)


def test_a_timeout_that_ends_the_only_process_is_never_green(project):
    project.samples(RIGHT)
    project.write("conftest.py", SLOW_JOB)
    project.write("rules.yaml", "- echo")
    settings = {"rules": "rules.yaml", "fail_under": "correctness=0", "save": "run.jsonl"}
    assert project.run("--timeout-method=thread", **settings).ret == 1
    assert not (project.path / "run.jsonl").exists()


FLAKY = """
import os, pathlib
import pytest
from pytest_ifevalcode import Rule

def fails_once(answer):
    if not os.path.exists("judged"):
        pathlib.Path("judged").touch()
        yield "not this time"

def pytest_ifevalcode_rules():
    return [Rule("flaky", "Be lucky.", fails_once)]
"""
RUN_TWICE = """
from _pytest.runner import runtestprotocol

def pytest_runtest_protocol(item, nextitem):
    runtestprotocol(item, nextitem=item.parent, log=False)
"""


@pytest.mark.parametrize(
    ("arguments", "plugin"),
    [("--reruns=5", ""), ("--force-reruns=5 -n2", ""), ("", RUN_TWICE)],
    ids=["serial", "xdist", "another-plugin"],
)
def test_the_first_verdict_counts(project, arguments, plugin):
    write_lines(project.path / "samples.jsonl", [row(1)])
    project.write("conftest.py", FLAKY + plugin)
    project.write("rules.yaml", "- flaky")
    settings = {"rules": "rules.yaml", "fail_under": "rules_followed=100", "save": "run.jsonl"}
    result = project.run("-k", "python-1-flaky", *arguments.split(), refresh=True, **settings)
    assert (result.ret, statuses("run.jsonl")) == (1, {"instruction[python-1-flaky]": "failed"})
    assert "rerun" not in result.parseoutcomes()
