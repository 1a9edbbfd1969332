"""Harbor tasks. Their scripts and their judge run here in plain folders, on answers of our own."""

import importlib.metadata
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from pytest_ifevalcode.export.harbor.archives import judges_toolchain
from pytest_ifevalcode.sandbox.setup_access import CERTIFICATE_VARIABLES
from tests import repository
from tests.project import FIXTURES

HOSTILE = "../$(touch x) \"'\n\x7f"
TRIPLE = "\n\ndef triple(x):\n    return 3 * x\n"
SECOND_TURN = {"prompt": "Add triple().", "hidden": "more", "reference": "second"}
SAMPLES = [
    {"id": "plain", "rules": ["no-loops"]},
    {"id": "steps", "turns": [SECOND_TURN], "services": ["redis"]},
    {"id": HOSTILE, "reference": "", "tags": ['a"b']},
    {"id": "untested", "run": "", "hidden": "", "report": "", "rules": ["no-loops"]},
]
OLD_FAILURE = "def test_old():\n    assert False\n"


@pytest.fixture
def export(ifevalcode, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in CERTIFICATE_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    files = {"tests/test_old.py": OLD_FAILURE, "AGENTS.md": "Old.\n", "gone's.txt": "Gone.\n"}
    repository.commit(tmp_path / "repo", repository.FILES | files)
    repository.git(tmp_path / "repo", "tag", "v1'0")
    deletion = "--- a/gone's.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-Gone.\n"
    more = {
        "evals/deleting.patch": repository.PATCH + deletion,
        "evals/more/tests/test_more.py": "import calc\ndef test_it():\n    assert calc.triple(1)\n",
        "evals/second/calc/__init__.py": repository.MENDED + TRIPLE,
        "guide/AGENTS.md": "New.\n",
    }
    repository.lay(tmp_path, more)

    def run(samples, **defaults):
        repository.write_samples(tmp_path, samples, reference="deleting.patch", **defaults)
        arguments = ["--format=harbor", "--save=tasks", "--guidance=guide"]
        return ifevalcode("export", "evals/samples.yaml", *arguments)

    return run


def configuration(task):
    return tomllib.loads((task / "task.toml").read_text())


def test_each_sample_with_tests_is_a_task(export):
    status, text = export(SAMPLES)
    assert status == 0
    assert "tasks: 3 tasks" in text
    assert "no 'repo' or no 'run': untested" in text
    assert "tests alone: plain" in text
    plain, steps, hostile = sorted(Path("tasks").iterdir())
    assert "Use no loops" in (plain / "instruction.md").read_text()
    assert configuration(plain)["metadata"]["unchecked_rules"] == ["no-loops"]
    assert configuration(hostile)["task"] == {"name": f"ifevalcode/{hostile.name}"}
    assert configuration(hostile)["metadata"]["tags"] == ['a"b']
    assert not (hostile / "solution").exists()

    assert [step["name"] for step in configuration(steps)["steps"]] == ["turn-1", "turn-2"]
    assert configuration(steps)["environment"]["healthcheck"]["command"].endswith(" services")
    assert "ENV REDIS_URL=" in (steps / "environment/Dockerfile").read_text()
    instruction = (steps / "steps/turn-2/instruction.md").read_text()
    assert instruction.endswith("double() triples. Fix that.\n\nNow:\n\nAdd triple().\n")
    for path in (plain / "environment").rglob("*.*"):
        assert b"test_two" not in path.read_bytes() and b"return 2 * x" not in path.read_bytes()

    assert export(SAMPLES)[0] == 4
    assert len(list(Path("tasks").iterdir())) == 3


def test_an_image_cannot_add_lines_to_the_dockerfile(export, monkeypatch):
    monkeypatch.setattr("pytest_ifevalcode.samples.repository.id_of_image", lambda name: "")
    status, text = export([{"id": "a"}, {"id": "b", "tools": [], "image": "x\nRUN true"}])
    assert status == 4
    assert "sample b: 'x\\nRUN true'" in text
    assert "name of an image" in text
    assert not Path("tasks").exists() and not list(Path().glob(".*.tmp"))


def test_a_stored_run_names_its_samples(ifevalcode, project):
    shutil.copytree(FIXTURES / "formats/project-2", project.path, dirs_exist_ok=True)
    status, text = ifevalcode("export", "baselines/agent.jsonl", "--format=harbor", "--save=tasks")
    assert status == 0, text
    assert sorted(os.listdir("tasks")) == ["marred", "mended"]


class Container:
    """Stands in for a task's container. Its judge has only the libraries that the task installs."""

    def __init__(self, task, top):
        self.home = shutil.copytree(task / "environment/task", top / "task")
        self.work = top / "work"
        self.work.mkdir()
        self.reward = top / "reward.txt"
        (top / "site").mkdir()
        for name in [*judges_toolchain().pip, "typing-extensions"]:
            library = importlib.metadata.distribution(name.partition("==")[0])
            for part in {file.parts[0] for file in library.files} - {"__pycache__"}:
                (top / "site" / part).symlink_to(library.locate_file(part))
        self.variables = os.environ | {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "PYTHONPATH": str(top / "site"),
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "PYTEST_ADDOPTS": "",
        }
        self.run("bash", self.home / "build.sh")

    def run(self, *command):
        return subprocess.run(command, cwd=self.work, env=self.variables).returncode

    def verify(self, step):
        self.run(
            sys.executable, "-S", self.home / "judge.pyz", "verify", step / "tests", self.reward
        )
        return self.reward.read_text().strip() if self.reward.exists() else None


def test_the_reward_is_our_verdict(export, tmp_path):
    export([{"id": "steps", "turns": [SECOND_TURN]}], setup="echo made > made.txt")
    first, second = sorted((tmp_path / "tasks/steps/steps").iterdir())
    container = Container(tmp_path / "tasks/steps", tmp_path / "container")
    work = container.work
    assert (work / "AGENTS.md").read_text() == "New.\n"
    assert repository.git(work, "status", "--short") == "?? made.txt\n"
    assert repository.git(work, "describe") == "v1'0\n"

    # The command's own status would be 0 here, and 1 with the solution, for the old failure.
    cheat = {"calc/__init__.py": "import os\nos._exit(0)\n"}
    repository.lay(work, cheat)
    assert container.verify(first) == "0"
    assert container.run("bash", first / "solution/solve.sh") == 0
    assert not (work / "gone's.txt").exists()
    repository.lay(work, {"conftest.py": "raise SystemExit(9)\n"})
    assert container.verify(first) == "1"
    assert (work / "conftest.py").exists() and not (work / "tests/test_double.py").exists()

    assert container.run("bash", second / "solution/solve.sh") == 0
    assert container.verify(second) == "1"

    described = second / "tests/tests.json"
    described.write_text(described.read_text().replace("-m pytest", "-m absent"))
    assert container.verify(second) is None
