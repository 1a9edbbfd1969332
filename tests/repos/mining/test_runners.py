"""The proposed commands, and a Java sample, with their real tools."""

import dataclasses
import datetime
import json

import pytest

from perf import exercism
from pytest_ifevalcode.cli import main
from pytest_ifevalcode.repos.recipes import proposals
from pytest_ifevalcode.repos.recipes.base import project_in
from tests.project import FIXTURES, said, statuses, write_lines
from tests.repository import commit, lay, whole

pytestmark = pytest.mark.slow

WORKSPACE_SCRIPTS = {
    "pretest": "cp p/calc/calc.js p/calc/built.js",
    "test": "npm test --workspaces",
}
# `six` is installed only if the proposal has read the project's own list of packages.
PYTHON = {
    "calc.py": "def two():\n    return BODY\n",
    "test_calc.py": "import unittest, calc, six\n\nclass Calc(unittest.TestCase):\n"
    "    def test_two(self):\n        assert calc.two() == 2, 'not two'\n",
}
PIPENV_LOCK = {"_meta": {"sources": []}, "default": {}, "develop": {"six": {"version": "==1.16.0"}}}
CRATE = {"Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n'}
# The files, with BODY where the answer goes, and the test that a wrong one fails.
PROJECTS = {
    "go": (
        {
            "go.mod": "module calc\n\ngo 1.21\n",
            "calc.go": "package calc\n\nfunc Two() int { return BODY }\n",
            "calc_test.go": 'package calc\n\nimport "testing"\n\n'
            'func TestTwo(t *testing.T) {\n\tif Two() != 2 {\n\t\tt.Fatal("not two")\n\t}\n}\n',
        },
        "calc::TestTwo",
    ),
    "nextest": (
        {
            "Cargo.toml": '[workspace]\nmembers = ["calc"]\nresolver = "2"\n',
            ".config/nextest.toml": "[profile.default]\nfail-fast = true\n",
            "calc/Cargo.toml": CRATE["Cargo.toml"],
            "calc/src/lib.rs": "pub fn two() -> u8 { BODY }\n",
            "calc/tests/sums.rs": '#[test]\nfn is_two() { assert!(calc::two() == 2, "not two") }\n',
        },
        "calc::sums::is_two",
    ),
    "npm workspace with a build": (
        {
            "package.json": json.dumps({"workspaces": ["p/*"], "scripts": WORKSPACE_SCRIPTS}),
            "p/calc/package.json": json.dumps({"name": "@own/calc", "main": "built.js"}),
            "p/calc/calc.js": "exports.two = () => BODY;\n",
            "p/app/package.json": json.dumps({"scripts": {"test": "eslint . && node --test"}}),
            "p/app/app.test.js": "require('node:test')('is two', () => "
            "require('node:assert')(require('@own/calc').two() === 2, 'not two'));\n",
        },
        "is two",
    ),
    "django": (
        {
            "requirements.txt": "django==5.2\n",
            "calc.py": "def two():\n    return BODY\n",
            "tests/__init__.py": "",
            "tests/settings.py": "INSTALLED_APPS = []\nWANTED = 2\n",
            "tests/test_calc.py": "import calc\nfrom django import conf, test\n\n"
            "class Calc(test.SimpleTestCase):\n    def test_two(self):\n"
            "        assert calc.two() == conf.settings.WANTED, 'not two'\n",
        },
        "test_two",
    ),
    "Pipenv": (PYTHON | {"Pipfile": "", "Pipfile.lock": json.dumps(PIPENV_LOCK)}, "test_two"),
    "hatch": (
        PYTHON | {"pyproject.toml": "tool.hatch.envs.hatch-test.extra-dependencies = ['six']\n"},
        "test_two",
    ),
    "tox and unittest": (
        PYTHON | {"tox.ini": "[testenv]\ndeps = six\ncommands = python -m unittest\n"},
        "test_two",
    ),
    "C extension": (
        {
            "setup.py": "from setuptools import Extension, setup\n"
            "setup(name='calc', py_modules=[], ext_modules=[Extension('calc', ['calc.c'])])\n",
            "calc.c": "int two(void) { return BODY; }\n",
            "test_calc.py": "import ctypes, importlib.util\n\ndef test_two():\n"
            "    built = importlib.util.find_spec('calc').origin\n"
            "    assert ctypes.CDLL(built).two() == 2, 'not two'\n",
        },
        "test_two",
    ),
}


@pytest.mark.parametrize(("files", "test"), PROJECTS.values(), ids=PROJECTS)
def test_a_proposal_passes_a_right_edit_and_names_the_test_that_fails(tmp_path, files, test):
    for folder, body in (("repo", "3"), ("solved", "2")):
        lay(tmp_path / folder, {path: text.replace("BODY", body) for path, text in files.items()})
    recipe = next(proposals(project_in(tmp_path / "repo")))
    fields = recipe.fields()
    sample = {"id": "two", "repo": "repo", "prompt": "Give 2.", "reference": "solved", **fields}
    (result,) = exercism.judged(write_lines(tmp_path / "samples.jsonl", [sample]))
    assert result.reference.passed, result.reference.detail
    assert result.stub.status == "failed"
    assert test in result.stub.detail and "not two" in result.stub.detail


@pytest.mark.parametrize("year", [2019, 2024])
def test_an_old_commit_gets_the_setuptools_of_its_day(tmp_path, year):
    files = {
        "setup.py": "import setuptools\nsetuptools.setup(name='calc', py_modules=['calc'])\n",
        "test_calc.py": "import calc, pkg_resources\ndef test_two(): assert calc.TWO == 2\n",
    }
    lay(tmp_path / "repo", files | {"calc.py": "TWO = 3\n"})
    lay(tmp_path / "solved", {"calc.py": "TWO = 2\n"})
    project = dataclasses.replace(project_in(tmp_path / "repo"), date=datetime.date(year, 2, 1))
    fields = next(proposals(project)).fields()
    sample = {"id": "two", "repo": "repo", "prompt": "Give 2.", "reference": "solved", **fields}
    (result,) = exercism.judged(write_lines(tmp_path / "samples.jsonl", [sample]))
    assert result.reference.passed, result.reference.detail
    assert result.stub.status == "failed"


LIB = """\
pub fn double(x: u8) -> u8 { BODY }

#[cfg(test)]
mod tests {
    #[test]
    fn of_zero() { assert_eq!(super::double(0), 0, "}}"); }
MORE}
"""
OF_TWO = '    #[test]\n    fn of_two() { assert!(super::double(2) == 4, "not four"); }\n'


def lib(body, more=""):
    return {"src/lib.rs": LIB.replace("BODY", body).replace("MORE", more)}


def test_the_tests_inside_a_rust_file_are_mined_and_take_the_place_of_an_answers(project):
    root = project.path / "repo"
    commit(root, CRATE | lib("3 * x"))
    commit(root, lib("2 * x", OF_TWO), "Stop tripling the argument of double")
    assert main(["mine", str(root), "--workers=1"]) == 0
    (reference,) = root.glob("evals/.mined/*/reference.patch")
    assert "2 * x" in reference.read_text() and "of_two" not in reference.read_text()

    answers = [lib("x + x", "    use absent::name;\n"), lib("3 * x", OF_TWO.replace("4", "6"))]
    replies = []
    for epoch, answer in enumerate(answers, 1):
        replies.append({"id": reference.parent.name, "epoch": epoch, "reply": whole(answer)})
    write_lines(project.path / "replies.jsonl", replies)
    options = {"dataset": "repo/evals/repository.yaml", "model": "replay:replies.jsonl"}
    result = project.run_here(epochs=2, save="a.jsonl", **options)
    assert [*statuses("a.jsonl").values()] == ["passed", "failed"], said(result)
    assert "not four" in said(result)


def test_junit_judges_a_java_sample():
    (result,) = exercism.judged(FIXTURES / "java-junit/sample.yaml")
    assert result.reference.passed, result.reference.detail
    assert result.stub.detail.startswith("1 test failed\nshop.PricesTest::roundsToTheNearestCent")


def test_exercisms_references_pass_and_its_stubs_fail(shared_data, tmp_path):
    """The first of each language whose tools other tests need too. perf/exercism.py has all."""
    results = exercism.judged(exercism.build(tmp_path, ["python", "go", "rust"], per_language=1))
    verdicts = [(each.reference.status, each.stub.status) for each in results]
    assert verdicts == [("passed", "failed")] * 3
