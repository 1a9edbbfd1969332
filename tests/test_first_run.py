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
from tests.repository import commit, git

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
    return next(each for each in workflow["jobs"]["gate"]["steps"] if "env" in each)


def test_the_model_that_we_name_has_a_price_and_no_day_of_retirement(monkeypatch):
    monkeypatch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    import litellm

    listed = litellm.model_cost[MODEL.partition("/")[2]]
    assert listed["output_cost_per_token"] and "deprecation_date" not in listed
    assert MODEL in (PACKAGE / "starter/init/pytest.ini").read_text()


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
    ifevalcode("init", f"--model={MODEL}")  # while there is no project, it writes samples
    project.write("pyproject.toml", NEEDY_SETTINGS)
    for name in (
        "conftest.py",
        "tests/conftest.py",
        "tests/test_shop.py",
        "evals/a/test_b.py",
    ):
        project.write(name, "import shop")
    commit(project.path, {})
    samples = yaml.safe_load((project.path / "evals/samples.yaml").read_text())
    answers = {each["prompt"]: f"```{each['language']}\n{each['reference']}```" for each in samples}
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(project.path / "summary.md"))
    monkeypatch.setenv("BASE", git(project.path, "branch", "--show-current").strip())
    workflow = yaml.safe_load((project.path / WORKFLOW).read_text())
    output, requests = shell(f"{gate_step(workflow)['run'].strip()} --ifevalcode-epochs=2", answers)
    assert "The gate holds" in output
    assert len(requests) == len(samples) * 2
    assert all((project.path / name).stat().st_size for name in ("summary.md", "report.html"))
    kept = [
        step["with"]["path"] for step in workflow["jobs"]["gate"]["steps"] if "save" in str(step)
    ]
    assert [(project.path / path / "replies").is_dir() for path in kept] == [True]


def test_a_plain_pytest_is_as_it_was_before_init(project, ifevalcode):
    project.write("tests/test_shop.py", "def test_it():\n    pass\n")
    ifevalcode("init", f"--model={MODEL}")
    result = project.pytester.runpytest_subprocess()
    result.assert_outcomes(passed=1)
    assert "configfile" not in result.stdout.str()


def test_the_workflow_installs_from_where_we_came_with_nothing_that_a_fork_lacks(
    project, ifevalcode
):
    origin = {"url": "https://host.invalid/a.git", "vcs_info": {"vcs": "git", "commit_id": "1a2b"}}
    project.write("site/pytest_ifevalcode-1.dist-info/METADATA", "Name: pytest-ifevalcode\n")
    project.write("site/pytest_ifevalcode-1.dist-info/direct_url.json", json.dumps(origin))
    project.pytester.syspathinsert(project.path / "site")
    ifevalcode("init")
    workflow = yaml.safe_load((project.path / WORKFLOW).read_text())
    assert workflow["env"]["IFEVALCODE_SOURCE"] == "git+https://host.invalid/a.git@1a2b"
    del gate_step(workflow)["env"]
    assert not re.search(r"\b(vars|secrets)\.", json.dumps(workflow))
