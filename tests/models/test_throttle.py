import contextlib
import threading
import time

import pytest

from pytest_ifevalcode.config.settings import CallSettings, ModelSettings
from pytest_ifevalcode.core.replies import Reply
from pytest_ifevalcode.models.budget import Budget
from pytest_ifevalcode.models.throttle import Throttle
from tests.chat_server import completion, error
from tests.models.support import plan, reply


class WouldWait(Exception):
    pass


@pytest.fixture
def throttle(monkeypatch):
    """Raises where it would block."""

    class Impatient(threading.Condition):
        def wait(self, timeout=None):
            raise WouldWait

    with monkeypatch.context() as patch:
        patch.setattr(threading, "Condition", Impatient)
        return Throttle(8, Budget(ModelSettings(), CallSettings()))


def free_slots(throttle):
    count = 0
    with contextlib.ExitStack() as held, contextlib.suppress(WouldWait):
        while True:
            held.enter_context(throttle.slot())
            count += 1
    return count


def test_a_rate_limit_pauses_every_thread(throttle):
    throttle.back_off(time.monotonic(), 600)
    assert free_slots(throttle) == 0


def test_a_burst_of_rate_limits_halves_the_calls_once_and_replies_bring_them_back(throttle):
    started = time.monotonic()
    for _ in range(8):
        throttle.back_off(started, 0)
    assert free_slots(throttle) == 4
    for _ in range(100):
        throttle.recover()
    assert free_slots(throttle) == 8


def test_a_rate_limit_halves_the_calls_that_were_made_if_more_were_allowed(throttle):
    with throttle.slot(), throttle.slot(), throttle.slot(), throttle.slot() as started:
        throttle.back_off(started, 0)
    assert free_slots(throttle) == 2


def test_a_run_gets_through_a_server_that_takes_few_calls_at_once(start, server):
    def answer(body):
        if server.active > 2:
            return error(429, "slow down", headers={"retry-after-ms": "50"})
        return completion("code", delay=0.02)

    server.answer = answer
    broker = start(max_connections=16, max_attempts=20)
    plan(broker, 40)
    assert [reply(broker, id) for id in range(40)] == [Reply("code", False, 10, 5)] * 40
