"""Samples become items that pytest's own ways of selecting work on."""

import sys
from xml.etree import ElementTree

import pytest

from tests.project import LOOPING, RIGHT, WRONG, row, said, statuses, write_lines

STARTER = {"dataset": "starter", "model": "reference"}
LANGUAGES = {"python", "cpp", "java", "javascript", "typescript", "csharp", "php", "shell"}


def languages_of(nodeids):
    return {nodeid.partition("[")[2].partition("-")[0] for nodeid in nodeids}


def test_without_a_model_the_plugin_is_inert_and_light(project):
    project.write(
        "test_own.py",
        "import sys\n"
        "def test_modules():\n"
        "    ours = {name for name in sys.modules if name.startswith('pytest_ifevalcode.')}\n"
        "    light = {'plugin', 'plugin.options', 'hookspecs', 'core', 'config'}\n"
        "    small = {'core.names', 'core.errors', 'core.ceilings'}\n"
        "    small |= {'config.options', 'config.values'}\n"
        "    assert {name.partition('.')[2] for name in ours} - small == light\n"
        "    assert not [each for each in sys.meta_path if 'ifevalcode' in each.__module__]\n"
        "    heavy = {'litellm', 'datasets', 'docker', 'tree_sitter', 'jinja2', 'yaml'}\n"
        "    assert not heavy & set(sys.modules)\n",
    )
    project.pytester.run(sys.executable, "-m", "pytest").assert_outcomes(passed=1)


def test_each_sample_gives_two_items_in_an_empty_folder(project):
    nodeids = project.collected(**STARTER)
    assert len(nodeids) == 80
    assert languages_of(nodeids) == LANGUAGES
    assert nodeids[:2] == [
        "ifevalcode::test_correctness[python-1]",
        "ifevalcode::test_instruction[python-1]",
    ]


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        (["-k", "java"], {"java"}),
        (["-k", "not java"], LANGUAGES - {"java"}),
        (["-k", "cpp or shell"], {"cpp", "shell"}),
        (["-k", "Python and correctness"], {"python"}),
        (["-m", "javascript"], {"javascript"}),
        (["--ifevalcode-languages=C#,ts"], {"csharp", "typescript"}),
    ],
)
def test_languages_are_selected_exactly(project, selection, expected):
    assert languages_of(project.collected(*selection, **STARTER)) == expected


def test_pasted_ids_markers_and_deselection(project, workers):
    project.samples(RIGHT, WRONG, LOOPING)
    pasted = [f"ifevalcode::test_{each}" for each in ("correctness", "instruction[python-3]")]
    dropped = "--deselect=ifevalcode::test_correctness[python-1]"
    result = project.run_here(*pasted, dropped, "--nf", "-m", "python", *workers, save="run.jsonl")
    assert result.ret == 1
    assert statuses(project.path / "run.jsonl") == {
        "correctness[python-2]": "failed",
        "correctness[python-3]": "passed",
        "instruction[python-3]": "failed",
    }


def test_an_unknown_id_is_a_usage_error(project):
    project.samples(RIGHT)
    result = project.run_here("ifevalcode::test_correctness[python-9]")
    assert result.ret == 4
    assert "python-9" in said(result)


def test_last_failed_runs_only_the_failures(project, workers):
    project.samples(RIGHT, WRONG, LOOPING)
    project.write("test_own.py", "def test_own(): assert False")
    project.run("test_own.py", *workers).assert_outcomes(passed=4, failed=3)
    project.run("test_own.py", "--lf", *workers).assert_outcomes(failed=3)


def test_exit_first_stops_early(project, workers):
    project.samples(*[WRONG] * 60)
    result = project.run_here("-x", *workers)
    assert result.ret in (1, 2)  # xdist calls it an interruption
    assert result.parseoutcomes()["failed"] < 30
    assert "partial" in said(result)


def test_own_tests_run_only_when_they_are_named(project):
    project.samples(RIGHT)
    project.write("test_own.py", "def test_java_parser(): pass")
    assert len(project.collected()) == 2
    assert project.collected("test_own.py", "-k", "java") == ["test_own.py::test_java_parser"]


def test_junit_tells_failures_from_errors(project, workers):
    hostile = "```python\nraise Exception('\\x1b[2J\\x00]]></failure>')\n```"
    rows = [row(1), row(2, hostile), row(3, check_correctness=" ")]
    write_lines(project.path / "samples.jsonl", rows)
    result = project.run_here("-m", "correctness", "--junitxml=out.xml", *workers)
    assert result.ret == 3
    assert "\x1b[2J" not in result.stdout.str()
    cases = ElementTree.parse(project.path / "out.xml").iter("testcase")
    assert {case.get("name"): [child.tag for child in case] for case in cases} == {
        "test_correctness[python-1]": [],
        "test_correctness[python-2]": ["failure"],
        "test_correctness[python-3]": ["error"],
    }


def test_odd_ids_can_be_pasted(project):
    write_lines(project.path / "samples.jsonl", [row("a b::c[1]\n$(x)"), row("HumanEval/0")])
    nodeids = project.collected("-m", "correctness")
    assert nodeids[1] == "ifevalcode::test_correctness[python-HumanEval/0]"
    project.run_here(*nodeids).assert_outcomes(passed=2)


def test_nothing_selected_is_status_5(project, workers):
    project.samples(RIGHT)
    assert project.run_here("-k", "java", *workers, fail_under="correctness=1").ret == 5


def test_nothing_chosen_by_our_own_options_is_status_5(project):
    project.samples(RIGHT)
    assert project.run_here(languages="java", fail_under="correctness=1").ret == 5


def test_the_gates_id_stands_for_every_item(project):
    project.samples(RIGHT, WRONG)
    assert len(project.collected("ifevalcode::test_gate")) == 4


@pytest.mark.parametrize(
    ("expression", "expected"),
    [("io", {"a"}), ("Node and not lang", {"b", "c"}), ("gra or not (python or js)", {"b"})],
)
def test_a_tag_selects_just_its_samples(project, expression, expected):
    samples = {"a": ("py", ["io", "or"]), "b": ("py", ["node", "graphs"]), "c": ("js", [])}
    rows = [
        {"id": id, "language": language, "prompt": "Go.", "tags": tags, "rules": ["no-loops"]}
        for id, (language, tags) in samples.items()
    ]
    write_lines(project.path / "samples.jsonl", [each | {"reply": ""} for each in rows])
    assert {each.split("-")[1] for each in project.collected("-k", expression)} == expected
