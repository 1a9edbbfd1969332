"""How many jobs run at once, and where. The tests on a real cluster are in tests/sandbox/."""

import asyncio
import contextlib
import threading
from dataclasses import dataclass

import pytest

from pytest_ifevalcode.agents import capacity
from pytest_ifevalcode.config import values
from pytest_ifevalcode.config.settings import Settings
from pytest_ifevalcode.config.sources import OptionSource
from pytest_ifevalcode.core.errors import FatalFault, Fault, InputError
from pytest_ifevalcode.core.threads import ElasticThreads
from pytest_ifevalcode.sandbox.cluster.mailbox import Mailbox
from pytest_ifevalcode.sandbox.cluster.messages import CallResult
from pytest_ifevalcode.sandbox.cluster.slots import Host, Slots
from tests.background import in_thread
from tests.repository import lay

GB = 2**30


@dataclass(eq=False)
class Claim:
    needs: frozenset = frozenset({"numpy"})
    is_agent: bool = False


def slots_on(*hosts):
    slots = Slots()
    slots.set_hosts(hosts)
    return slots


async def waiting(slots, claim):
    task = asyncio.create_task(slots.take(claim))
    await asyncio.sleep(0)
    return task


def test_a_job_prefers_the_worker_that_has_its_environment_and_does_not_wait_for_it():
    async def take_three():
        slots = slots_on(Host("bare", 2), Host("ready", 2, has={"numpy"}))
        return [(await slots.take(Claim())).address for _ in range(3)]

    assert asyncio.run(take_three()) == ["ready", "ready", "bare"]


def test_tests_go_before_agents_and_a_new_worker_takes_the_rest():
    async def scenario():
        first, late = Host("first", 1), Host("late", 1)
        slots = slots_on(first)
        await slots.take(Claim())
        cancelled = await waiting(slots, Claim())
        agent = await waiting(slots, Claim(is_agent=True))
        tests = await waiting(slots, Claim())
        cancelled.cancel()
        await asyncio.sleep(0)
        slots.give_back(first)
        assert await tests is first
        assert not agent.done()
        slots.set_hosts([first, late])
        assert await agent is late

    asyncio.run(asyncio.wait_for(scenario(), 30))


def test_a_job_is_refused_only_once_every_worker_has_failed_it():
    async def scenario():
        full, sound = Host("full", 9), Host("sound", 9)
        slots = slots_on(full, sound)
        full.cannot_meet[Claim.needs] = FatalFault("no space")
        assert await slots.take(Claim()) is sound
        sound.cannot_meet[Claim.needs] = FatalFault("no space")
        with pytest.raises(FatalFault, match="no space"):
            await slots.take(Claim())
        assert await slots.take(Claim(frozenset({"other"}))) is full

    asyncio.run(asyncio.wait_for(scenario(), 30))


def test_an_abandoned_job_waits_for_no_answer_and_the_others_still_do():
    async def scenario():
        mailbox = Mailbox()
        asking = {}
        for job in (1, 2):
            asking[job] = asyncio.wrap_future(in_thread(mailbox.ask, job, "objects"))
            while not await mailbox.collect():
                pass
        mailbox.abandon(1)
        mailbox.take(CallResult(1, "files"))
        with pytest.raises(Fault, match="abandoned"):
            await asking[1]
        with pytest.raises(Fault, match="abandoned"):
            mailbox.ask(1, "objects")
        assert await asking[2] == "files"

    asyncio.run(asyncio.wait_for(scenario(), 30))


def test_threads_are_added_as_the_cluster_grows():
    size = [1]
    together = threading.Barrier(3, timeout=30)
    with ElasticThreads(lambda: size[0], "test") as threads:
        first, second = threads.submit(together.wait), threads.submit(together.wait)
        with contextlib.suppress(TimeoutError):
            first.result(0.05)
        assert not second.running()
        size[0] = 2
        together.wait()
    assert first.done() and second.done()


@pytest.mark.parametrize(
    ("installed", "allowed", "agents"),
    [(8, [], 6), (64, [], 62), (64, [10, 4], 2), (1, [], 1), (1024, [], 128)],
)
def test_agents_on_one_machine_follow_its_memory(monkeypatch, installed, allowed, agents):
    monkeypatch.setattr("os.sysconf", {"SC_PHYS_PAGES": installed, "SC_PAGE_SIZE": GB}.get)
    monkeypatch.setattr(capacity, "cgroup_limits", lambda root: [size * GB for size in allowed])
    assert capacity.agents_at_once(Settings.of(sandbox="bubblewrap")) == agents
    assert capacity.agents_at_once(Settings.of(max_agents=3)) == 3


def test_each_agent_has_a_connection_unless_the_user_limits_them():
    assert capacity.calls_at_once(Settings.of(), 500) == 500
    assert capacity.calls_at_once(Settings.of(max_connections=16), 500) == 16


def test_a_containers_memory_is_read_from_either_kind_of_cgroup(tmp_path):
    assert capacity.cgroup_limits(tmp_path) == []
    files = {
        "proc/self/cgroup": "3:cpu:/job\n2:memory:/job\n0::/pod/job\n",
        "sys/fs/cgroup/memory/job/memory.limit_in_bytes": "1000\n",
        "sys/fs/cgroup/pod/job/memory.max": "max\n",
        "sys/fs/cgroup/pod/memory.max": "2000\n",
    }
    lay(tmp_path, files)
    assert capacity.cgroup_limits(tmp_path) == [1000, 2000]


@pytest.mark.parametrize("address", ["head", "tcp://:8786", "http://head:8787", "head:port"])
def test_an_address_needs_a_host_and_a_port(address):
    with pytest.raises(InputError, match="cluster"):
        OptionSource({"cluster": address}, name_in_errors=str).read()
    assert values.scheduler("head:8786") == "tcp://head:8786"
