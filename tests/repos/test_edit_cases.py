"""The model-written cases of fixtures/edit-cases.jsonl, from the answer to its verdict."""

import json
from pathlib import Path

import yaml

from tests.agents.support import KEY, TINY_AGENT, by_sample, outcomes
from tests.project import write_lines
from tests.repository import git, lay
from tests.scripted_model import ScriptedModel, Shell

LINES = (Path(__file__).parents[2] / "fixtures/edit-cases.jsonl").read_text().splitlines()
CASES = [json.loads(line) for line in LINES]
# One environment serves all cases, so it has the plugin that two of them install.
DEFAULTS = {
    "language": "python",
    "tools": ["python=3.12"],
    "setup": "pip install pytest pytest-rerunfailures==16.6.1",
    "run": "python -m pytest --junitxml=report.xml",
    "report": "report.xml",
}


def write_cases(root, cases):
    samples = []
    for case in cases:
        name = case["id"]
        repository = lay(root / "repos" / name, case["files"])
        git(repository, "init", "-q")
        git(repository, "add", "-A")
        git(repository, "commit", "-qm", "Start")
        sample = {"id": name, "repo": f"../repos/{name}", "prompt": f"Task {name}: mend it."}
        for field in ("hidden", "reference"):
            if case[field]:
                lay(root / "evals" / name / field, case[field])
                sample[field] = f"{name}/{field}"
        if "run" in case:
            sample["run"] = case["run"]
        samples.append(sample)
    document = {"defaults": DEFAULTS, "samples": samples}
    (root / "evals/samples.yaml").write_text(yaml.safe_dump(document))
    return {case["id"]: case["expected"] for case in cases}


def test_each_reply_gets_its_verdict(project):
    cases = [case for case in CASES if "reply" in case]
    expected = write_cases(project.path, cases)
    replies = [{"id": case["id"], "reply": case["reply"]} for case in cases]
    write_lines(project.path / "replies.jsonl", replies)
    project.run_here(dataset="evals/samples.yaml", model="replay:replies.jsonl", save="run.jsonl")
    assert outcomes() == expected
    assert len(expected) == 14


def test_each_agents_work_gets_its_verdict(project, monkeypatch):
    cases = [case for case in CASES if "agent" in case]
    expected = write_cases(project.path, cases)
    scripts = {case["id"]: [Shell(case["agent"]), "Done."] for case in cases}
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with ScriptedModel(by_sample(**scripts)) as model:
        project.run_here(
            dataset="evals/samples.yaml",
            model="openai/scripted",
            api_base=model.url,
            save="run.jsonl",
            **TINY_AGENT,
        )
    assert outcomes() == expected
    assert len(expected) == 6
