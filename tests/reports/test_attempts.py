"""Which attempt a failure is set against, where the two part, and which step is blamed."""

from dataclasses import replace

from pytest_ifevalcode.core.activity import Activity, FileWrite
from pytest_ifevalcode.core.checks import Verdict
from pytest_ifevalcode.core.locations import Location
from pytest_ifevalcode.core.steps import Step
from pytest_ifevalcode.core.verifier import FileChange
from pytest_ifevalcode.reports.attempts import (
    blamed_calls,
    changed_nothing,
    counterpart,
    shared_steps,
)
from pytest_ifevalcode.reports.sample_view import show_sample
from pytest_ifevalcode.repos.edits.rendering import as_diff
from tests.runs.support import exchange, record, run_of

from .reported import agent_attempt, editing, shell


def attempt(steps, verdict=None, check="correctness", **reply):
    said = [exchange(transcript=steps, **reply)]
    return record(0, check=check, verdict=verdict or Verdict("passed"), exchanges=said)


def patch(**files):
    return as_diff({f"{name}.py": FileChange(None, text.encode()) for name, text in files.items()})


def test_a_failure_is_set_against_a_pass_whatever_its_epoch():
    draws = [record(0, mark, epoch=epoch) for epoch, mark in enumerate("EFPP", 1)]
    assert counterpart(record(0, "F", epoch=2), draws).epoch == 3
    assert counterpart(record(0, "F", epoch=4), draws).epoch == 4
    assert counterpart(record(0, "F", epoch=9), draws[:2]).epoch == 2


def test_attempts_part_by_what_they_did_and_not_by_what_they_said():
    first = attempt([shell("ls"), Step("assistant", "Done.")])
    title = Step("assistant", "A title", aside=True)
    wordy = attempt([title, replace(shell("ls"), text="Let me look."), Step("assistant", "Bye.")])
    assert shared_steps(first, wordy) is None
    assert shared_steps(first, attempt([shell("ls"), shell("pwd")])) == 1
    assert shared_steps(first, attempt([shell("ls")])) == 1
    assert shared_steps(attempt([editing("a.py", "x")]), attempt([editing("a.py", "y")])) == 0


def test_the_call_that_wrote_the_line_is_blamed_and_not_a_later_edit():
    steps = [editing("/repo/a.py", 'print("x")'), editing("/repo/a.py", "y = 1")]
    place = Location("a.py", 1, 'print("x")')
    verdict = Verdict("failed", diff=patch(a='print("x")\ny = 1\n'), locations=[place])
    assert blamed_calls(attempt(steps, verdict, "instruction")) == {1: "wrote a.py:1"}
    assert blamed_calls(attempt(steps, replace(verdict, status="error"))) == {}


def test_the_record_finds_an_edit_that_no_call_names_and_a_sound_edit_is_not_blamed():
    steps = [shell("make a"), shell("make b")]
    activity = Activity(
        edits=(FileWrite(1, 1, "a.py", "file 1"), FileWrite(2, 2, "b.py", "file 2"))
    )
    failed = attempt(steps, Verdict("failed", diff=patch(a="1\n", b="2\n")), activity=activity)
    passed = attempt(steps, Verdict("passed", diff=patch(a="3\n", b="2\n")))
    assert list(blamed_calls(failed)) == [1, 2]
    assert blamed_calls(failed, [passed]) == {1: "made the last edit to a.py"}


def test_what_was_left_undone_blames_no_step():
    verdict = Verdict("failed", detail="it never ran the tests", diff=patch(a="1\n"))
    assert blamed_calls(attempt([editing("a.py", "1")], verdict, "instruction")) == {}


def test_calls_are_numbered_over_all_turns_as_in_a_verdict():
    said = [exchange(transcript=[shell("ls")]), exchange(turn=2, transcript=[shell("git push")])]
    verdict = Verdict("failed", facts={"calls": [2]})
    pushed = record(0, check="instruction", turn=2, verdict=verdict, exchanges=said)
    assert blamed_calls(pushed) == {2: "broke the rule"}
    assert "Call 2: " in show_sample(run_of([pushed]), "0", color=False, width=100)


def test_only_an_answer_that_was_to_edit_files_is_said_to_have_changed_none():
    assert changed_nothing(agent_attempt("idle")[0])
    assert not changed_nothing(agent_attempt("careless")[0])
    assert not changed_nothing(record(0, "F", exchanges=[exchange()]))
