"""The threads that `mine`, `audit` and the Python API judge in."""

import contextlib
import signal
import threading
import time

import pytest

from pytest_ifevalcode.config.settings import Settings
from pytest_ifevalcode.engine.pool import Pool


@pytest.fixture
def pool():
    with contextlib.closing(Pool(Settings.of().sandbox, 2, print)) as pool:
        yield pool


def test_results_come_in_the_order_of_the_items(pool):
    def late(seconds, sandbox):
        time.sleep(seconds)
        return seconds

    assert list(pool.map(late, [0.5, 0, 0.1])) == [0.5, 0, 0.1]


def test_a_timeout_in_the_work_is_raised_and_not_waited_on(pool):
    def timing_out(item, sandbox):
        raise TimeoutError(item)

    with pytest.raises(TimeoutError, match="first"):
        list(pool.map(timing_out, ["first", "second"]))


def test_a_ctrl_c_that_does_not_wake_the_waiting_thread_still_ends_the_wait(pool):
    released, finished = threading.Event(), threading.Event()

    def endless(item, sandbox):
        time.sleep(0.3)
        signal.raise_signal(signal.SIGINT)  # this thread takes it
        released.wait(30)
        finished.set()

    with pytest.raises(KeyboardInterrupt):
        list(pool.map(endless, [1]))
    was_in_hand = not finished.is_set()
    released.set()
    assert was_in_hand
