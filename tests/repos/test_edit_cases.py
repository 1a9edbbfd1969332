"""The model-written and model-labelled cases in fixtures/, from the answer to its verdict."""

from pathlib import Path

import pytest
import yaml

from tests.agents.support import KEY, TINY_AGENT, by_sample, outcomes
from tests.project import read_lines, write_lines
from tests.repository import git, lay
from tests.scripted_model import ScriptedModel, Shell

FIXTURES = Path(__file__).parents[2] / "fixtures"
CASES = read_lines(FIXTURES / "edit-cases.jsonl")
MORE_CASES = read_lines(FIXTURES / "more-edit-cases.jsonl")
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
        for field in ("run", "report"):
            if field in case:
                sample[field] = case[field]
        samples.append(sample)
    document = {"defaults": DEFAULTS, "samples": samples}
    (root / "evals/samples.yaml").write_text(yaml.safe_dump(document))
    return {case["id"]: case["expected"] for case in cases}


@pytest.mark.parametrize(("source", "count"), [(CASES, 14), (MORE_CASES, 3)], ids=["first", "more"])
def test_each_reply_gets_its_verdict(project, source, count):
    cases = [case for case in source if "reply" in case]
    expected = write_cases(project.path, cases)
    replies = [{"id": case["id"], "reply": case["reply"]} for case in cases]
    write_lines(project.path / "replies.jsonl", replies)
    project.run_here(dataset="evals/samples.yaml", model="replay:replies.jsonl", save="run.jsonl")
    assert outcomes() == expected
    assert len(expected) == count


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
