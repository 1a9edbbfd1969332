"""Options and ini keys."""

import pytest

from pytest_ifevalcode.config.options import OPTIONS
from tests.project import RIGHT, WRONG, said


def test_every_option_has_an_ini_key(project):
    shown = project.pytester.runpytest_subprocess("--help").stdout.str()
    for name in OPTIONS:
        assert f"--ifevalcode-{name.replace('_', '-')}" in shown
        assert f"ifevalcode_{name} " in shown


def test_ini_paths_start_from_the_ini_file_and_options_win(project, monkeypatch):
    project.samples(RIGHT, WRONG, RIGHT)
    project.write(
        "pyproject.toml",
        "[tool.pytest.ini_options]\n"
        'ifevalcode_model = "replay:samples.jsonl"\n'
        'ifevalcode_dataset = "samples.jsonl"\n'
        'ifevalcode_languages = ["python", "java"]\n'
        "ifevalcode_limit = 1\n"
        'ifevalcode_fail_under = ["correctness=50"]\n'
        'ifevalcode_save = "out/run.jsonl"\n',
    )
    monkeypatch.chdir(project.pytester.mkdir("sub"))
    result = project.run(dataset=None, model=None, limit=2)
    assert result.ret == 0
    result.assert_outcomes(passed=4, failed=1)
    assert (project.path / "out/run.jsonl").exists()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"timeout": "soon"}, "--ifevalcode-timeout: 'soon': it is not a number"),
        ({"languages": "jav"}, "did you mean 'java'"),
        ({"dataset": "startr"}, "did you mean 'starter'"),
        ({"model": ""}, "it is empty"),
        ({"model": "reference"}, "no reference solutions"),
        ({"shard": "5/4"}, "I from 1 to N"),
        ({"fail_under": "corectness=5"}, "did you mean 'correctness'"),
        ({"model": None, "fail_under": "correctness=5"}, "needs --ifevalcode-model"),
        ({"max_drop": 2}, "needs --ifevalcode-compare"),
        ({"save": "samples.jsonl"}, "uses that file already"),
        ({"save": "run.jsonl", "html": "run.jsonl"}, "uses that file already"),
        ({"html": "samples.jsonl/report.html"}, "cannot be written"),
    ],
)
def test_bad_settings_are_usage_errors(project, settings, cause):
    before = project.samples(RIGHT).read_bytes()
    result = project.run(**settings)
    assert result.ret == 4
    assert cause in said(result)
    assert (project.path / "samples.jsonl").read_bytes() == before
