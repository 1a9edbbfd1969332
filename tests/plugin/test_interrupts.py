"""A signal ends the run wherever it lands."""

import pytest

from tests.project import RIGHT, read_lines, said

# The second item meets the signal, and would then wait for ever.
CONFTEST = """
import signal, threading, time

def send():
    signal.raise_signal(signal.{signal})

class Dying:
    def __del__(self):
        send()

def in_a_finalizer():
    Dying()

def under_a_bare_except():
    try:
        send()
    except:
        pass

def on_no_line():
    send()

def last_on_no_line():
    raise KeyboardInterrupt

# As at the jump that ends some loops, where Python looks for signals.
for function in (on_no_line, last_on_no_line):
    function.__code__ = function.__code__.replace(co_linetable=b"\\xff" * 50)

def pytest_runtest_setup(item):
    if item.name == "test_correctness[python-2]":
        {where}()
        threading.Event().wait()

def pytest_sessionfinish():
    if {signal!r} == "SIGTERM":
        send()
    time.sleep({seconds_to_finish})
    print("it has tidied up")
"""


@pytest.mark.parametrize(
    ("where", "signal", "seconds_to_finish"),
    [
        ("in_a_finalizer", "SIGTERM", 0),
        ("under_a_bare_except", "SIGINT", 0),
        ("on_no_line", "SIGTERM", 2.5),
        ("last_on_no_line", "SIGINT", 0),
    ],
)
def test_it_ends_once_and_keeps_its_results(project, where, signal, seconds_to_finish):
    project.samples(RIGHT, RIGHT)
    conftest = CONFTEST.format(where=where, signal=signal, seconds_to_finish=seconds_to_finish)
    project.write("conftest.py", conftest)
    command = project.command("-k", "correctness", save="run.jsonl", fail_under="correctness=1")
    result = project.pytester.run(*command, timeout=120)
    assert result.ret == 2
    assert "it has tidied up" in said(result)
    assert [line["status"] for line in read_lines("run.jsonl")[1:]] == ["passed"]


SIGNALS_WHILE_SAVING = """
import signal
from pytest_ifevalcode.engine import outputs

write_run = outputs.write_run

def write_after_signals(*arguments):
    for name in {signals}:
        signal.raise_signal(signal.Signals[name])
    return write_run(*arguments)

outputs.write_run = write_after_signals
"""


@pytest.mark.parametrize(
    ("signals", "is_saved"), [(["SIGINT", "SIGTERM", "SIGTERM"], True), (["SIGINT"] * 2, False)]
)
def test_only_a_second_ctrl_c_stops_the_results_being_saved(project, signals, is_saved):
    project.samples(RIGHT)
    project.write("conftest.py", SIGNALS_WHILE_SAVING.format(signals=signals))
    assert project.run(save="run.jsonl").ret == 2
    assert (project.path / "run.jsonl").exists() == is_saved


INTO_THE_DEBUGGER = """
import signal, time

def pytest_runtest_call(item):
    if item.name == "test_correctness[python-1]":
        signal.raise_signal(signal.SIGINT)
    time.sleep(2.5)
"""


def test_an_interrupt_that_opens_the_debugger_is_not_raised_again(project):
    project.samples(RIGHT, RIGHT)
    project.write("conftest.py", INTO_THE_DEBUGGER)
    command = project.command("-k", "correctness", "--pdb")
    result = project.pytester.run(*command, stdin=b"continue\n" * 5, timeout=120)
    result.assert_outcomes(passed=1, failed=1)
