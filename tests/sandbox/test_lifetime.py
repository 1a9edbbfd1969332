"""Nothing outlives its run, and a sandbox that dies is an error."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from pytest_ifevalcode.core.errors import FatalFault, Fault
from pytest_ifevalcode.core.jobs import Job
from pytest_ifevalcode.sandbox.connection import Connection

from .support import COUNTER, bash, long_sleep, printed, running, wait_until

SLEEPING_TEST = """
from pathlib import Path
from pytest_ifevalcode.core import Job
from pytest_ifevalcode.sandbox.runner import Runner
from pytest_ifevalcode.settings import Settings

def test_sleeping():
    sandbox = Runner(Settings(**{settings}))
    sandbox.ask(Job(["bash", "-c", "{sleep} & echo ready; wait"]))
    Path("container").write_text(getattr(sandbox._connection._link, "_identifier", ""))
    sandbox.run(Job(["bash", "-c", "setsid {sleep} & {sleep}"], seconds=100))
"""


def container_exists(identifier):
    import docker

    with docker.APIClient(**docker.utils.kwargs_from_env()) as api:
        return bool(api.containers(all=True, filters={"id": identifier}))


def kill(sandbox):
    link = sandbox._connection._link
    if sandbox.name == "docker":
        link._api.kill(link._identifier)
    else:
        os.killpg(link._process.pid, signal.SIGKILL)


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
    with subprocess.Popen([sys.executable, "-m", "pytest", *plugins], cwd=tmp_path) as run:
        try:
            wait_until(lambda: running(sleep) == 3)
        finally:
            run.kill()
    wait_until(lambda: not running(sleep))
    if kind == "docker":
        wait_until(lambda: not container_exists((tmp_path / "container").read_text()))


def test_closing_ends_warm_compilers_at_once(runner_of, protected_kind):
    sleep = long_sleep()
    with runner_of(protected_kind) as sandbox:
        sandbox.ask(Job(["bash", "-c", COUNTER], stdin=f"{sleep} & :"))
        wait_until(lambda: running(sleep))
        link = sandbox._connection._link
    assert not running(sleep)
    assert sandbox.name != "docker" or not container_exists(link._identifier)


def test_a_sandbox_that_dies_is_an_error_and_the_next_job_works(runner_of, protected_kind):
    sleep = long_sleep()
    with runner_of(protected_kind) as sandbox, ThreadPoolExecutor(1) as pool:
        sandbox.prepare([])
        job = pool.submit(bash, sandbox, sleep, seconds=100)
        wait_until(lambda: running(sleep))
        kill(sandbox)
        with pytest.raises(Fault, match="the sandbox died") as raised:
            job.result()
        assert not isinstance(raised.value, FatalFault)
        wait_until(lambda: not running(sleep))
        assert printed(bash(sandbox, "echo again", seconds=1)) == "again"


def test_a_sandbox_that_keeps_dying_stops_the_run(runner_of):
    kill_agent = "kill -9 $(cut -d' ' -f4 /proc/$PPID/stat)"  # the parent of the job's reaper
    faults = []
    with runner_of("none") as sandbox:
        for _ in range(3):
            with pytest.raises(Fault, match="the sandbox died") as raised:
                bash(
                    sandbox,
                    f"{kill_agent}; rm -r ${{PWD%/work}}/{{work,tmp}}; rmdir ${{PWD%/work}}",
                )
            faults.append(raised.type)
    assert faults == [Fault, Fault, FatalFault]


def test_a_sandbox_that_hangs_is_an_error(runner_of):
    link = runner_of("none").prepare([]).start({})
    connection = Connection(link)
    link._process.send_signal(signal.SIGSTOP)
    try:
        with pytest.raises(Fault, match="did not answer"):
            connection.exchange({}, 0.1)
    finally:
        link._process.kill()
        connection.close()


def test_a_job_that_is_starved_of_cpu_is_an_error_and_no_timeout(runner_of, monkeypatch):
    exchange = Connection.exchange

    def with_short_wall_clock(self, request, seconds):
        return exchange(self, request | {"wall_seconds": 0.1}, seconds)

    monkeypatch.setattr(Connection, "exchange", with_short_wall_clock)
    with runner_of("none") as sandbox, pytest.raises(Fault, match="overloaded"):
        bash(sandbox, "sleep 3")


def test_a_missing_program_is_an_error_that_says_how_to_mend_it(limited):
    with pytest.raises(FatalFault, match=r"cannot start javac: .*\nTo have the .* again"):
        limited.run(Job(["javac"]))
    assert printed(bash(limited, "echo again")) == "again"
