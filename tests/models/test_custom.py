import asyncio
import sys
import threading

import pytest

from pytest_ifevalcode.core.errors import FatalFault, Fault
from tests.models.support import Scripted, reply


def test_a_model_that_hangs_is_timed_out_and_not_called_again(start):
    release = threading.Event()
    model = Scripted(lambda request: release.wait(10) and "late")
    try:
        with pytest.raises(Fault, match="timed out") as caught:
            reply(start(model, request_timeout=0.1))
    finally:
        release.set()
    assert not isinstance(caught.value, FatalFault)
    assert len(model.requests) == 1


def test_an_async_model_runs_on_one_loop(start):
    loops = set()

    async def model(request):
        loops.add(asyncio.get_running_loop())
        await asyncio.sleep(0)
        return f"code {request.case.id}"

    broker = start(model)
    assert [reply(broker, id).text for id in (1, 2)] == ["code 1", "code 2"]
    assert len(loops) == 1


def test_an_async_model_that_hangs_is_cancelled(start):
    cancelled = threading.Event()

    async def model(request):
        try:
            await asyncio.sleep(600)
        finally:
            cancelled.set()

    with pytest.raises(Fault, match="timed out"):
        reply(start(model, request_timeout=0.1))
    assert cancelled.wait(10)


def test_an_async_model_that_exits_fails_only_that_call(start):
    async def model(request):
        return sys.exit(1) if request.case.id == "1" else "code"

    broker = start(model)
    with pytest.raises(Fault, match="SystemExit"):
        reply(broker, 1)
    assert reply(broker, 2).text == "code"
