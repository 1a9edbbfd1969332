"""Repositories whose manifests are in folders, such as backend/ and frontend/."""

import subprocess

import pytest
import yaml

from pytest_ifevalcode.cli import main
from pytest_ifevalcode.repos.recipes import proposals
from pytest_ifevalcode.repos.recipes.base import Project, in_a_copy
from tests.repos.mining.test_proposals import BUILT, JEST, package, script, workflow
from tests.repository import FILES, HIDDEN, MENDED, commit, lay


def within(folder, files):
    return {f"{folder}/{path}": text for path, text in files.items()}


def proposed(files, *tests):
    return list(proposals(Project(files, lambda path: files[path].encode()), tests))


@pytest.mark.parametrize(
    "files",
    [
        FILES,
        JEST,
        script("bun test"),
        {"go.mod": "", "sub/go.mod": ""},
        {"Cargo.toml": "", ".config/nextest.toml": ""},
        {"pom.xml": "", "core/pom.xml": ""},
        {"settings.gradle": "", "app/build.gradle": ""},
    ],
)
def test_each_ecosystem_is_tested_from_its_folder_as_from_a_root(files):
    at_root = proposed(files)
    in_folder = proposed(within("our apps/one", files))
    assert len(in_folder) == len(at_root)
    for usual, moved in zip(at_root, in_folder, strict=True):
        command = moved.command(["our apps/one/t/a", "elsewhere/b"])
        assert command == f"cd 'our apps/one'\n{usual.command(['t/a'])}"
        assert moved.setup.startswith("cd 'our apps/one'\n") or not usual.setup
        assert moved.report == (usual.report and f"our apps/one/{usual.report}")


WEB = within("web", script("jest") | {"a.test.js": ""})


@pytest.mark.parametrize(
    ("files", "tests", "folders"),
    [
        (WEB | package(devDependencies={"prettier": "3"}), [], ["web", ""]),
        (WEB | package(workspaces=["web"]), [], ["", "web"]),
        (WEB | script("cd web && npm test") | {"web/yarn.lock": ""}, [], ["web", ""]),
        (WEB | script("ava") | {"test/a.js": ""}, [], ["", "web"]),
        (WEB | script("ava") | {"test/a.js": ""}, ["test/a.js"], [""]),
        (WEB | script("ava") | {"test/a.js": ""}, ["web/a.test.js"], ["web", ""]),
        (WEB | within("admin", JEST), ["admin/a.test.js"], ["admin"]),
        (WEB | package() | within("api", FILES), [], ["api", "web", ""]),
        (FILES | {"{{name}}/pyproject.toml": "{%", "{{name}}/test_a.py": ""}, [], [""]),
        ({"docs/requirements.txt": "", "examples/a/package.json": "{}"}, [], []),
    ],
)
def test_the_folder_that_holds_the_tests_is_tried_first_unless_it_is_a_member(
    files, tests, folders
):
    assert list(dict.fromkeys(recipe.folder for recipe in proposed(files, *tests))) == folders


def test_a_folder_gets_its_own_job_its_neighbours_and_the_roots_version():
    jobs = {
        "other": {"services": {"db": {"image": "postgres"}}, "steps": [{"run": "pytest other"}]},
        "own": {"steps": [{"run": "pip install -r libs/api/ci.txt\npytest"}]},
    }
    files = {
        ".python-version": "3.11",
        "libs/api/pyproject.toml": f'project = {{name = "api", dependencies = ["core"]}}\n{BUILT}',
        "libs/api/ci.txt": "",
        "libs/core/pyproject.toml": 'project.name = "core"',
    }
    files |= dict.fromkeys(workflow(), yaml.safe_dump({"jobs": jobs}))
    recipe = proposed(files, "libs/api/test_a.py")[0]
    assert "-e . -e ./../core -r ci.txt" in recipe.setup
    assert recipe.tools[0] == "python=3.11" and not recipe.services


@pytest.mark.parametrize(
    "files",
    [
        {"setup.py": "setup(name='api', install_requires=[\n  'a[b]',\n  'core>1',\n], b=['x'])"},
        {"setup.py": "", "setup.cfg": "\ufeff[options]\r\ninstall_requires =\r\n  a\r\n  Core\r\n"},
    ],
)
def test_a_neighbour_that_setuptools_asks_for_is_not_taken_from_a_registry(files):
    others = {"core/setup.py": "setup(name='core')", "x/setup.py": "setup(name='x')"}
    setup = proposed(within("api", files) | others, "api/test_a.py")[0].setup
    assert "-e . -e ./../core pytest" in setup


def test_a_setups_copy_starts_in_the_folder_and_has_its_neighbours(tmp_path):
    commit(tmp_path / "repo", {"a b/own": "", "neighbour": ""})
    copy = in_a_copy(Project([], {}.get).inside("a b"))
    script = f"TMPDIR={tmp_path}; cd 'repo/a b'\n{copy}\nls own ../neighbour > /dev/null; pwd"
    printed = subprocess.check_output(["bash", "-ec", script], cwd=tmp_path, text=True)
    assert printed == f"{tmp_path}/copy/a b\n"


def test_a_bad_manifest_is_named_by_its_whole_path(tmp_path, capsys):
    assert main(["init", str(lay(tmp_path, {"web/package.json": "{,"}))]) == 0
    assert "web/package.json: it cannot be read" in capsys.readouterr().err


@pytest.mark.slow
def test_a_backend_and_a_frontend_are_mined_unaided(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frontend = script("node --test") | {"two.js": "exports.two = 3;\n"}
    commit(tmp_path, within("backend", FILES) | within("frontend", frontend))
    mending = {"calc/__init__.py": MENDED, "tests/test_double.py": HIDDEN}
    commit(tmp_path, within("backend", mending), "Stop tripling")
    test = "const test = require('node:test');\ntest('is two', () => {\n"
    test += "  require('node:assert').equal(require('./two').two, 2);\n});\n"
    mending = {"two.js": "exports.two = 2;\n", "two.test.js": test}
    commit(tmp_path, within("frontend", mending), "Export the right number")
    assert main(["init"]) == main(["mine"]) == 0
    proposal, node, python = yaml.safe_load((tmp_path / "evals/repository.yaml").read_text())
    assert proposal["defaults"]["run"] == "cd backend\npython -m pytest"
    assert python["run"] == "cd backend\npython -m pytest tests/test_double.py"
    assert node["run"].startswith("cd frontend\n") and node["run"].endswith("--test two.test.js")
