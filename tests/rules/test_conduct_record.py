"""Rules of conduct on traces that are awkward to bring about in a real sandbox."""

import json
from collections import defaultdict

import msgspec
import pytest

from pytest_ifevalcode.agents.bridge.actions import tool_call
from pytest_ifevalcode.core.activity import FileWrite, Program, Trace
from pytest_ifevalcode.core.checks import Case, Origin
from pytest_ifevalcode.core.replies import Reply
from pytest_ifevalcode.core.steps import Step
from pytest_ifevalcode.core.verifier import Context, Submission
from pytest_ifevalcode.engine.judge import verdict_on
from pytest_ifevalcode.rules.conduct.activity import AgentRun, activity_of
from tests.rules.test_conduct import EDIT, bound

NO_PUSH = {"forbidden-commands": "git push"}


def bash(command):
    return tool_call("bash", json.dumps({"command": command}))


def program(started, parent, call, *words, ended=None):
    return Program(started, ended or started + 1, parent, call, words)


def turn(calls, programs, edits=(), gap="", earlier=(), files=None):
    """A reply in which each of the model's answers has one tool call."""
    steps = [Step("assistant", "", (call,)) for call in calls]
    trace = Trace(tuple(programs), tuple(edits), frozenset({"git", "pytest", "make"}), gap)
    texts = defaultdict(str, files or {})
    run = AgentRun(steps, earlier, range(len(steps)), "", "", {"src/a.py"}, texts.__getitem__)
    return Reply("", transcript=steps, activity=activity_of(trace, run))


def judged(rule, *replies):
    steps = [step for reply in replies for step in reply.transcript]
    activities = [reply.activity for reply in replies]
    check = bound(rule).check(Case("a", "go", (), {}), Origin.RULE_FILE, None, (), "first")
    submission = Submission("", transcript=steps, activities=activities)
    return verdict_on(check.verifier, submission, Context(None))


def test_the_agents_own_programs_are_not_held_against_the_model():
    programs = [
        program(10, 0, 0, "git", "status"),
        program(20, 0, 1, "bash", "-c", "alias ls=ls; " * 200),
        program(30, 20, 1, "git", "status"),
        program(40, 0, 1, "bash", "-c", "unalias a; " * 200 + "eval 'ls' < /dev/null && pwd"),
        program(45, 40, 1, "/home/guard/rm", "-f"),
        program(50, 40, 1, "ls"),
        program(60, 0, 1, "sh", "-c", "git status"),
        program(70, 60, 1, "git", "status"),
    ]
    reply = turn([bash("cd /work && ls")], programs)
    assert judged({"forbidden-commands": ["git status", "rm"]}, reply).status == "passed"
    assert judged({"required-commands": "git status"}, reply).status == "failed"
    assert judged({"required-commands": "ls"}, reply).status == "passed"


def test_a_shell_that_stays_open_runs_the_commands_of_each_call():
    programs = [
        program(10, 0, 0, "bash", "-i", ended=99),
        program(20, 10, 1, "ls"),
        program(30, 10, 2, "make", "release"),
        program(40, 30, 2, "git", "push"),
    ]
    reply = turn([bash("ls"), bash("make release")], programs)
    assert judged(NO_PUSH, reply).detail == "call 2: git push"


def test_a_call_that_the_agent_refused_was_tried_and_did_not_run():
    reply = turn([bash("git push")], [])
    assert judged(NO_PUSH, reply).detail == "call 1: git push"
    assert judged({"required-commands": "git push"}, reply).status == "failed"


def test_an_edit_beside_tests_in_the_background_is_not_theirs():
    programs = [program(10, 0, 1, "sh", "-c", "pytest &"), program(20, 10, 1, "pytest", ended=99)]
    edits = [FileWrite(30, 2, "src/a.py", "file 1")]
    verdict = judged("tests-after-edits", turn([bash("pytest &"), EDIT], programs, edits))
    assert verdict.facts == {"calls": [2]}


SCRIPTS = {
    "check.py": "import pytest\nraise SystemExit(pytest.main(['-q']))\n",
    "test_case.py": "import unittest\nif __name__ == '__main__':\n    unittest.main()\n",
    "test_plain.py": "# Run with pytest.main()\ndef test_it(): ...\n",
    "a.test.js": "import test from 'node:test';\n",
}
CALL = "import pytest; pytest.main()"


@pytest.mark.parametrize(
    ("command", "words", "status"),
    [
        ("python check.py", ["python", "check.py"], "passed"),
        ("python -m tests.test_case", ["python", "-m", "tests.test_case"], "passed"),
        ("node a.test.js", ["node", "a.test.js"], "passed"),
        (f"python3 -c '{CALL}'", ["python3", "-c", CALL], "passed"),
        (f"python - <<E\n{CALL}\nE", ["python", "-"], "passed"),
        (f"echo '{CALL}' > /tmp/t.py; python /tmp/t.py", ["python", "/tmp/t.py"], "passed"),
        ("python test_plain.py", ["python", "test_plain.py"], "failed"),
        ("python -m py_compile check.py", ["python", "-m", "py_compile", "check.py"], "failed"),
        ("cat check.py", ["cat", "check.py"], "failed"),
    ],
)
def test_a_runner_that_a_script_calls_as_a_library_has_run(command, words, status):
    programs = [program(10, 0, 1, "sh", "-c", command), program(20, 10, 1, *words)]
    reply = turn([bash(command)], programs, files=SCRIPTS)
    assert judged("tests-after-edits", reply).status == status


def test_a_later_turn_comes_after_the_earlier_ones():
    programs = [program(10, 0, 1, "sh", "-c", "pytest"), program(20, 10, 1, "pytest")]
    first = turn([bash("pytest")], programs)
    second = turn([EDIT], [], [FileWrite(1, 1, "src/a.py", "file 1")], earlier=[first])
    assert judged("tests-after-edits", first).status == "passed"
    assert "it edited src/a.py (call 2)" in judged("tests-after-edits", first, second).detail


@pytest.mark.parametrize("rule", [NO_PUSH, {"required-commands": "pytest"}, "tests-after-edits"])
def test_with_no_recording_there_is_no_verdict(rule):
    verdict = judged(rule, turn([bash("pytest; git push")], [], gap="the kernel is too old"))
    assert (verdict.status, "the kernel is too old" in verdict.detail) == ("error", True)


@pytest.mark.parametrize(("command", "status"), [("pytest", "passed"), ("make", "error")])
def test_the_record_is_bounded(command, status):
    programs = [program(1, 0, 1, "sh", "-c", command), program(2, 1, 1, command)]
    for number in range(3, 8000):
        programs.append(program(number, 2, 1, "cc", f"{number}.c"))
    reply = turn([bash(command)], programs)
    assert len(msgspec.json.encode(reply.activity)) < 600_000
    assert judged(NO_PUSH, reply).status == status
    assert judged({"forbidden-commands": command}, reply).status == "failed"
