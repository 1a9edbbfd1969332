"""The gate as one pytest command: every exit status, and no green without evidence."""

import re
from xml.etree import ElementTree

import pytest

from tests.project import RIGHT, WRONG, row, said, write_lines

HALF = [RIGHT] * 10 + [WRONG] * 10
FLOOR = {"fail_under": "correctness=10"}


@pytest.fixture
def baseline(project):
    project.samples(*HALF)
    assert project.run_here(save="baseline.jsonl").ret == 1
    return {"compare": "baseline.jsonl"}


def test_a_floor_decides_the_status(project, workers):
    project.samples(RIGHT, WRONG)
    held = project.run("-v", *workers, fail_under=["correctness=50", "python_instruction=100"])
    assert held.ret == 0
    assert "ifevalcode::test_gate" in said(held)
    missed = project.run(*workers, fail_under=["correctness=50", "python_overall_accuracy=51"])
    assert missed.ret == 1
    assert re.search("python_overall_accuracy is 50.0%, under[a-z ]* 51%", said(missed))


def test_noise_is_green_and_a_regression_red(project, baseline, workers):
    project.samples(WRONG, *HALF[1:])
    noise = project.run_here(*workers, **baseline)
    assert noise.ret == 0
    assert "could be noise" in said(noise)
    project.samples(*[WRONG] * 20)
    regression = project.run_here(*workers, **baseline)
    assert regression.ret == 1
    assert "it is not noise" in said(regression)


def test_the_allowed_drop_and_the_turned_burden(project, baseline):
    assert project.run_here(**baseline, max_drop=1, rule_out_drop=True).ret == 1
    project.samples(*[WRONG] * 20)
    assert project.run_here(**baseline, max_drop=50).ret == 0


def test_a_filtered_run_says_how_much_it_covered(project, baseline):
    result = project.run_here(**baseline, limit=5)
    assert "Compared on 5 of the baseline's 20 samples" in said(result)


def test_a_missing_or_unrelated_baseline_is_refused(project, baseline, workers):
    assert project.run_here(*workers, compare="absent.jsonl").ret == 4
    write_lines(project.path / "samples.jsonl", [row("other")])
    result = project.run_here(*workers, **baseline)
    assert result.ret == 4
    assert "no samples in common" in said(result)


def test_an_error_is_status_3_and_spares_the_saved_results(project, baseline, workers):
    before = (project.path / "baseline.jsonl").read_bytes()
    project.samples(*HALF[:-1], name="replies.jsonl")
    result = project.run_here(
        *workers, **FLOOR, model="replay:replies.jsonl", save="baseline.jsonl"
    )
    assert result.ret == 3
    assert (project.path / "baseline.jsonl").read_bytes() == before
    assert (project.path / "baseline.incomplete.jsonl").exists()


def test_a_red_run_does_not_replace_its_baseline(project, baseline):
    before = (project.path / "baseline.jsonl").read_bytes()
    project.samples(*[WRONG] * 20)
    assert project.run_here(**baseline, save="baseline.jsonl").ret == 1
    assert (project.path / "baseline.jsonl").read_bytes() == before


@pytest.mark.parametrize("arguments", [["--lf"], ["-x"], ["--setup-only"]], ids=str)
def test_a_partial_run_is_never_green(project, workers, arguments):
    project.samples(*[RIGHT, WRONG] * 20)
    assert project.run(*arguments, *workers, **FLOOR).ret in (1, 3)


@pytest.mark.parametrize(
    "source",
    [
        "def test_own(): assert False",
        "import missing_module",
        "import pytest\ndef test_own(): pytest.exit('done', returncode=0)",
    ],
    ids=["failure", "collection error", "early stop"],
)
def test_trouble_in_the_users_own_tests_is_never_green(project, workers, source):
    project.samples(RIGHT, WRONG)
    project.write("test_own.py", source)
    assert project.run("test_own.py", *workers, **FLOOR).ret in (1, 2, 3)


def test_skipping_the_failures_is_not_green(project):
    project.samples(RIGHT, WRONG)
    project.write(
        "conftest.py",
        "import pytest\n"
        "def pytest_runtest_setup(item):\n"
        "    if 'python-2' in item.name: pytest.skip()\n",
    )
    assert project.run(fail_under="correctness=100").ret == 1


@pytest.mark.parametrize(("floor", "red"), [(50, []), (51, ["test_gate"])])
def test_junit_can_be_red_only_when_the_gate_is(project, workers, floor, red):
    project.samples(RIGHT, WRONG)
    settings = {"xfail": True, "fail_under": f"correctness={floor}"}
    assert project.run_here("--junitxml=out.xml", *workers, **settings).ret == len(red)
    cases = list(ElementTree.parse(project.path / "out.xml").iter("testcase"))
    assert len(cases) == 5
    assert [case.get("name") for case in cases if case.find("failure") is not None] == red


def test_deleted_and_broken_samples_can_fail_the_gate(project, baseline, ifevalcode):
    project.samples(WRONG, RIGHT)
    project.write("pytest.ini", "[pytest]\nifevalcode_min_coverage = 90\nifevalcode_max_broken = 0")
    result = project.run_here(**baseline, save="run.jsonl")
    assert result.ret == 1
    assert re.search(r"4 of [^.]*40 checks \(10.0%\)[^.]* 90%", said(result))
    assert re.search(r"1 sample broke[^.]* 0 allowed: 1\.", said(result))
    assert project.run_here(**baseline, min_coverage="10%", max_broken=1).ret == 0
    assert project.run_here(**FLOOR).ret == 0
    compare = ("compare", "baseline.jsonl", "run.jsonl")
    assert ifevalcode(*compare)[0] == 1  # checks that passed are gone
    assert ifevalcode(*compare, "--min-coverage=10")[0] == 0
    assert ifevalcode(*compare, "--min-coverage=10", "--max-broken=0")[0] == 1


@pytest.mark.parametrize(
    "rule", [{"max_broken": 0}, {"min_coverage": 0}, {"fail_over": "cost_per_pass=+5%"}]
)
def test_a_rule_about_the_baseline_is_refused_without_one(project, rule):
    result = project.run_here(**rule)
    assert result.ret == 4
    assert "needs --ifevalcode-compare" in said(result)


def test_a_ceiling_alone_is_a_gate(project):
    project.samples(RIGHT)
    result = project.run_here(fail_over="latency_p95=5")
    assert result.ret == 1
    assert "latency_p95 is not known" in said(result)
