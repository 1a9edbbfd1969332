"""A pull request cannot turn the gate green by renaming, deleting or adding a rule."""

import pytest

from tests.project import LOOPING, RIGHT, read_lines, row, said, write_lines

GATE = {"compare": "baseline.jsonl", "rules": "rules.yaml"}
NAMED = "[{no-loops: {name: flat}}, {max-line-length: 100}]"


@pytest.fixture
def baseline(project):
    project.samples(*[RIGHT] * 6)
    project.write("rules.yaml", "[no-loops, {max-line-length: 100}]")
    assert project.run_here(rules="rules.yaml", save="baseline.jsonl").ret == 0


def as_released(path):
    """Its lines then have no definitions, and the hashes of another judge."""
    header, *lines = read_lines(path)
    for line in lines:
        line.pop("definition", None)
        line["check_hash"] = "old"
    write_lines(path, [header, *lines])


@pytest.mark.parametrize("is_old", [False, True])
def test_a_renamed_rule_stays_gated(project, baseline, ifevalcode, is_old):
    if is_old:
        as_released(project.path / "baseline.jsonl")
    project.write("rules.yaml", NAMED)
    result = project.run_here(**GATE, min_coverage=100)
    assert (result.ret, "covers 24 of the baseline's 24 checks" in said(result)) == (0, True)
    project.samples(*[LOOPING] * 6)
    result = project.run_here(**GATE, save="run.jsonl")
    assert (result.ret, "FAILS: rules_followed dropped by 50.0" in said(result)) == (1, True)
    status, text = ifevalcode("compare", "baseline.jsonl", "run.jsonl")
    assert (status, "FAILS: rules_followed dropped by 50.0" in text) == (1, True)

    assert ifevalcode("update", "baseline.jsonl")[0] == 0
    assert read_lines("baseline.jsonl")[3]["rule"] == "flat"
    if is_old:  # from one name of the team's to another
        as_released(project.path / "baseline.jsonl")
        project.write("rules.yaml", NAMED.replace("flat", "level"))
        assert "FAILS: rules_followed dropped by 50.0" in said(project.run_here(**GATE))


def test_a_deleted_rule_or_sample_fails_the_gate(project, baseline, ifevalcode):
    project.write("rules.yaml", "[{max-line-length: 100}]")
    result = project.run_here(**GATE, min_coverage=100)
    assert (result.ret, "18 of the baseline's 24 checks (75.0%)" in said(result)) == (1, True)
    result = project.run_here(**GATE, save="run.jsonl")
    assert (result.ret, "no longer has 6 checks" in said(result)) == (1, True)
    assert ifevalcode("compare", "baseline.jsonl", "run.jsonl")[0] == 1
    assert project.run_here(**GATE, min_coverage=60).ret == 0

    project.write("rules.yaml", NAMED)
    assert project.run_here("-m", "correctness", **GATE, limit=5).ret == 0
    project.samples(*[RIGHT] * 5)
    result = project.run_here("-m", "correctness", **GATE)
    assert (result.ret, "no longer has 4 checks" in said(result)) == (1, True)


def test_a_new_rule_leaves_the_benchmarks_instructions_gated(project):
    project.samples(*[RIGHT] * 6)
    assert project.run_here(save="baseline.jsonl").ret == 0
    project.write("rules.yaml", "[{max-line-length: 100}]")
    write_lines(project.path / "samples.jsonl", [row(n, LOOPING) for n in range(1, 7)])
    result = project.run_here(**GATE)
    assert (result.ret, "FAILS: instruction dropped by 100.0" in said(result)) == (1, True)


def test_a_limit_that_sinks_both_runs_fails_the_gate(project):
    project.samples(RIGHT.replace("    return", "    __import__('time').sleep(2)\n    return"))
    assert project.run_here(save="baseline.jsonl", timeout=60).ret == 0
    result = project.run_here(compare="baseline.jsonl", timeout=1)
    assert (result.ret, "correctness could not have dropped" in said(result)) == (1, True)
