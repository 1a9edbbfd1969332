"""A project whose replies and baselines release 0.1.0 stored, from a scripted server.

`runs.json` in it has each baseline's options.
"""

import json
import shutil

import pytest

from tests.project import FIXTURES, read_lines, said, statuses

PROJECT = FIXTURES / "formats/project-1"
RUNS = json.loads((PROJECT / "runs.json").read_text())


@pytest.fixture
def run(project):
    shutil.copytree(PROJECT, project.path, dirs_exist_ok=True)

    def run(name):
        baseline = f"baselines/{name}.jsonl"
        model = read_lines(baseline)[0]["model"]
        return project.run_here(
            model=model["model"],
            api_base=model["endpoint"],  # part of the cache's key; being offline, it is not called
            offline=True,
            cache_dir="cache",
            compare=baseline,
            save="run.jsonl",
            **RUNS[name],
        )

    return run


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
