"""The command uses the hooks of installed pytest plugins."""

import pytest

from tests.project import PACKAGE, read_lines, write_lines

PLUGIN = """
from pytest_ifevalcode import Rule

def pytest_ifevalcode_rules():
    return [Rule("house-style", "Keep to the house style.", lambda answer: [])]

def pytest_ifevalcode_model(name):
    return (lambda request: '["doc_1"]') if name == "house" else None
"""


@pytest.fixture
def install(project):
    def install(name, source):
        project.write(f"site/{name}.py", source)
        project.write(f"site/{name}-1.dist-info/METADATA", f"Name: {name}\nVersion: 1\n")
        project.write(f"site/{name}-1.dist-info/entry_points.txt", f"[pytest11]\n{name} = {name}\n")
        project.pytester.syspathinsert(project.path / "site")

    return install


def test_an_installed_plugins_rules_are_known(install, ifevalcode, monkeypatch):
    install("house_rules", PLUGIN)
    for named in ([], ["--plugin=house_rules"]):
        status, text = ifevalcode("rules", *named)
        assert (status, text.count("house-style")) == (0, 1)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    assert "house-style" not in ifevalcode("rules")[1]


def test_an_installed_plugins_model_attaches_instructions(install, project, ifevalcode):
    install("house_model", PLUGIN)
    task = read_lines(PACKAGE / "starter/big.jsonl")[0] | {"instruction_list": None}
    write_lines(project.path / "plain.jsonl", [task])
    assert ifevalcode("attach", "plain.jsonl", "-o", "new", "--count=1", "--model=house")[0] == 0
    assert read_lines("new")[0]["instruction_list"][0]["instruction_idx"] == "doc_1"


def test_a_broken_plugin_is_named_and_stops_nothing(install, ifevalcode):
    install("unrelated", "import absent")
    status, text = ifevalcode("rules")
    assert status == 0
    assert "the installed plugin unrelated is left out" in text


def test_a_hook_with_the_wrong_arguments_is_bad_input(project, ifevalcode):
    project.write("mistaken.py", "def pytest_ifevalcode_rules(config): return []")
    status, text = ifevalcode("rules", "--plugin=mistaken")
    assert status == 4
    assert "pytest_ifevalcode_rules(config)" in text
