"""A baseline whose verdicts are out of date is judged again: by the gate, or by `update`."""

import re

import pytest

from tests.project import LOOPING, RIGHT, WRONG, read_lines, row, said, statuses, write_lines

TRIPLES = "def check_correctness():\n    assert double(2) == 6\n"
GATE = {"compare": "baseline.jsonl"}
COUNTED_RULE = """
import os
from pytest_ifevalcode import Rule

def counted(answer):
    with open("judged.txt", "a") as file:
        file.write(answer.code.strip().splitlines()[-1].strip() + "\\n")
    if "3 * x" in answer.code and os.path.exists("broken"):
        raise OSError("the linter is gone")
    return []  # EDIT

def pytest_ifevalcode_rules():
    return [Rule("counted", "Be good.", counted)]
"""


@pytest.fixture
def save(project):
    def save(*replies, **settings):
        project.samples(*replies)
        assert project.run_here(save="baseline.jsonl", **settings).ret in (0, 1)
        return (project.path / "baseline.jsonl").read_bytes()

    return save


def edit(project, *rows):
    write_lines(project.path / "samples.jsonl", rows)


def test_an_edited_test_is_judged_again_and_the_file_is_left(project, save, workers):
    before = save(WRONG, RIGHT)
    edit(project, row(1, RIGHT, check_correctness=TRIPLES), row(2))
    result = project.run(*workers, **GATE, markdown="summary.md")
    assert result.ret == 0
    assert re.search("1 verdict of the baseline[^.]* 1 changed", said(result))
    # Both runs hold a failure for it, but the stored reply passes the new test.
    assert "Broke: 1 item ifevalcode::test_correctness[python-1]" in said(result)
    assert "judged again" in (project.path / "summary.md").read_text()
    assert (project.path / "baseline.jsonl").read_bytes() == before


def test_a_regression_is_still_red(project, save):
    save(*[WRONG] * 8)
    edit(project, *(row(n, RIGHT, check_correctness=TRIPLES) for n in range(1, 9)))
    assert project.run_here(**GATE, gate_metric="correctness").ret == 1


def test_only_items_in_both_runs_are_judged_again(project, save):
    save(RIGHT, RIGHT, RIGHT, RIGHT)
    edit(project, *(row(n, check_correctness=TRIPLES) for n in (2, 3, 4, 5)))
    project.write("rules.yaml", "- no-loops")
    assert "3 verdicts of" in said(project.run_here(**GATE, rules="rules.yaml"))
    assert "1 verdict of" in said(project.run_here("-k", "python-2", **GATE))
    assert "2 verdicts of" in said(project.run_here(**GATE, shard="1/2"))


def test_a_new_limit_puts_every_verdict_out_of_date(project, save):
    slow = RIGHT.replace("    return", "    __import__('time').sleep(2)\n    return")
    save(slow, timeout=60)
    result = project.run_here(**GATE, timeout=1)
    assert re.search("2 verdicts of the baseline[^.]* 1 changed", said(result))
    assert "Broke" not in said(result)


def test_a_change_elsewhere_in_the_judge_leaves_a_verdict_alone(project, save):
    save(RIGHT)
    header, *lines = read_lines("baseline.jsonl")
    other = {"judge": "old", "toolchains": header["toolchains"] | {"php": "old"}}
    write_lines(project.path / "baseline.jsonl", [header | other, *lines])
    result = project.run_here(**GATE)
    assert (result.ret, "judged again" in said(result)) == (0, False)


def test_a_teams_rule_judges_both_sides_each_time_and_its_error_is_never_green(project, ifevalcode):
    project.write("team.py", COUNTED_RULE)
    project.write("rules.yaml", "- counted")
    project.samples(WRONG)

    def run(**settings):
        project.write("judged.txt", "")
        result = project.run("-p", "team", rules="rules.yaml", **settings)
        return result, (project.path / "judged.txt").read_text().splitlines()

    run(save="baseline.jsonl")
    before = (project.path / "baseline.jsonl").read_bytes()
    project.write("team.py", COUNTED_RULE.replace("[]  # EDIT", "list()"))
    project.samples(RIGHT)
    broken = project.write("broken", "")
    result, _ = run(**GATE, save="baseline.jsonl")
    assert result.ret == 3
    assert "the linter is gone" in said(result)
    assert ifevalcode("update", "baseline.jsonl", "-p", "team")[0] == 3
    assert ifevalcode("compare", "baseline.jsonl", "baseline.rejected.jsonl", "-p", "team")[0] == 3
    assert (project.path / "baseline.jsonl").read_bytes() == before

    broken.unlink()
    for _ in range(2):  # it may read anything, so its verdicts are not cached
        result, seen = run(**GATE)
        assert (result.ret, seen) == (0, ["return 2 * x", "return 3 * x"])


