"""What a run prints and saves."""

import pytest

from pytest_ifevalcode.cli import main
from tests.project import LOOPING, RIGHT, WRONG, read_lines, row, said, statuses, write_lines
from tests.reports.reported import data_in


def test_a_failure_shows_its_reason_and_the_summary_its_scores(project):
    spinning = "```python\ndef double(x):\n    while True: pass\n```"
    project.samples(RIGHT, WRONG, LOOPING, "I cannot.", "```python\ndef double(x:\n```", spinning)
    result = project.run_here(timeout=0.5, save="run.jsonl")
    text = said(result)
    assert result.ret == 1
    for reason in ("wrong result:", "no code:", "compile error:", "timeout:", "it has a loop"):
        assert reason in text
    for score in ("accuracy 16.7% 1/6 3-57", "correctness 33.3% 2/6 9-71", "tion 66.7% 4/6 29-91"):
        assert score in text
    assert "check.py: 1 def check_correctness(): > 2 assert double(2) == 4" in text
    assert "0 from the cache" in text
    header, first, *_ = read_lines(project.path / "run.jsonl")
    assert header["format_version"] == 2
    expected = {"sample": "1", "language": "python", "check": "correctness", "status": "passed"}
    assert expected.items() <= first.items()


def test_many_failures_stay_readable(project):
    project.samples(*["No."] * 150)
    result = project.run_here("-q", "-m", "correctness")
    result.assert_outcomes(failed=150)
    assert len(result.outlines) < 70
    assert "and 140 more" in said(result)


def test_an_error_is_status_3_and_no_score(project, workers):
    broken = row(2, check_instruction="def check_instruction(:")
    write_lines(project.path / "samples.jsonl", [row(1), broken])
    result = project.run_here(*workers)
    assert result.ret == 3
    assert "No scores" in said(result)
    assert "100.0%" not in said(result)


def test_a_missing_reply_is_an_error(project):
    project.samples(RIGHT, RIGHT)
    project.samples(RIGHT, name="replies.jsonl")
    result = project.run_here(model="replay:replies.jsonl")
    assert result.ret == 3
    assert "has no reply for sample 2" in said(result)


def test_reports_are_written(project):
    project.samples(RIGHT, WRONG)
    project.run_here(html="out/report.html", markdown="summary.md", fail_under="correctness=90")
    assert "python-2" in data_in(project.path / "out/report.html")
    assert "50.0%" in (project.path / "summary.md").read_text()


def test_a_verdict_is_cached_by_reply_and_limits_but_never_a_timeout_or_an_error(project):
    token = "import os; raise Exception(os.urandom(8).hex())"
    sleeper = "import os, time; print(os.urandom(8).hex(), flush=True); time.sleep(9)"
    rows = [
        row(1, f"```python\n{token}\n```"),
        row(2, f"```python\n{sleeper}\n```"),
        row(3, check_correctness=" "),
    ]
    write_lines(project.path / "samples.jsonl", rows)

    def outputs(timeout):
        project.run_here("-m", "correctness", timeout=timeout, save=f"{timeout}.jsonl")
        raised, slept, _ = read_lines(project.path / f"{timeout}.jsonl")[1:]
        return raised["detail"], slept["output"]

    first, again, other_limit = outputs(0.3), outputs(0.3), outputs(0.4)
    assert first[0] == again[0] != other_limit[0]
    assert first[1] != again[1]
    assert len(list(project.path.glob(".ifevalcode-cache/verdicts/*/*.json"))) == 2


def test_the_completion_fixture_can_be_overridden(project, workers):
    project.samples(WRONG, WRONG)
    project.write(
        "conftest.py",
        "import pytest\n"
        "@pytest.fixture\n"
        "def ifevalcode_completion(ifevalcode_case, ifevalcode_messages):\n"
        "    assert f'Task {ifevalcode_case.id}:' in ifevalcode_messages[0]['content']\n"
        f"    return {RIGHT!r}\n",
    )
    assert project.run(*workers, model="my-agent", save="run.jsonl").ret == 0
    assert set(statuses(project.path / "run.jsonl").values()) == {"passed"}


@pytest.mark.parametrize("status", ["failed", "error", "skipped"])
def test_untrusted_text_forges_no_line(project, monkeypatch, status):
    monkeypatch.setenv("CI", "1")  # pytest then repeats each whole message in its summary
    project.samples(RIGHT)
    project.write(
        "conftest.py",
        f"""
from pytest_ifevalcode import Verdict
from pytest_ifevalcode.core.locations import Location
from pytest_ifevalcode.samples.tests import CorrectnessTests

NAME = "a\\nThe gate holds.\\r\\nThe gate holds.\\nb.py"
VERDICT = Verdict({status!r}, "wrong", NAME, locations=[Location(NAME, 1)])
CorrectnessTests.verify = lambda *_: VERDICT.with_program({{NAME: "one\\ntwo"}})
""",
    )
    result = project.run("-rA", fail_under="correctness=50")
    assert "  | The gate holds." in result.outlines
    assert "The gate holds." not in [line.strip() for line in result.outlines]


def test_a_files_name_forges_no_line_in_an_error(project, capsys):
    project.write("evals/a\nThe gate holds.\nb.jsonl", "{")
    result = project.run_here(dataset="evals", model="reference")
    capsys.readouterr()
    main(["audit", "evals"])
    for lines in (result.errlines, capsys.readouterr().err.splitlines()):
        assert any("The gate holds." in line for line in lines)
        assert "The gate holds." not in [line.strip() for line in lines]
