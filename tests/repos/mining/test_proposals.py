import json
import subprocess

import pytest
import setuptools
import yaml

from pytest_ifevalcode.cli import main
from pytest_ifevalcode.repos.recipes.base import Recipe
from tests.repository import lay


def package(**fields):
    return {"package.json": json.dumps(fields)}


VITEST = package(devDependencies={"vitest": "3"}, packageManager="pnpm@9.1.0+sha512.1")
BUILT = '[build-system]\nrequires = ["hatchling"]\n'
UV_WORKSPACE = {
    "pyproject.toml": """
        project = {name = "app", dependencies = ["Our_Core"]}
        tool.uv.workspace = {members = ["packages/*"], exclude = ["packages/draft"]}
        tool.uv.sources = {Our_Core = {workspace = true}}
    """,
    "packages/core/pyproject.toml": """
        project.name = "our-core"
        tool.uv.sources = {deep = [{path = "../../libs/deep"}]}
    """,
    "packages/core/tests/fixture/pyproject.toml": BUILT,
    "packages/draft/pyproject.toml": BUILT,
    "packages/tool/pyproject.toml": f'project.name = "tool"\n{BUILT}',
    "libs/deep/pyproject.toml": 'tool.uv.sources.old.path = "../../vendor/old-1-py3-none-any.whl"',
}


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
        (
            UV_WORKSPACE,
            "python=3.12",
            "pip install -e ./packages/core -e ./libs/deep -e ./packages/tool "
            "./vendor/old-1-py3-none-any.whl\npip install Our_Core pytest",
            "pytest",
        ),
        (VITEST | {"pnpm-workspace.yaml": ""}, "nodejs=22", "npx --yes pnpm@9 install", "vitest"),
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


PROJECT = '[project]\nname = "calc"\nversion = "1"\n'
PACKAGE = {"calc/__init__.py": "", "calc/inner/a.py": "", "tests/test_a.py": "", "docs/conf.py": ""}
SETUP = "from setuptools import setup\nsetup(name='calc')\n"


@pytest.mark.parametrize(
    ("files", "found"),
    [
        (PACKAGE | {"pyproject.toml": PROJECT}, ["calc", "calc.inner"]),
        (PACKAGE | {"setup.py": SETUP, "setup.cfg": "[flake8]\r\na = 1"}, ["calc", "calc.inner"]),
        ({"calc.py": "", "setup.py": SETUP, "setup.cfg": "[options]\nzip_safe = 0\n"}, ["calc"]),
    ],
)
def test_setuptools_finds_the_same_after_init(tmp_path, monkeypatch, files, found):
    monkeypatch.chdir(lay(tmp_path, files))

    def discovered():
        distribution = setuptools.Distribution()
        distribution.parse_config_files()
        distribution.set_defaults()
        return sorted(distribution.packages or distribution.py_modules)

    assert discovered() == found
    assert main(["init"]) == main(["init"]) == 0
    assert discovered() == found


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": PROJECT, "src/calc/__init__.py": ""},
        PACKAGE | {"pyproject.toml": PROJECT + '[tool.setuptools]\npackages = ["calc"]\n'},
        PACKAGE | {"pyproject.toml": PROJECT + '[build-system]\nbuild-backend = "hatchling.build"'},
        PACKAGE | {"setup.py": "setup(packages=find_packages())"},
    ],
)
def test_init_leaves_other_projects_builds_alone(tmp_path, files):
    assert main(["init", str(lay(tmp_path, files))]) == 0
    assert not (tmp_path / "setup.cfg").exists()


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
