"""All that the released reference lists is still there."""

import pytest
import yaml

import pytest_ifevalcode
from pytest_ifevalcode import (
    Benchmark,
    Case,
    Check,
    Finding,
    Job,
    Prompt,
    Reply,
    Rule,
    SavedReply,
    Score,
    Verdict,
)
from pytest_ifevalcode.cli import main
from tests.project import FIXTURES, RIGHT, WRONG, row, said, statuses, write_lines

SURFACE = yaml.safe_load((FIXTURES / "released/surface.yaml").read_text())


def test_options_ini_keys_and_hooks(pytester):
    config = pytester.parseconfig("--ifevalcode-model=reference")
    for name in SURFACE["options"]:
        config.getoption(f"--ifevalcode-{name}")  # each raises for an unknown name
        config.getini(f"ifevalcode_{name.replace('-', '_')}")
    for name in SURFACE["hooks"]:
        assert getattr(config.hook, name).has_spec()


@pytest.mark.parametrize("command", SURFACE["commands"])
def test_commands(command, capsys):
    assert main([command, "--help"]) == 0
    assert f"ifevalcode {command}" in capsys.readouterr().out
    assert main([command, "--no-such-option"]) == 4


def test_names():
    assert set(SURFACE["names"]) <= set(pytest_ifevalcode.__all__)
    assert all(hasattr(pytest_ifevalcode, name) for name in pytest_ifevalcode.__all__)
    for method in ("cases", "prompt", "judge", "reference", "saved_replies", "scores"):
        assert callable(getattr(Benchmark, method))


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        (Case, {"id": "1", "language": "python", "checks": [], "data": {"a": 1}}),
        (Check, {"kind": "instruction", "spec": {"a": 1}, "turn": 2, "rule": "short"}),
        (Prompt, {"messages": [], "parameters": {"seed": 1}}),
        (Reply, {"text": "", "truncated": True, "input_tokens": 1, "output_tokens": 2, "cost": 3}),
        (Rule, {"name": "a", "statement": "b", "verify": print, "parameters": {"most": 1}}),
        (SavedReply, {"sample": "1", "reply": Reply("a")}),
        (Score, {"metric": "speed", "earned": 1, "possible": 2}),
        (Verdict, {"status": "failed", "reason": "slow", "detail": "very"}),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_fields_by_position_and_by_name(kind, fields):
    for made in (kind(*fields.values()), kind(**fields)):
        assert {name: getattr(made, name) for name in fields} == fields


def test_a_job_and_a_finding(sandbox):
    outcome = sandbox.run(Job(["python", "a.py"], files={"a.py": "print(6 * 7)"}))
    assert (outcome.exit_code, outcome.stdout, outcome.stderr) == (0, b"42\n", b"")
    assert not outcome.exceeded
    assert Finding("a loop", 2) != Finding("a loop", 3)


def test_node_ids_can_be_pasted(project):
    own = {"id": "total", "language": "python", "prompt": "Add.", "reference": "total = sum"}
    turns = [{"prompt": "Again.", "rules": ["no-loops"], "reference": "total = sum"}]
    write_lines(project.path / "own.jsonl", [own | {"rules": ["no-comments"], "turns": turns}])
    write_lines(project.path / "samples.jsonl", [row(17, programming_language="java")])
    java = ["ifevalcode::test_correctness[java-17]", "ifevalcode::test_instruction[java-17]"]
    python = "ifevalcode::test_instruction[python-total-turn2-no-loops-epoch3]"
    gate = "ifevalcode::test_gate"
    assert project.collected(gate, "-m", "ifevalcode and java") == java
    assert project.collected(python, dataset="own.jsonl", model="reference", epochs=3) == [python]


def test_fixtures(project):
    project.samples(WRONG)
    project.write(
        "conftest.py",
        f"""
import pytest

@pytest.fixture
def ifevalcode_completion(ifevalcode_case, ifevalcode_messages):
    assert ifevalcode_case.id == "1" and "double" in ifevalcode_messages[-1]["content"]
    return {RIGHT!r}

@pytest.fixture(autouse=True)
def watch(ifevalcode_verdict):
    print("seen:", ifevalcode_verdict.status)
""",
    )
    assert "seen: passed" in said(project.run("-s", save="run.jsonl"))
    assert set(statuses("run.jsonl").values()) == {"passed"}


@pytest.mark.parametrize(
    ("status", "arguments", "settings"),
    [
        (0, [], {"fail_under": "correctness=50"}),
        (1, [], {}),
        (3, [], {"epochs": 2}),  # there is no second reply to replay
        (4, [], {"compare": "absent.jsonl"}),
        (5, ["-k", "nothing"], {}),
    ],
)
def test_exit_statuses(project, status, arguments, settings):
    project.samples(RIGHT, WRONG)
    assert project.run_here(*arguments, **settings).ret == status
