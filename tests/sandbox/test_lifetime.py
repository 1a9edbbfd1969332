"""Nothing outlives its run, and a sandbox that dies is an error."""

import os
import re
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from pytest_ifevalcode.core.errors import FatalFault, Fault
from pytest_ifevalcode.core.jobs import Job
from pytest_ifevalcode.sandbox.connection import Connection
from tests.background import child_process

from .support import COUNTER, bash, long_sleep, printed, processes, running, wait_until

SLEEPING_TEST = """
from pytest_ifevalcode import Job
from pytest_ifevalcode.sandbox.runner import Runner
from pytest_ifevalcode.config.settings import Settings

def test_sleeping():
    sandbox = Runner(Settings.of(**{settings}).sandbox)
    sandbox.ask(Job(["bash", "-c", "{sleep} & echo ready; wait"]))
    sandbox.run(Job(["bash", "-c", "setsid {sleep} & {sleep}"], seconds=100))
"""


def engine():
    import docker

    return docker.APIClient(**docker.utils.kwargs_from_env())


def container_of(command):
    """The engine mounts files from a folder that is named after it."""
    mounts = (processes(command)[0] / "mountinfo").read_text()
    return re.search(r"containers/([0-9a-f]{64})/", mounts)[1]


def container_exists(identifier):
    with engine() as api:
        return bool(api.containers(all=True, filters={"id": identifier}))


def kill_sandbox_of(command, kind):
    if kind == "docker":
        with engine() as api:
            return api.kill(container_of(command))
    ancestor = int(processes(command)[0].name)
    while (parent := parent_of(ancestor)) != os.getpid():
        ancestor = parent
    return os.killpg(ancestor, signal.SIGKILL)


def parent_of(pid):
    return int(re.search(r"PPid:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


@pytest.mark.parametrize(
    ("kind", "workers"), [("bubblewrap", 0), ("bubblewrap", 1), ("docker", 0), ("none", 0)]
)
def test_nothing_outlives_a_killed_pytest(request, tmp_path, kind, workers):
    settings, sleep = {"sandbox": kind}, long_sleep()
    if kind == "docker":
        settings["docker_base_image"] = request.getfixturevalue("docker_base_image")
    request.getfixturevalue("runner_of")(kind).prepare([])
    (tmp_path / "test_it.py").write_text(SLEEPING_TEST.format(settings=settings, sleep=sleep))
    plugins = ["--disable-plugin-autoload", "-p", "xdist.plugin", f"-n{workers}"]
    with child_process([sys.executable, "-m", "pytest", *plugins], cwd=tmp_path) as run:
        wait_until(lambda: running(sleep) == 3)
        container = kind == "docker" and container_of(sleep)
        assert not container or container_exists(container)
        run.kill()
        run.wait()
        wait_until(lambda: not running(sleep))
        if container:
            wait_until(lambda: not container_exists(container))


def test_closing_ends_warm_compilers_at_once(runner_of, protected_kind):
    sleep = long_sleep()
    with runner_of(protected_kind) as sandbox:
        sandbox.ask(Job(["bash", "-c", COUNTER], stdin=f"{sleep} & :"))
        wait_until(lambda: running(sleep))
        container = protected_kind == "docker" and container_of(sleep)
    assert not running(sleep)
    assert not container or not container_exists(container)


def test_a_sandbox_that_dies_is_an_error_and_the_next_job_works(runner_of, protected_kind):
    sleep = long_sleep()
    with runner_of(protected_kind) as sandbox, ThreadPoolExecutor(1) as pool:
        sandbox.prepare([])
        job = pool.submit(bash, sandbox, sleep, seconds=100)
        wait_until(lambda: running(sleep))
        kill_sandbox_of(sleep, protected_kind)
        with pytest.raises(Fault, match="the sandbox died") as raised:
            job.result()
        assert not isinstance(raised.value, FatalFault)
        wait_until(lambda: not running(sleep))
        assert printed(bash(sandbox, "echo again", seconds=1)) == "again"


def test_a_sandbox_that_keeps_dying_stops_the_run(runner_of):
    kill_supervisor = "kill -9 $(cut -d' ' -f4 /proc/$PPID/stat)"  # the parent of the job's reaper
    faults = []
    with runner_of("none") as sandbox:
        for _ in range(3):
            with pytest.raises(Fault, match="the sandbox died") as raised:
                bash(
                    sandbox,
                    f"{kill_supervisor}; rm -r ${{PWD%/work}}/{{work,tmp}}; rmdir ${{PWD%/work}}",
                )
            faults.append(raised.type)
    assert faults == [Fault, Fault, FatalFault]


def test_a_sandbox_that_hangs_is_an_error(runner_of):
    link = runner_of("none").prepare([]).backend.start()
    connection = Connection(link)
    link.send = lambda data: None  # so the supervisor waits for ever
    try:
        with pytest.raises(Fault, match="did not answer"):
            connection.exchange({}, 0.1)
    finally:
        connection.close()


def test_a_job_that_is_starved_of_cpu_is_an_error_and_no_timeout(runner_of, monkeypatch):
    exchange = Connection.exchange

    def with_short_wall_clock(self, request, *rest):
        return exchange(self, request | {"wall_seconds": 0.1}, *rest)

    monkeypatch.setattr(Connection, "exchange", with_short_wall_clock)
    with runner_of("none") as sandbox, pytest.raises(Fault, match="overloaded"):
        bash(sandbox, "sleep 3")


def test_a_missing_program_is_an_error_that_says_how_to_mend_it(limited):
    with pytest.raises(FatalFault, match=r"cannot start javac: .*\nTo have the .* again"):
        limited.run(Job(["javac"]))
    assert printed(bash(limited, "echo again")) == "again"
