import json
import subprocess

import pytest
import yaml

from pytest_ifevalcode.cli import main
from pytest_ifevalcode.mining.proposals import Recipe
from tests.repository import lay


def package(**fields):
    return {"package.json": json.dumps(fields)}


VITEST = package(devDependencies={"vitest": "3"}, packageManager="pnpm@9.1.0+sha512.1")


@pytest.mark.parametrize(
    ("files", "tool", "setup", "runner"),
    [
        (
            {"pyproject.toml": "\ufeff[project]\r\noptional-dependencies.tests = []\r\n"},
            "python=3.12",
            "pip install -e '.[tests]' pytest",
            "python -m pytest --junitxml",
        ),
        (
            {"pyproject.toml": "project.requires-python='>=3.13'\ndependency-groups.dev=[]"},
            "python=3.13",
            "pip install -e . --group dev pytest",
            "pytest",
        ),
        (
            {"requirements.txt": "", "requirements/test.txt": "", ".python-version": "3.10.4"},
            "python=3.10",
            "pip install -r requirements.txt -r requirements/test.txt pytest",
            "pytest",
        ),
        (VITEST | {"pnpm-lock.yaml": ""}, "nodejs=22", "npx --yes pnpm@9 install", "vitest run"),
        (
            VITEST | {"yarn.lock": "", ".nvmrc": "v20.1"},
            "nodejs=20",
            "npx --yes yarn@1 install",
            "",
        ),
        (
            package(devDependencies={"jest": "29"}) | {"package-lock.json": ""},
            "nodejs=22",
            "npm ci",
            "npx jest",
        ),
        (package(dependencies=None, scripts=[]), "nodejs=22", "", "node --test"),
        ({"go.mod": "", "go.sum": ""}, "go-nocgo", "go mod download", "go test"),
        ({"Cargo.toml": ""}, "rust", "cargo fetch", "cargo nextest"),
    ],
)
def test_init_proposes_how_a_project_is_tested(tmp_path, capsys, files, tool, setup, runner):
    assert main(["init", str(lay(tmp_path, files))]) == 0
    (row,) = yaml.safe_load((tmp_path / "evals/repository.yaml").read_text())
    proposed = row["defaults"]
    assert (proposed["tools"][0], proposed.get("setup", "").partition(" --config")[0]) == (
        tool,
        setup,
    )
    assert runner in proposed["run"] and proposed["report"] in proposed["run"]
    assert runner in capsys.readouterr().out


def test_init_goes_on_past_a_manifest_that_it_cannot_read(tmp_path, capsys):
    assert main(["init", str(lay(tmp_path, {"package.json": "{,"}))]) == 0
    assert "package.json: it cannot be read" in capsys.readouterr().err
    assert sorted(each.name for each in tmp_path.glob("evals/*")) == ["rules.yaml", "samples.yaml"]


@pytest.mark.parametrize("written", ["{tests}", '"{tests}"', "'{tests}'"])
def test_test_files_reach_the_runner_as_they_are(written):
    names = ["a b.py", "$(echo x).py", "it's;.py", r"\1*.py", "-p.py"]
    command = Recipe(run=f"printf '%s\\n' {written}").command(names)
    printed = subprocess.check_output(["bash", "-c", command], text=True)
    assert printed.splitlines() == [*names[:-1], "./-p.py"]
