"""A team's own choice of Ruff's rules."""

import dataclasses
import json

import pytest

from pytest_ifevalcode.core.errors import Fault
from pytest_ifevalcode.core.jobs import Job
from pytest_ifevalcode.rules.ruff import RUFF, RULES
from tests.project import PACKAGE
from tests.rules.edits import found, judge_rule, on_block, on_edit

SELECTION, CONFIG = RULES
PRINTING = "print(1)\n"
NO_PRINT = '[lint]\nselect = ["T20"]\n'


def judge(sandbox, rule, code, **parameters):
    return judge_rule(rule, rule.bind(parameters), "python", code, code, sandbox)


@pytest.mark.parametrize("select", ["T201", "f, t20", ["F", "T20"]])
def test_any_selection(sandbox, select):
    assert "line 1: T201" in judge(sandbox, SELECTION, PRINTING, select=select).detail
    assert judge(sandbox, SELECTION, "x = 1\n", select=select).passed


def test_a_comment_switches_off_no_range(sandbox):
    code = "# ruff: disable[T201]\nprint(1)\n# ruff: enable[T201]\n"
    assert "line 2: T201" in judge(sandbox, SELECTION, code, select="T20").detail


def test_a_new_finding_is_not_lost_among_thousands_of_old_ones(sandbox):
    half = PRINTING * 4000
    changed = {"a.py": half + "import os\n" + half}
    verdict = on_edit(sandbox, {"ruff": "F, T20"}, {"a.py": half + half}, changed)
    assert found(verdict) == ["a.py:4001"]


def test_a_plain_file_is_not_taken_for_an_executable(sandbox, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ruff.toml").write_text('lint.select = ["EXE002", "T20"]')
    for rule in ({"ruff": "EXE, T20"}, {"ruff-config": "ruff.toml"}, {"ruff-check": "ruff.toml"}):
        assert found(on_edit(sandbox, rule, {}, {"new.py": "\n" + PRINTING})) == ["new.py:2"]
        for code in ("x = 1\n", "#!/usr/bin/python\nx = 1\n"):
            assert on_block(sandbox, rule, code).passed


def test_it_runs_in_each_sandbox(each_sandbox):
    assert "T201" in judge(each_sandbox, SELECTION, PRINTING, select="T20").detail


@pytest.mark.parametrize(
    ("select", "cause"), [("ZZ9", "ZZ9"), ("--help", "--HELP"), ("PLR1702", "preview")]
)
def test_a_code_that_checks_nothing_is_an_error(sandbox, select, cause):
    with pytest.raises(Fault, match=cause):
        judge(sandbox, SELECTION, "x = 1\n", select=select)


def test_preview_rules_can_be_turned_on(sandbox):
    verdict = judge(sandbox, SELECTION, "x=1\n", select="E225", preview=True)
    assert "Missing whitespace" in verdict.detail


@pytest.mark.parametrize("program", ["exit 0", "exit 1", "kill -SEGV $$"])
def test_a_crash_of_ruff_is_no_verdict(sandbox, program):
    class Crashing:
        def run(self, job):
            return sandbox.run(dataclasses.replace(job, command=["bash", "-c", program]))

    with pytest.raises(Fault, match="Ruff failed"):
        judge(Crashing(), SELECTION, PRINTING, select="T20")


@pytest.mark.parametrize(
    "toml",
    [
        NO_PRINT,
        "\ufeff" + NO_PRINT.replace("\n", "\r\n"),
        'select = ["T20"]\n',
        '[project]\nname = "x"\n[tool.ruff.lint]\nextend-select = ["T20"]\n',
        'exclude = ["*"]\nforce-exclude = true\ninclude = ["src/*"]\n' + NO_PRINT,
        "fix = true\nfix-only = true\nunsafe-fixes = true\n" + NO_PRINT,
        'output-format = "json"\nrequired-version = ">=0.14"\n' + NO_PRINT,
        NO_PRINT + 'exclude = ["*"]\nper-file-ignores = {"*" = ["T20"]}\n',
        NO_PRINT + '[lint.extend-per-file-ignores]\n"*.py" = ["ALL"]\n',
    ],
)
def test_a_config_is_applied_to_the_code_whatever_it_says_of_files(sandbox, toml):
    assert "T201" in judge(sandbox, CONFIG, PRINTING, toml=toml).detail
    assert judge(sandbox, CONFIG, "x = 1\n", toml=toml).passed


def test_its_settings_count_and_are_stated(sandbox):
    toml = (
        'line-length = 20\n[lint]\nselect = ["E", "Q"]\nignore = ["E741"]\n'
        '[lint.flake8-quotes]\ninline-quotes = "single"\n'
    )
    assert judge(sandbox, CONFIG, "l = 'a'\n", toml=toml).passed
    detail = judge(sandbox, CONFIG, f'x = "{"a" * 20}"\n', toml=toml).detail
    assert "E501" in detail and "Q000" in detail
    statement = CONFIG.state({"toml": toml})
    assert "E, Q, except for E741. The line length is 20." in statement
    assert '"single"' in statement


def test_the_projects_python_version_counts(sandbox):
    toml = '[project]\nrequires-python = ">={}"\n[tool.ruff.lint]\nselect = ["B905"]\n'
    assert judge(sandbox, CONFIG, "zip(a, b)\n", toml=toml.format("3.9")).passed
    assert "B905" in judge(sandbox, CONFIG, "zip(a, b)\n", toml=toml.format("3.10")).detail


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ('extend = "../ruff.toml"\n', "'extend' is not followed"),
        ('[project]\nname = "x"\n', r"no \[tool.ruff\]"),
        ("[lint]\nselect = []\n", "turn on no rule"),
        (NO_PRINT + 'ignore = ["T20"]\n', "turn on no rule"),
        ('[lint]\nselect = ["ZZ9"]\n', "ZZ9"),
        ("line-lenght = 3\n", "line-lenght"),
        ("lint = 3\n", "must be a table"),
        ("select = [", "not TOML"),
    ],
)
def test_a_config_that_cannot_be_applied_is_an_error(sandbox, toml, cause):
    with pytest.raises(Fault, match=cause):
        judge(sandbox, CONFIG, PRINTING, toml=toml)


def test_the_list_of_codes_is_the_pinned_ruffs(sandbox):
    command = ["@{ruff-check}/site/bin/ruff", "rule", "--all", "--output-format=json"]
    listed = json.loads(sandbox.run(Job(command, [RUFF], tool=True, kept_output=2**23)).stdout)
    codes = (PACKAGE / "rules/ruff-codes.txt").read_text().split()
    assert codes == sorted(rule["code"] for rule in listed)