def test_ctrl_c_while_judging_again_keeps_the_runs_results(project):
    project.write("team.py", COUNTED_RULE)
    project.write("rules.yaml", "- counted")
    project.samples(WRONG)
    project.run("-p", "team", rules="rules.yaml", save="baseline.jsonl")
    interrupt = "os.kill(os.getpid(), 2) or []"
    project.write("team.py", COUNTED_RULE.replace('raise OSError("the linter is gone")', interrupt))
    project.write("broken", "")
    project.samples(RIGHT)
    result = project.run("-p", "team", rules="rules.yaml", save="run.jsonl", **GATE)
    assert result.ret == 2
    assert set(statuses("run.jsonl").values()) == {"passed"}


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda lines: lines[:-1], "it is incomplete"),
        (lambda lines: [lines[0] | {"benchmark": "other"}, *lines[1:]], "its benchmark is other"),
        (lambda lines: [lines[0], *(x | {"conversation": []} for x in lines[1:])], "no reply"),
    ],
    ids=["incomplete", "another benchmark", "no replies"],
)
def test_an_unusable_baseline_is_refused_before_any_call(project, save, spoil, cause):
    save(RIGHT)
    write_lines(project.path / "baseline.jsonl", spoil(read_lines("baseline.jsonl")))
    edit(project, row(1, check_correctness=TRIPLES))
    project.write(
        "conftest.py", "def pytest_ifevalcode_model(): return lambda _: open('paid', 'w')"
    )
    result = project.run(**GATE, model="mine")
    assert result.ret == 4
    assert cause in said(result)
    assert not (project.path / "paid").exists()


def test_update_with_samples_added_and_removed(project, save, ifevalcode):
    save(WRONG, RIGHT, LOOPING, limit=3)
    old = read_lines("baseline.jsonl")
    edit(project, row(7), row(8), row(9), row(1, check_correctness=TRIPLES), row(2))
    status, text = ifevalcode("update", "baseline.jsonl")
    assert status == 0
    assert "1 verdict of the baseline judged again" in text
    assert "data set: 2 items" in text
    assert statuses("baseline.jsonl")["correctness[python-1]"] == "passed"
    assert read_lines("baseline.jsonl")[2:] == old[2:]
    assert "judged again" not in said(project.run_here(**GATE))
    assert "is up to date" in ifevalcode("update", "baseline.jsonl")[1]


def test_a_kept_item_that_returns_is_not_taken_for_current(project, save, ifevalcode):
    save(RIGHT, RIGHT)
    edit(project, row(1))
    assert ifevalcode("update", "baseline.jsonl", "--timeout=30")[0] == 0
    edit(project, row(1), row(2))
    assert "2 verdicts of the baseline" in said(project.run_here(**GATE, timeout=30))


def test_update_retries_an_error_whose_reply_is_stored(project, save, ifevalcode):
    save(RIGHT)
    header, first, second = read_lines("baseline.jsonl")
    write_lines(project.path / "baseline.jsonl", [header, first | {"status": "error"}, second])
    assert ifevalcode("update", "baseline.jsonl")[0] == 0
    assert read_lines("baseline.jsonl")[1:] == [first, second]


def test_replay_still_renews_a_baseline(project, save):
    save(WRONG)
    edit(project, row(1, check_correctness=TRIPLES))
    assert project.run_here(model="replay:baseline.jsonl", save="baseline.jsonl", **GATE).ret == 0
    assert "judged again" not in said(project.run_here(**GATE))


def test_merge_and_compare_load_the_samples_or_say_why_not(project, save, ifevalcode):
    save(WRONG, WRONG)
    edit(project, *(row(n, WRONG, check_correctness=TRIPLES) for n in (1, 2)))
    for n in (1, 2):
        project.run_here(shard=f"{n}/2", save=f"{n}.jsonl")
    status, text = ifevalcode(
        "merge", "1.jsonl", "2.jsonl", "--compare=baseline.jsonl", "-o", "all"
    )
    assert (status, "2 verdicts of the baseline" in text, "Fixed" in text) == (0, True, False)

    compare = ("compare", "baseline.jsonl", "1.jsonl")
    moved = (project.path / "samples.jsonl").rename("moved.jsonl")
    status, text = ifevalcode(*compare)
    assert (status, "samples.jsonl: there is no such file" in text) == (4, True)
    assert ifevalcode(*compare, f"--dataset={moved}")[0] == 0
    edit(project, row(1))
    status, text = ifevalcode(*compare)
    assert (status, "ifevalcode update 1.jsonl" in text) == (4, True)


def test_other_limits_alone_need_no_samples(project, save, ifevalcode):
    save(RIGHT)
    project.run_here(save="run.jsonl", timeout=30)
    assert "judged again" in ifevalcode("compare", "baseline.jsonl", "run.jsonl")[1]
    (project.path / "samples.jsonl").unlink()
    status, text = ifevalcode("compare", "baseline.jsonl", "run.jsonl")
    assert (status, "compared as they stand" in text) == (0, True)


def test_a_results_file_cannot_have_a_package_installed(project, save, ifevalcode):
    save(RIGHT)
    header, *lines = read_lines("baseline.jsonl")
    header["options"]["python_package"] = ["./mine"]
    write_lines(project.path / "baseline.jsonl", [header, *lines])
    status, text = ifevalcode("update", "baseline.jsonl")
    assert (status, "--python-package=./mine" in text) == (4, True)
