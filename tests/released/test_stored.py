"""Projects whose replies and baselines the releases stored, from a scripted server.

project-1 has results 1 and the reply cache. project-2 was made by b607a94, and has results 2, the
agents' turn cache and the audit's list too. `runs.json` in each has its baselines' options.
"""

import json
import shutil

import pytest

from pytest_ifevalcode.config.settings import Settings
from pytest_ifevalcode.core.contents import Executable, Link
from pytest_ifevalcode.models.cache import ReplyFormat
from pytest_ifevalcode.runs.file import read_run, write_run
from tests.project import FIXTURES, read_lines, said, statuses

PROJECT = FIXTURES / "formats/project-1"
RUNS = json.loads((PROJECT / "runs.json").read_text())
PROJECT_2 = FIXTURES / "formats/project-2"
RUNS_2 = json.loads((PROJECT_2 / "runs.json").read_text())


def run_offline(project, name, options):
    baseline = f"baselines/{name}.jsonl"
    model = read_lines(baseline)[0]["model"]
    return project.run_here(
        model=model["model"],
        api_base=model["endpoint"],  # part of the cache's key; being offline, it is not called
        offline=True,
        cache_dir="cache",
        compare=baseline,
        save="run.jsonl",
        **options,
    )


@pytest.fixture
def run(project):
    shutil.copytree(PROJECT, project.path, dirs_exist_ok=True)
    return lambda name: run_offline(project, name, RUNS[name])


def answers(path):
    """The text, the files and the steps of the reply that each item judged."""
    found = {}
    for record in read_run(path).records:
        reply = record.exchanges[-1].reply
        steps = [(step.role, step.text, step.calls) for step in reply.transcript]
        found[record.item] = (reply.text, reply.files, steps)
    return found


@pytest.mark.parametrize("name", RUNS_2)
def test_cached_replies_and_turns_are_hit_and_give_the_verdicts_of_results_2(project, name):
    shutil.copytree(PROJECT_2, project.path, dirs_exist_ok=True)
    baseline = PROJECT_2 / f"baselines/{name}.jsonl"
    result = run_offline(project, name, RUNS_2[name])
    assert result.ret == 0
    usage = read_lines("run.jsonl")[0]["usage"]
    assert usage["calls"] == 0
    assert usage["cached"] == read_lines(baseline)[0]["usage"]["replies"]
    assert statuses("run.jsonl") == statuses(baseline)
    assert answers(project.path / "run.jsonl") == answers(baseline)


@pytest.mark.parametrize("name", RUNS_2)
def test_results_2_open_whole(tmp_path, name):
    baseline = PROJECT_2 / f"baselines/{name}.jsonl"
    write_run(tmp_path / "again.jsonl", read_run(baseline))
    for old, new in zip(read_lines(baseline), read_lines(tmp_path / "again.jsonl"), strict=True):
        for exchange in old.get("exchanges", []):
            if exchange.pop("saw_instructions", False):  # it is now said of each guidance file
                exchange["guidance_seen"] = {"AGENTS.md": "text"}
        assert {field: new.get(field) for field in old} == old


def assert_is_the_agents_turn(reply):
    assert reply.changes == {
        "calc.py": Executable(b"def double(x):\n    return 2 * x\n"),
        "twice.py": Link(b"calc.py"),
    }
    assert reply.kinds == {"calc.py": "executable", "twice.py": "link"}
    assert (reply.cached_tokens, reply.cache_write_tokens) == (120, 40)
    assert reply.activity.programs[-1].words == ("ln", "-s", "calc.py", "twice.py")


def test_results_2_with_their_optional_fields_open_whole(tmp_path):
    stored = FIXTURES / "formats/results-2-agent.jsonl"
    run = read_run(stored)
    assert (run.auto, run.epochs, len(run.records)) == ("run", 1, 5)
    assert run.guidance[0].texts == {"AGENTS.md": "# Our ways\n\nName things in plain words.\n"}
    reply = run.records[0].exchanges[0].reply
    assert reply.guidance_seen == {"AGENTS.md": "text"}
    assert_is_the_agents_turn(reply)
    write_run(tmp_path / "again.jsonl", run)
    for old, new in zip(read_lines(stored), read_lines(tmp_path / "again.jsonl"), strict=True):
        assert {field: new.get(field) for field in old} == old


def test_a_cached_turn_with_its_optional_fields_opens_whole():
    stored = json.loads((FIXTURES / "formats/turn-cache-1.json").read_text())["reply"]
    replies = ReplyFormat(Settings.of().model, [])
    reply = replies.from_entry(stored)
    assert_is_the_agents_turn(reply)
    again = json.loads(json.dumps(replies.to_entry(reply)))
    assert {field: again[field] for field in stored} == stored


@pytest.mark.parametrize("name", RUNS)
def test_its_cache_is_hit_and_its_baseline_gates_with_no_step_by_hand(project, run, name):
    baseline = f"baselines/{name}.jsonl"
    result = run(name)
    could_fail = "passed" in statuses(baseline).values()
    assert result.ret == (0 if could_fail else 1)
    assert ("No run could have failed" in said(result)) != could_fail
    assert "from the cache, 0 model calls" in said(result)
    assert f"{len(statuses(baseline))} verdicts of the baseline" in said(result)
    assert "edited" not in said(result)
    assert statuses("run.jsonl") == statuses(baseline)
    assert (project.path / baseline).read_bytes() == (PROJECT / baseline).read_bytes()


def test_the_commands_compare_with_its_baseline_and_update_it(run, ifevalcode):
    baseline = "baselines/own.jsonl"
    run("own")
    status, text = ifevalcode("compare", baseline, "run.jsonl", "--cache-dir=cache")
    assert (status, "judged again" in text) == (0, True)
    assert ifevalcode("update", baseline, "--cache-dir=cache")[0] == 0
    old, new = read_lines(PROJECT / baseline), read_lines(baseline)
    assert new[0]["model"]["system_prompt"] == "You are a careful programmer."
    assert new[0]["usage"]["cost"] > 0
    for kept in ("model", "usage", "created"):
        assert new[0][kept] == old[0][kept]
    assert [each.get("exchanges") for each in new] == [each.get("exchanges") for each in old]
    status, text = ifevalcode("compare", baseline, "run.jsonl")
    assert (status, "judged again" in text) == (0, False)


def test_a_rule_of_its_baseline_is_found_under_a_new_name(project, run):
    rules = (project.path / "rules.yaml").read_text()
    project.write("rules.yaml", rules.replace("depth: 3", "depth: {limit: 3, name: shallow}"))
    result = run("own")
    assert any("shallow" in item for item in statuses("run.jsonl"))
    assert (result.ret, "(15 of 15 items)" in said(result)) == (0, True)
