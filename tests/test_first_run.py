"""What a newcomer does first, with the commands that we give them, and a provider on loopback."""

import json
import os
import re
import subprocess
import sysconfig

import pytest
import yaml

from tests.chat_server import ChatServer
from tests.docs import examples
from tests.project import PACKAGE, read_lines

WORKFLOW = ".github/workflows/ifevalcode.yml"
(README_COMMAND,) = re.findall(
    r"(?m)^pytest --ifevalcode-model=\w+/[^#\n]+", "".join(examples("README.md", "sh"))
)[:1]
MODEL = re.search(r"--ifevalcode-model=(\S+)", README_COMMAND)[1]
NEEDY_SETTINGS = """
[tool.pytest.ini_options]
addopts = "--strict-config --shop-db=test -p shop_plugin"
testpaths = ["tests"]
required_plugins = ["pytest-shop"]
filterwarnings = ["error", "ignore::shop.OldWarning"]
strict_config = true
shop_mode = "auto"
ifevalcode_max_tokens = "777"
"""


@pytest.fixture
def shell(project, monkeypatch):
    """Runs a command, against a server that has an answer to each question."""
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    monkeypatch.setenv("PYTEST_XDIST_AUTO_NUM_WORKERS", "1")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-the-first-run")

    def run(command, answers):
        def answer(request):
            asked = request["messages"][-1]["content"]
            return next(reply for question, reply in answers.items() if question.strip() in asked)

        with ChatServer(answer) as server:
            done = subprocess.run(
                ["bash", "-ec", f"{command.strip()} --ifevalcode-api-base={server.url}"],
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
        assert done.returncode == 0, done.stdout
        return done.stdout, server.requests

    return run


def gate_step(workflow):
    return next(each for each in workflow["jobs"]["gate"]["steps"] if each.get("name") == "Gate")


def test_the_model_that_we_name_has_a_price_and_no_day_of_retirement(monkeypatch):
    monkeypatch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    import litellm

    listed = litellm.model_cost[MODEL.partition("/")[2]]
    assert listed["output_cost_per_token"] and "deprecation_date" not in listed
    workflow = yaml.safe_load((PACKAGE / "starter/init/workflow.yml").read_text())
    assert f"--ifevalcode-model={MODEL}" in gate_step(workflow)["run"].split()


def test_the_readmes_model_runs_starter_from_an_empty_folder(shell):
    starter = read_lines(PACKAGE / "starter/ifevalcode.jsonl")
    answers = {each["english_question"]: each["reference"] for each in starter}
    assert "--ifevalcode-dataset=starter" in README_COMMAND
    output, requests = shell(f"{README_COMMAND} -k 'python or shell'", answers)
    assert "20 passed" in output
    assert [each["model"] for each in requests] == [MODEL.partition("/")[2]] * 10


def test_the_workflow_runs_in_a_repository_that_needs_packages_of_its_own(
    project, ifevalcode, shell, monkeypatch
):
    ifevalcode("init")
    samples = yaml.safe_load((project.path / "evals/samples.yaml").read_text())
    answers = {each["prompt"]: f"```{each['language']}\n{each['reference']}```" for each in samples}
    project.run(
        dataset="evals",
        rules="evals/rules.yaml",
        model="reference",
        epochs=5,
        save="evals/baseline.jsonl",
    )
    project.write("pyproject.toml", NEEDY_SETTINGS)
    for name in ("conftest.py", "tests/conftest.py", "tests/test_shop.py"):
        project.write(name, "import shop")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(project.path / "summary.md"))
    workflow = yaml.safe_load((project.path / WORKFLOW).read_text())
    output, requests = shell(gate_step(workflow)["run"], answers)
    assert "The gate holds" in output
    assert [each.get("max_completion_tokens", each.get("max_tokens")) for each in requests] == [
        777
    ] * len(samples) * 5
    assert all((project.path / name).stat().st_size for name in ("summary.md", "report.html"))


def test_the_workflow_installs_from_where_we_came_with_nothing_that_a_fork_lacks(
    project, ifevalcode
):
    origin = {"url": "https://host.invalid/a.git", "vcs_info": {"vcs": "git", "commit_id": "1a2b"}}
    project.write("site/pytest_ifevalcode-1.dist-info/METADATA", "Name: pytest-ifevalcode\n")
    project.write("site/pytest_ifevalcode-1.dist-info/direct_url.json", json.dumps(origin))
    project.pytester.syspathinsert(project.path / "site")
    ifevalcode("init")
    workflow = yaml.safe_load((project.path / WORKFLOW).read_text())
    assert workflow["env"] == {"IFEVALCODE_SOURCE": "git+https://host.invalid/a.git@1a2b"}
    del gate_step(workflow)["env"]
    assert not re.search(r"\b(vars|secrets)\.", json.dumps(workflow))
