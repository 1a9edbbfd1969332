"""--ifevalcode-revision-from, with a team's own wrapper as the model."""

import pytest

from tests.project import RIGHT, WRONG, read_lines, said

WRAPPER = """
from pathlib import Path

def pytest_ifevalcode_model(name):
    def complete(request):
        with open("calls", "a") as calls:
            calls.write("x")
        return Path("prompts/deep/answer.md").read_text()
    return complete
"""


@pytest.fixture
def run(project):
    project.samples(RIGHT)
    project.write("conftest.py", WRAPPER)
    project.write("prompts/deep/answer.md", RIGHT)

    def run(**settings):
        """Gives the exit status and the number of calls."""
        calls = project.write("calls", "")
        result = project.run_here(model="ours", fail_under="correctness=100", **settings)
        return result.ret, len(calls.read_text())

    return run


def test_an_edit_fetches_new_replies_and_undoing_it_none(project, run):
    watched = {"revision_from": ["prompts", "*.py"], "save": "prompts/results.jsonl"}
    assert run(**watched) == (0, 1)
    project.write("prompts/__pycache__/x.pyc", "made by a run")
    project.write("README.md", "not watched")
    assert run(**watched) == (0, 0)
    project.write("prompts/deep/answer.md", WRONG)
    assert run(**watched) == (1, 1)
    project.write("prompts/deep/answer.md", RIGHT)
    assert run(**watched) == (0, 0)


def test_another_checkout_has_the_same_replies(project, run, monkeypatch):
    cache = project.path / "cache"
    for name, calls in (("one[1]", 1), ("other", 0)):
        project.write(f"{name}/pytest.ini", "[pytest]\nifevalcode_revision_from = **/*.md")
        project.write(f"{name}/prompts/deep/answer.md", RIGHT)
        project.write(f"{name}/conftest.py", WRAPPER.replace('"calls"', '"../calls"'))
        monkeypatch.chdir(project.path / name)
        assert run(cache_dir=cache, dataset=project.path / "samples.jsonl") == (0, calls)


def test_a_pattern_that_matches_nothing_is_refused(project, run):
    result = project.run_here(model="ours", revision_from=["prompts", "promts/*"])
    assert result.ret == 4
    assert "no file matches promts/*" in said(result)


def test_patterns_in_the_ini_file_start_from_its_folder(project, monkeypatch):
    project.samples(RIGHT)
    project.write("prompts/system.txt", "Be good.")
    project.write("pytest.ini", "[pytest]\nifevalcode_revision_from = prompts/*.txt")
    given = {
        "dataset": project.path / "samples.jsonl",
        "model": f"replay:{project.path}/samples.jsonl",
    }
    revisions = []
    for folder in (project.path, project.path / "prompts"):
        monkeypatch.chdir(folder)
        assert project.run_here(**given, save=project.path / "run.jsonl").ret == 0
        revisions.append(read_lines(project.path / "run.jsonl")[0]["model"]["revision"])
    assert revisions[0] == revisions[1] != ""
