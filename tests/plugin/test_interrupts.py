"""A signal ends the run wherever it lands."""

import pytest

from tests.project import RIGHT, read_lines, said

# The second item meets the signal, and would then go on for ever.
CONFTEST = """
import signal, time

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
        while True:
            time.sleep(0.05)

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
